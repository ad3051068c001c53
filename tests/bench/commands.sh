#!/bin/sh
# The commands that board.sh leaves out, as whole processes, with Taskwarrior's where it has one.
# shellcheck source=tests/engine/lib.sh
. "$DSH_SOURCE/tests/engine/lib.sh"
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"
need task taskwarrior

# ours NAME ARGS..., peer ARGS...
ours() {
	name=$1
	shift
	ms=$(stopwatch 1 dshboard "$@")
	note "$name" "$ms"
}

peer() {
	ms=$(stopwatch 1 task "$@")
	note "  task $name" "$ms"
}

cards() {
	ours 'edit --after' edit $(($1 + 20)) --after $(($1 + 40))
	peer $(($1 + 20)) modify depends:$(($1 + 40))
	ours undo undo
	peer undo
	# shellcheck disable=SC2046
	ours 'edit a tenth' edit $(seq $((size / 10))) --tag "run$1"
	ours move move "$1" --before 50
	ours 'list --ready' list --ready
	peer ready
	ours 'export json' export
	peer export
	ours 'export markdown' export --format markdown
	ours 'rules add' rules add "Rule $1"
	ours rules rules
	ours doctor doctor
}

imports() {
	dshboard export >"$T/json"
	dshboard export --format markdown >"$T/markdown" 2>/dev/null
	command task export >"$T/taskwarrior"
	jq '{boards: [{id: "b", nodes: [.tasks[] | {id, title, type: "task", goal: .prompt}],
		edges: [.tasks[] | {kind: "depends", from: .dependsOn[]?, to: .id}]}]}' "../graph-$size" >"$T/orchestra"
	jq -r '["ID", "Title", "Status", "Created"], (.tasks[] | [.id, .title, .status, .createdAt]) | @csv' "$T/json" >"$T/csv"
	jq -c '.tasks[] | {id, title, status, created_at: .createdAt, labels: .tags}' "$T/json" >"$T/beads"
	for format in orchestra json markdown csv beads taskwarrior; do
		empty=$(mktemp -d "$T/empty.XXXXXX")
		mkdir "$empty/.git"
		ours "import $format" -C "$empty" import "$T/$format"
		case $format in json | markdown | csv | beads) is "$(dshboard -C "$empty" list | wc -l)" "$(dshboard list | wc -l)" ;; esac
	done
	name=import
	TASKDATA=$empty peer import "$T/taskwarrior"
	ours 'import again' -C "$empty" import "$T/taskwarrior"
}

issues() {
	first=$(($1 * 10 - 9))
	# shellcheck disable=SC2046
	ours 'sync push ten' sync push --new $(seq $first $((first + 9)))
	exits 0 dshboard sync
	ours 'sync, nothing changed' sync
	number=$(task $first .remote.number)
	change "$number" '{"title":"Task of theirs"}'
	ours 'sync pull' sync pull $first
	ours 'sync unbind' sync unbind $first
	ours 'sync bind' sync bind $first "$number"
	ours 'sync import --dry-run' sync import --dry-run
}

newest_plan() {
	dshboard status --json | jq -r '.[-1].id'
}

plans() {
	ours 'plan --file' plan --file "../graph-$size"
	id=$(newest_plan)
	ours approve approve "$id"
	ours status status "$id"
	ours brief brief "$(last_task "$id")"
	ours stop stop "$id"
	ours resume resume "$id"
	ours 'rm a plan' rm "$id"
	ours 'plan a goal' plan Look around
	dshboard rm "$(newest_plan)" >/dev/null
	ours chat chat Hello
	ours subagent subagent Look around
	ours agents agents
}

results() {
	id=$(dshboard plan --file "../writer-$size" 2>/dev/null)
	result=$(last_task "$id")
	dshboard approve "$id" >/dev/null 2>&1
	exits 4 dshboard run --quiet "$id"
	ours inbox inbox
	for command in log diff result review; do
		ours "$command" "$command" "$result"
	done
	ours open open "$result"
	ours 'open --done' open "$result" --done
	ours drop drop "$result" src/aa
	ours accept accept "$result"
	ours 'undo a landing' undo
	ours discard stop "$result"
	ours reject reject "$result" Again
	ours dispatch dispatch "$result"
	dshboard rm "$id" >/dev/null
	ours prune prune
}

everything() {
	cards "$1"
	imports
	issues "$1"
	plans
	results
}

model <<-'EOF'
	rules:
	- { when: You are the planner, plan: { tasks: [{ id: a, prompt: Look }] } }
	- { report: { status: approved, summary: ok } }
EOF
# shellcheck source=tests/sync/forge.sh
. "$DSH_SOURCE/tests/sync/forge.sh"
start_server github
configure <<-EOF
	unattended: true
	sync: { enabled: true, repo: acme/shop, baseUrl: '$origin' }
EOF
at_each_size 5 everything
