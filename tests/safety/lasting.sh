#!/bin/sh
# Work that lasts: through locked, damaged and deleted journals, and a full disk.
# shellcheck disable=SC2119 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

# journal PLAN: the path of its journal.
journal() {
	find "$(state_folder)/plans" -name "$1.*"
}

# hold PLAN: another process keeps its journal locked until let_go.
hold() {
	mkfifo "$T/hold"
	background flock "$(journal "$1")" sh -c ": >'$T/held'; cat '$T/hold'"
	eventually test -e "$T/held"
}

let_go() {
	: >"$T/hold"
}

test_a_locked_journal_stalls_no_other_plan() {
	project
	echo '{ maxConcurrentAgents: 3, preferredWorkers: 3 }' >"$T/limits"
	model <<-'EOF'
		rules:
		- { when: Held, gate: go, text: Held words, report: { status: done, summary: ok } }
		- { gate: later, text: Free words, report: { status: done, summary: ok } }
	EOF
	echo 'tasks: [{ id: a, prompt: Held }, { id: b, run: "true", dependsOn: [a] }]' | approved
	echo 'tasks: [{ id: c, prompt: Free }, { id: d, run: "true", dependsOn: [c] }]' | approved P-2
	background dshboard --config "$T/limits" run --quiet
	runner=$!
	eventually requested 2
	hold P-1
	release go
	eventually logged T-1 'Held words'
	release later
	eventually in_state d passed P-2
	is "$(of a .state)" running
	let_go
	wait "$runner"
	is "$(plan_status P-1) $(of a .attempts)" 'completed 1'
}

test_a_plan_that_cannot_record_a_start_is_passed_over() {
	project
	echo 'maxConcurrentAgents: 1' | configure
	echo 'tasks: [{ id: a, run: "true", priority: P0 }]' | approved
	echo 'tasks: [{ id: b, run: "true" }]' | approved P-2
	hold P-1
	background dshboard run --quiet
	runner=$!
	eventually in_state b passed P-2
	is "$(of a .state)" queued
	let_go
	wait "$runner"
	is "$(of a .state)" passed
}

test_a_task_that_cannot_record_its_end_gives_up_its_slot() {
	project
	echo '{ sandbox: false, maxConcurrentAgents: 1 }' >"$T/limits"
	mkfifo "$T/end"
	echo "tasks: [{ id: a, run: 'cat $T/end', priority: P0 }]" | approved
	echo 'tasks: [{ id: b, run: "true" }]' | approved P-2
	background dshboard --config "$T/limits" run --quiet
	runner=$!
	eventually in_state a running
	hold P-1
	: >"$T/end"
	eventually in_state b passed P-2
	let_go
	wait "$runner"
	is "$(of a .state) $(of a .attempts)" 'passed 1'
}

# crowd FIELDS: a plan of 150 urgent tasks with these fields, and then the command "last".
crowd() {
	{
		echo 'tasks:'
		seq 150 | sed "s/.*/- { id: t&, prompt: Think, priority: P0, $1 }/"
		echo '- { id: last, run: "true", priority: P3 }'
	} | approved
}

test_tasks_without_a_key_hide_no_command() {
	project
	echo 'rules: [{ text: Never asked }]' | model 'apiKeyEnv: MISSING_KEY'
	crowd 'worker: m'
	exits 4 dshboard run --quiet
	is "$(of last .state)" passed
	has "$(of t150 .reason)" MISSING_KEY
}

test_tasks_that_wait_for_a_lane_hide_no_command() {
	project
	echo '{ maxActiveGenerations: 1, maxConcurrentAgents: 3, preferredWorkers: 3 }' >"$T/limits"
	echo 'rules: [{ gate: never, text: Late }]' | model
	crowd 'worker: m'
	background dshboard --config "$T/limits" run --quiet
	eventually in_state last passed
}

test_deleting_the_state_folder_ends_a_run_with_the_cause() {
	project
	task '' 'echo up; sleep 999'
	background sh -c "dshboard run >'$T/said' 2>&1; echo \$? >'$T/status'"
	eventually sh -c "dshboard log $id | grep -qx ' *up'"
	rm -rf "$(state_folder)" 2>/dev/null || : # the run may write while it goes
	eventually test -s "$T/status"
	is "$(cat "$T/status")" 1
	has "$(cat "$T/said")" 'was deleted or moved while it was in use'
}

run_tests "$@"
