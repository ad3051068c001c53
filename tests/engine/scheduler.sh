#!/bin/sh
# The scheduler end to end: limits as a server sees them, rivals, and crashes.
# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"

readers() {
	seq "$1" | sed "s/.*/- { id: &, prompt: Task &${2:+, $2} }/; 1i tasks:" | plan
}

# most_open CONFIG TASKS WANTED [FIELDS]: the server holds its answers until WANTED are open.
most_open() {
	echo "$1" >"$T/limits"
	rm -f "$T/model/go"
	: >"$T/model/requests"
	readers "$2" "${4:-}"
	background dshboard --config "$T/limits" run --quiet
	runner=$!
	eventually requested "$3"
	release go
	wait "$runner"
	is "$(requests 'map(.open) | max')" "$3"
}

TWO_TURNS='rules: [{ turn: 0, gate: go, text: ., repeat: 5, pace: 2000, calls: [{ name: read_file, arguments: { path: a.txt } }] },
  { text: ., repeat: 5, pace: 2000, report: { status: done, summary: ok } }]'
WIDE='maxConcurrentAgents: 6, preferredWorkers: 6'

test_limits_as_the_server_counts_them() {
	project
	echo "$TWO_TURNS" | model
	most_open '' 6 2
	most_open "{$WIDE}" 6 2
	most_open "{$WIDE}" 4 1 'contextBudget: 65536'
	most_open 'concurrency: 7' 7 7 'contextBudget: 65536'
	most_open "{$WIDE, maxActiveGenerations: 4, concurrencyByContext: []}" 8 4
	most_open "{$WIDE, maxActiveGenerations: 6, concurrencyByContext: [], maxTotalAgents: 3}" 8 3
	most_open "{$WIDE, maxActiveGenerations: 6, concurrencyByContext: [], totalContextTokens: 40000}" 6 3 'outputReserveTokens: 10000'
	printf '%s\nget: { /props: { total_slots: 1, default_generation_settings: { n_ctx: 32768 } } }\n' "$TWO_TURNS" | script
	most_open '' 4 1
}

test_a_lane_is_free_while_a_tool_runs() {
	project
	echo 'maxActiveGenerations: 1' | configure
	model <<-'EOF'
		rules:
		- { when: Slow, calls: [{ name: run_command, arguments: { command: sleep 600 } }] }
		- { report: { status: done, summary: ok } }
	EOF
	echo 'tasks: [{ id: a, prompt: Slow, priority: P0, readOnly: false, writeScopes: [x] }, { id: b, prompt: Quick }]' | approved
	background dshboard run --quiet
	eventually in_state b passed
	is "$(of a .state)" running
}

test_a_pool_keeps_each_conversation_on_one_endpoint() {
	project
	echo "$TWO_TURNS" >"$T/rules"
	serve other <"$T/rules"
	other=$url
	echo "$TWO_TURNS" >"$T/rules"
	serve model <"$T/rules"
	echo "{ $WIDE, maxActiveGenerations: 1, worker: [a, b], models: { a: { baseUrl: '$url' }, b: { baseUrl: '$other' } } }" >"$T/pool"
	readers 6
	background dshboard --config "$T/pool" run --quiet
	runner=$!
	eventually requested 1
	eventually test -s "$T/other/requests"
	touch "$T/model/go" "$T/other/go"
	wait "$runner"
	for server in model other; do
		is "$(jq -sc '[(map(.open) | max), (group_by(.body.messages[1]) | map(length) | unique)]' "$T/$server/requests")" '[1,[2]]'
	done
}

test_waiting_results_pause_new_writers() {
	project
	printf 'maxAwaitingReview: 2\nallowParallelWrites: false\n' | configure
	seq 4 | sed 's/.*/- { id: &, run: touch f&, readOnly: false, writeScopes: [f&] }/; 1i tasks:' | approved
	exits 4 dshboard run
	has "$(of 3 .reason)" maxAwaitingReview
	dshboard resume T-3
	exits 4 dshboard run
	is "$(dshboard status P-1 --json | jq -r '[.tasks[].state] | join(" ")')" 'review review review queued'
}

test_two_schedulers_start_each_task_once() {
	project
	echo 'tasks: [{ id: a, run: "true" }]' | approved
	for round in $(seq 100); do
		dshboard run --quiet P-1 &
		rival=$!
		dshboard run --quiet P-1
		wait "$rival"
		[ "$round" = 100 ] || dshboard dispatch T-1 >/dev/null 2>&1
	done
	is "$(of a .attempts) $(dshboard log T-1 | grep -c '^\$ true')" '100 100'
}

test_a_waiting_scheduler_takes_over() {
	project
	echo 'rules: [{ text: talking, gate: go, report: { status: done, summary: ok } }]' | model
	readers 1
	background dshboard run --quiet P-1
	first=$!
	eventually requested 1
	background dshboard run --quiet P-1
	second=$!
	kill -9 "$first"
	eventually requested 2
	release go
	wait "$second"
	is "$(of 1 '"\(.state) \(.attempts)"')" 'passed 1'
}

