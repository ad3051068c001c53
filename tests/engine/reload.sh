#!/bin/sh
# A configuration that changes while dshboard runs.
# shellcheck source=tests/mcp/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/mcp/lib.sh"

# The task "Held" makes two requests, and the first waits for the gate.
HELD='rules: [{ when: Held, turn: 0, gate: go, calls: [{ name: list_files }] },
  { report: { status: done, summary: ok } }]'

# use MODEL MORE: makes the user's configuration name that model, and adds MORE.
use() {
	mkdir -p "$XDG_CONFIG_HOME/dshboard"
	echo "{ unattended: true, models: { m: { baseUrl: '$url', model: $1 } }, $2 }" \
		>"$XDG_CONFIG_HOME/dshboard/config.yaml"
}

# models_asked TEXT: the model and the cap of each request of the task with that prompt.
models_asked() {
	requests "map(.body | select(.messages[1].content | contains(\"$1\")) | \"\(.model):\(.max_tokens)\") | join(\" \")"
}

start_held_plan() {
	project
	echo "$HELD" >"$T/rules"
	serve <"$T/rules"
	use first "$1"
	echo 'tasks: [{ id: a, prompt: Held, priority: P0 }, { id: b, prompt: Later }]' | approved
	background dshboard run --quiet 2>"$T/said"
	runner=$!
	eventually requested 1
}

waits_for_concurrency() {
	of b .reason | grep -q 'raise concurrency'
}

test_new_attempts_get_the_change_and_running_ones_do_not() {
	start_held_plan 'concurrency: 1'
	eventually waits_for_concurrency
	use second 'concurrency: 2, outputReserveTokens: 3000'
	eventually in_state b passed
	release go
	wait "$runner"
	is "$(models_asked Held)" 'first:2048 first:2048'
	is "$(models_asked Later)" 'second:3000'
}

test_a_broken_or_untrusted_change_is_reported_and_waits() {
	start_held_plan 'concurrency: 1'
	use second 'concurrency: ['
	eventually grep -q 'the last good configuration stays' "$T/said"
	echo '{ concurrency: 2, verify: "true" }' >.dsh/config.yaml
	use second ''
	eventually grep -q "needs 'dshboard trust'" "$T/said"
	is "$(of b .state)" queued
	dshboard trust
	eventually in_state b passed
	release go
	wait "$runner"
	is "$(models_asked Later)" 'second:2048'
}

test_mcp_follows_the_configuration() {
	project
	echo 'rules: [{ text: Yes }]' >"$T/rules"
	serve <"$T/rules"
	use first ''
	connect
	call task_create '{"title": "Here"}'
	use second 'concurrency: ['
	call task_list
	has "$line" Here
	has "$(cat "$T/mcp.log")" 'the last good configuration stays'
	refused subagent '{"prompt": "Asked"}' 'config.yaml: line'
	use second ''
	call subagent '{"prompt": "Asked", "wait": 60}'
	is "$(models_asked Asked)" 'second:2048'
	use second "storePath: '$T/other.json'"
	call task_list
	is "$(printf '%s' "$line" | grep -c Here)" 0
	disconnect
}

run_tests "$@"
