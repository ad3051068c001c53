#!/bin/sh
# Each tool of the MCP server, as a client sees it through pipes. No board is open, so a tool that
# waits for work includes the start of a scheduler.
# shellcheck source=tests/mcp/lib.sh
. "$DSH_SOURCE/tests/mcp/lib.sh"
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"

took() {
	read -r ms <&8
	note "$1" "$ms"
}

# tool NAME ARGUMENTS [REMARK]
tool() {
	call "$1" "$2"
	took "$1${3:+, $3}"
}

board_tools() {
	page="{\"offset\":$((size / 2))}"
	tool task_list "$page" first
	is "$(result '.tasks | length')" 50
	for _ in 1 2 3 4 5; do
		tool task_list "$page" again
	done
	tool task_list '{"text":"needle"}' search
	tool task_get '{"id":"T-50"}'
	tool task_create '{"title":"One more"}'
	id=$(result .id)
	tool task_update "{\"id\":\"$id\",\"status\":\"done\"}"
	tool task_list "$page" changed
	tool task_delete "{\"id\":\"$id\"}"
}

plan_tools() {
	tool task_orchestrate "$(jq -c '{objective: "Go", planOnly: true, plan: (.tasks |= map({id, dependsOn, run: "true"}))}' "../graph-$size")"
	id=$(result .id)
	tool orchestra_board '{}' all
	tool orchestra_board "{\"boardId\":\"$id\"}" plan
	dshboard rm "$id" >/dev/null
	id=$(dshboard add Look --read-only)
	tool orchestra_dispatch "{\"taskId\":\"$id\",\"wait\":50}"
	is "$(result .state)" review
	tool orchestra_board "{\"taskId\":\"$id\"}" task
	tool orchestra_accept "{\"taskId\":\"$id\",\"pass\":true}"
	# A model's verdict is only advice, and results that wait would hold up the next run.
	dshboard stop "$id" >/dev/null
}

subagent_tools() {
	tool subagent '{"prompt":"Look","wait":50}'
	id=$(result .id)
	tool subagent_fork "{\"prompt\":\"More\",\"from\":\"$id\",\"wait\":50}"
	tool send_message "{\"agent_id\":\"$id\",\"message\":\"Slowly\"}"
	tool list_agents '{}'
	tool interrupt_agent "{\"agent_id\":\"$id\"}"
	exits 4 dshboard wait "$id"
}

session() {
	roundtrip dshboard mcp <"$T/mcp.in" >"$T/mcp.out" &
	mcp=$!
	exec 7>"$T/mcp.in" 8<"$T/mcp.out"
	ask initialize '{"protocolVersion":"2025-11-25"}'
	took 'start to first reply'
	ask tools/list
	took tools/list
	tools=$(got '.result.tools[].name') bytes=${#line}
	board_tools
	plan_tools
	subagent_tools
	disconnect
}

model <<-'EOF'
	rules:
	- { last: Slowly, wait: never }
	- { report: { status: done, summary: ok } }
EOF
printf 'acceptance: all\nmaxWorkers: 1000\nmaxTotalAgents: 1000\nmaxHandoffChars: 1000000\n' | configure
mkfifo "$T/mcp.in" "$T/mcp.out"
at_each_size 7 session
for name in $tools; do
	grep -qw "^$name" "$T/timings" || die "$name is not timed"
done
echo
row 'all tools, bytes' "$bytes" 'of 8,000'