# crash_in_a_command: a writer is killed, with its scheduler, in its second tool call.
crash_in_a_command() {
	project
	model <<-'EOF'
		rules:
		- { when: First, report: { status: done, summary: ok } }
		- { turn: 0, calls: [{ name: write_file, arguments: { path: kept, content: k } },
		    { name: run_command, arguments: { command: 'echo once >>count; echo "is on"ward; sleep 600' } }] }
		- { report: { status: done, summary: ok } }
	EOF
	echo 'tasks: [{ id: a, prompt: First }, { id: b, prompt: x, dependsOn: a, readOnly: false, writeScopes: ["*"] }]' | approved
	background dshboard run --quiet
	eventually logged T-2 'is onward'
	kill -9 "$!"
	wait "$!" || :
	is "$(of b .state)" queued
	has "$(of b .reason)" interrupted
}

test_a_crash_repeats_no_command() {
	crash_in_a_command
	is "$(dshboard list --status in_progress)" ''
	exits 4 dshboard run
	has "$(requests '.[-1].body.messages[-1].content')" 'interrupted at this call'
	is "$(requests length) $(of a .attempts)" '3 1'
	dshboard accept T-2
	is "$(cat kept count)" konce
}

test_a_crash_that_loses_the_copy_says_so() {
	crash_in_a_command
	rm -rf "$(state_folder)/copies"
	exits 4 dshboard run
	has "$(requests '.[-1].body.messages[-1].content')" 'edits may be gone'
}

test_what_a_crash_left_can_be_stopped_and_its_work_is_saved() {
	crash_in_a_command
	dshboard stop T-2
	exits 4 dshboard run
	is "$(of b .state) $(requests length)" 'stopped 2'
	dshboard resume T-2
	exits 4 dshboard run
	has "$(dshboard diff T-2)" '+once'
}

test_what_a_crash_left_can_be_dispatched_or_removed() {
	crash_in_a_command
	dshboard dispatch T-2
	dshboard rm P-1
	is "$(dshboard list --json)" '[]'
}

test_a_plan_waits_for_a_task_of_another() {
	project
	echo 'tasks: [{ id: a, run: "true" }]' | approved
	echo 'tasks: [{ id: b, run: "true" }]' | plan
	dshboard edit T-2 --after T-1
	dshboard approve P-2
	exits 4 dshboard run P-2
	is "$(of b .reason P-2)" 'waits on T-1'
	dshboard run
}

test_a_command_with_the_network_is_not_repeated_unasked() {
	project
	echo 'tasks: [{ id: a, run: "echo be gun | tr -d \" \"; sleep 600", network: true }]' | approved
	background dshboard run --quiet
	eventually logged T-1 begun
	kill -9 "$!"
	wait "$!" || :
	exits 4 dshboard run
	is "$(of a .state) $(dshboard log T-1 | grep -c '^begun')" 'blocked 1'
}

# One step of the person who sees the plan below through. Each may be cut short.
drive() {
	dshboard run --quiet P-1 || :
	case $(of w '"\(.state) \(.attempts)"') in
	'review 1') dshboard reject T-2 once more ;;
	review*) dshboard accept T-2 ;;
	esac
	! in_state w draft || dshboard approve P-1
}

# The process is killed just after it writes the Nth record, for every N.
test_a_kill_at_every_journal_step() {
	project
	model <<-'EOF'
		rules:
		- { turn: 0, calls: [{ name: run_command, arguments: { command: echo added >>a.txt } }] }
		- { report: { status: done, summary: ok } }
	EOF
	plan <<-'EOF'
		tasks:
		- { id: r, run: "true" }
		- { id: w, prompt: x, dependsOn: r, readOnly: false, writeScopes: [a.txt] }
		- { id: t, run: grep added a.txt, dependsOn: w }
	EOF
	dshboard() {
		case $1 in
		status) command dshboard "$@" ;;
		*) kill-after-record "$T/seen" dshboard "$@" >/dev/null 2>&1 || : ;;
		esac
	}
	for _ in $(seq 60); do
		drive
		! dshboard status P-1 --json | jq -e '.tasks[] | select(.state == "running")' || die 'shown as running'
		[ "$(plan_status)" != completed ] || break
	done
	unset -f dshboard
	dshboard run --quiet
	is "$(cut -d' ' -f1 "$T/seen" | sort -u | paste -sd' ')" 'approve base finish heard landing pass say start usage'
	is "$(of r .attempts) $(of w .attempts) $(of t .state) $(grep -c added a.txt)" '1 2 passed 1'
	is "$(git log --format=%s | paste -sd' ') $(git status --short) $(dshboard list --status 'done' | wc -l)" 'w First ?? .dsh/ 3'
}

test_a_torn_journal_goes_on_and_a_damaged_one_is_named() {
	project
	echo 'tasks: [{ id: a, run: "true" }]' | approved
	set -- "$(state_folder)"/plans/open/*
	cp "$1" "$T/whole"
	echo '{"e":' >>"$1"
	exits 1 dshboard run P-1
	has "$said" 'damaged at line 3'
	{ cat "$T/whole" && printf '{"e":"sta'; } >"$1"
	dshboard run P-1
	is "$(ls "$(state_folder)/plans/open")" ''
}

test_an_interrupt_leaves_the_work_to_go_on() {
	project
	echo 'rules: [{ text: talking, gate: go, report: { status: done, summary: ok } }]' | model
	readers 1
	background dshboard run --quiet P-1
	eventually logged T-1 talking
	kill -TERM "$!"
	wait "$!" || :
	is "$(of 1 .state) $(dshboard list --status todo | wc -l)" 'queued 1'
	release go
	dshboard run
}

run_tests "$@"
