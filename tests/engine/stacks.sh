#!/bin/sh
# Tasks that work on top of results which still wait in review.

# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"

states() {
	dshboard status "${1:-P-1}" --json | jq -r '[.tasks[].state] | join(" ")'
}

changes() {
	dshboard result "$1" --json | jq -r '[.files[].path] | join(" ")'
}

# asked PROMPT: how many requests the worker with that prompt has made.
asked() {
	requests "map(select(.body.messages[1].content | contains(\"$1\"))) | length"
}

# The first task's worker writes its note into lib.txt. The second needs that file.
two_models() {
	project
	model <<-'EOF'
		rules:
		- { when: Do lib, turn: 0, calls: [{ name: write_file, arguments: { path: lib.txt, content: "old\n" } }] }
		- { when: Do lib, turn: 2, calls: [{ name: write_file, arguments: { path: lib.txt, content: "new\n" } }] }
		- { when: Do use, turn: 0, calls: [{ name: run_command, arguments: { command: "cp lib.txt use.txt" } }] }
		- { when: Do use, last: Mend the cause, calls: [{ name: run_command, arguments: { command: "cp lib.txt use.txt" } }] }
		- { report: { status: done, summary: Written } }
	EOF
	approved <<-EOF
		tasks:
		- { id: lib, prompt: Do lib, writeScopes: [lib.txt], verify: [test -s lib.txt] }
		- { id: use, prompt: Do use, writeScopes: [use.txt], dependsOn: lib, verify: [$1] }
	EOF
	exits 4 dshboard run
	is "$(states)" 'review review'
}

# commands [HEAD]: a chain of two writers, where the second adds a line to the first one's file.
commands() {
	approved <<-EOF
		${1:-}
		tasks:
		- { id: low, run: "echo low >new.txt; echo extra >extra.txt", writeScopes: ["*.txt"], verify: [test -s new.txt] }
		- { id: high, run: "echo high >>new.txt", writeScopes: [new.txt], dependsOn: low, verify: [grep -q high new.txt] }
	EOF
}

test_a_diamond_finishes_unattended_and_lands_in_order() {
	project
	echo 'maxAwaitingReview: 1' | configure
	approved <<-'EOF'
		tasks:
		- { id: top, run: "cat left right >top", writeScopes: [top], dependsOn: [left, right], verify: [test -s root] }
		- { id: left, run: "sed s/root/left/ root >left", writeScopes: [left], dependsOn: root }
		- { id: right, run: "sed s/root/right/ root >right", writeScopes: [right], dependsOn: root }
		- { id: root, run: "echo root >root", writeScopes: [root] }
		- { id: apart, run: "echo x >apart", writeScopes: [apart], priority: P3 }
	EOF
	before=$(fingerprint)
	echo 'allowParallelWrites: false' | configure
	exits 4 dshboard run
	is "$(states)" 'review review review review queued'
	has "$(of apart .reason)" maxAwaitingReview
	is "$(fingerprint)" "$before"
	is "$(changes T-1), $(changes T-2)" 'top, left'
	is "$(of left .reason)" 'on top of T-4: waits to be accepted'
	exits 4 dshboard accept T-1 --force
	has "$said" 'accept T-4 first'
	for id in T-4 T-3 T-2 T-1; do
		dshboard accept "$id" >/dev/null
	done
	is "$(paste -sd ' ' top)" 'left right'
	is "$(git show --format= --name-only HEAD)" top
}

test_nothing_starts_on_failed_checks_or_files_outside_scopes() {
	project
	approved <<-'EOF'
		tasks:
		- { id: fails, run: "echo x >x", writeScopes: [x], verify: ["false"] }
		- { id: strays, run: "echo y >y; echo z >z", writeScopes: [y], verify: ["true"] }
		- { id: a, run: "test -s x", dependsOn: fails }
		- { id: b, run: "test -s y && test ! -e z", dependsOn: strays }
	EOF
	exits 4 dshboard run
	is "$(of a .reason)" 'waits on T-1 (review), whose checks fail'
	has "$(of b .reason)" 'outside its scopes'
	dshboard drop T-2 z
	exits 4 dshboard run
	is "$(states)" 'review review queued passed'
}

test_a_redone_dependency_has_the_rest_checked_without_its_worker() {
	two_models 'cat lib.txt'
	dshboard reject T-1 Say new
	is "$(states)" 'queued queued'
	has "$(of use .reason)" 'merged and checked again'
	exits 4 dshboard run
	is "$(states) $(of use .attempts) $(asked 'Do use') $(changes T-2)" 'review review 1 2 use.txt'
	is "$(dshboard result T-2 --json | jq -r '.checks[0].output')" new
}

test_the_worker_is_called_when_its_check_fails_on_the_new_work() {
	two_models 'cmp lib.txt use.txt'
	dshboard reject T-1 Say new
	exits 4 dshboard run
	is "$(states) $(asked 'Do use')" 'review review 4'
	dshboard accept T-1
	dshboard accept T-2
	is "$(cat use.txt)" new
}

test_a_running_task_goes_on_with_the_new_work() {
	project
	model <<-'EOF'
		rules:
		- { when: Do lib, turn: 0, calls: [{ name: write_file, arguments: { path: lib.txt, content: old } }] }
		- { when: Do lib, last: Say new, calls: [{ name: write_file, arguments: { path: lib.txt, content: new } }] }
		- { when: Do use, turn: 0, calls: [{ name: write_file, arguments: { path: begun.txt, content: x } }] }
		- { when: Do use, last: has changed, calls: [{ name: run_command, arguments: { command: "cp lib.txt use.txt" } }] }
		- { when: Do use, turn: 1, wait: never }
		- { report: { status: done, summary: Written } }
	EOF
	approved <<-'EOF'
		tasks:
		- { id: lib, prompt: Do lib, writeScopes: [lib.txt] }
		- { id: use, prompt: Do use, writeScopes: ["*.txt"], dependsOn: lib }
	EOF
	background dshboard run >/dev/null 2>&1
	eventually requested 4
	dshboard reject T-1 Say new
	eventually in_state use review
	is "$(changes T-2)" 'begun.txt use.txt'
	has "$(dshboard diff T-2)" +new
}

test_discarded_work_does_not_land_through_a_dependent() {
	project
	commands
	exits 4 dshboard run
	exits 0 dshboard stop T-1
	has "$said" 'leave review, and their work is kept: T-2'
	exits 1 dshboard accept T-2 --force
	has "$(of high .reason)" 'waits on T-1 (stopped)'
	dshboard edit T-1 --status 'done'
	exits 4 dshboard run
	dshboard accept T-2
	is "$(cat new.txt)" high
	test ! -e extra.txt
}

test_a_command_runs_again_without_the_work_that_was_given_up() {
	project
	approved <<-'EOF'
		tasks:
		- { id: low, run: "echo low >>a.txt", writeScopes: [a.txt] }
		- { id: copy, run: "tail -n 1 a.txt >last", writeScopes: [last], dependsOn: low }
	EOF
	exits 4 dshboard run
	dshboard stop T-1
	dshboard edit T-1 --status 'done'
	exits 4 dshboard run
	has "$(dshboard diff T-2)" +three
}

test_an_unresolved_conflict_with_old_work_is_not_handed_in() {
	project
	model <<-'EOF'
		rules:
		- { turn: 0, calls: [{ name: run_command, arguments: { command: "echo high >>new.txt" } }] }
		- { last: Only yours, calls: [{ name: run_command, arguments: { command: "echo high >new.txt; rm new.txt~*" } }] }
		- { report: { status: done, summary: Written } }
	EOF
	approved <<-'EOF'
		tasks:
		- { id: low, run: "echo low >new.txt", writeScopes: [new.txt] }
		- { id: high, prompt: x, writeScopes: [new.txt], dependsOn: low }
	EOF
	exits 4 dshboard run
	dshboard drop T-1 new.txt
	dshboard run >/dev/null 2>&1 || :
	is "$(requests 'last.body.messages | map(select(.content // "" | contains("new.txt was deleted in the project"))) | length')" 3
	has "$(of high '.state + .reason')" 'failedits conflict in new.txt is not resolved'
	dshboard reject T-2 Only yours
	exits 4 dshboard run
	is "$(states)" 'review review'
	lacks "$(dshboard diff T-2)" low
}

test_an_edited_result_is_merged_only_when_resumed() {
	project
	approved <<-'EOF'
		tasks:
		- { id: low, run: "touch a b", writeScopes: [a, b], verify: [test -e a] }
		- { id: mid, run: "touch c d", writeScopes: [c, d], dependsOn: low }
		- { id: test, run: "ls", dependsOn: mid }
	EOF
	exits 4 dshboard run
	dshboard drop T-2 d
	dshboard drop T-1 b
	exits 4 dshboard run
	is "$(states)" 'review blocked queued'
	has "$(of mid .reason)" "only on 'resume T-2'"
	# A model could not remove the edited result while it was in review, and cannot now.
	has "$(echo '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"task_delete","arguments":{"id":"T-2"}}}' |
		dshboard mcp)" 'only a person can change it'
	dshboard resume T-2
	exits 4 dshboard run
	is "$(states) $(changes T-2)" 'review review passed c'
}

test_a_conflict_between_dependencies_is_reported() {
	project
	approved <<-'EOF'
		tasks:
		- { id: a, run: "echo a >>a.txt", writeScopes: [a.txt] }
		- { id: b, run: "echo b >>a.txt", writeScopes: [a.txt] }
		- { id: both, run: "tail -n 2 a.txt >both", writeScopes: [both], dependsOn: [a, b] }
	EOF
	exits 4 dshboard run
	is "$(of both .state)" blocked
	has "$(of both .reason)" "T-2 conflicts in a.txt with that of T-1; accept T-1, and then 'resolve T-2'"
	dshboard accept T-1
	dshboard resolve T-2
	exits 4 dshboard run
	is "$(states)" 'passed review review'
	has "$(dshboard diff T-3 | paste -sd ' ')" '+a +b'
}

test_undoing_a_lower_acceptance_restores_the_order() {
	project
	commands
	exits 4 dshboard run
	dshboard accept T-1
	dshboard undo
	exits 4 dshboard accept T-2
	dshboard redo
	dshboard accept T-2
	dshboard undo
	dshboard undo
	dshboard stop T-1
	is "$(states)" 'stopped queued'
	exits 1 dshboard redo
	has "$said" 'nothing to redo'
	test ! -e new.txt
}

test_the_network_and_other_plans_wait_for_acceptance() {
	project
	approved <<-'EOF'
		tasks:
		- { id: write, run: "echo x >x", writeScopes: [x] }
		- { id: read, run: "test -s x", dependsOn: write }
		- { id: deploy, run: "test -s x", dependsOn: read, network: true }
		- { id: probe, run: "test -s x", role: tester, dependsOn: write, network: true }
	EOF
	echo 'tasks: [{ id: other, run: "test -s x" }]' | plan
	dshboard edit T-5 --after T-2
	dshboard approve P-2
	exits 4 dshboard run
	is "$(states), $(states P-2)" 'review passed queued queued, queued'
	is "$(of deploy .reason)" 'waits on T-1 (review); a task with the network needs it accepted'
	is "$(of other .reason P-2)" 'waits on T-1 (review), on which T-2 stands'
	dshboard accept T-1
	dshboard run
}

test_acceptance_all_keeps_every_gate() {
	project
	echo 'acceptance: checks
tasks: [{ id: a, run: "true" }]' >"$T/plan"
	exits 1 dshboard plan --file "$T/plan"
	has "$said" "can only be 'all'"
	commands 'acceptance: all'
	exits 4 dshboard run
	is "$(states): $(of high .reason)" 'review queued: waits on T-1 (review)'

	# The config counts as it is now, also for a plan that is approved already.
	commands
	dshboard approve P-2
	echo 'acceptance: all' | configure
	exits 4 dshboard run
	is "$(states P-2)" 'review queued'

	echo '{ acceptance: all, tasks: [{ id: a, run: "true" }] }' | plan
	has "$(dshboard status P-3)" 'every result waits for you'
}

test_passing_checks_land_a_result_once_those_below_it_have_landed() {
	project
	echo 'acceptance: checks' | configure
	approved <<-'EOF'
		tasks:
		- { id: unchecked, run: "echo a >a", writeScopes: [a] }
		- { id: b, run: "cp a b", writeScopes: [b], dependsOn: unchecked, verify: [cmp a b] }
		- { id: c, run: "cp b c", writeScopes: [c], dependsOn: b, verify: [cmp a c] }
	EOF
	exits 4 dshboard run
	is "$(states)" 'review review review'
	exits 0 dshboard accept T-1
	has "$said" T-3
	is "$(states) $(cat c)" 'passed passed passed a'
}

test_a_reviewer_sees_the_whole_stack_and_its_findings_find_their_writer() {
	project
	model <<-'EOF'
		rules:
		- { when: EARLIER FINDINGS, report: { status: approved, summary: Good } }
		- { when: "role: reviewer", report: { status: changes_requested, summary: Weak, findings: ["lib.txt:1: is old"] } }
		- { when: Do lib, turn: 0, calls: [{ name: write_file, arguments: { path: lib.txt, content: "old\n" } }] }
		- { last: is old, calls: [{ name: write_file, arguments: { path: lib.txt, content: "new\n" } }] }
		- { when: Do use, turn: 0, calls: [{ name: write_file, arguments: { path: use.txt, content: "use\n" } }] }
		- { report: { status: done, summary: Written } }
	EOF
	approved <<-'EOF'
		tasks:
		- { id: lib, prompt: Do lib, writeScopes: [lib.txt] }
		- { id: use, prompt: Do use, writeScopes: [use.txt], dependsOn: lib }
		- { id: r, prompt: x, role: reviewer, dependsOn: use }
	EOF
	exits 4 dshboard run
	is "$(states) $(of lib .attempts) $(of use .attempts) $(of r .attempts)" 'review review passed 2 1 2'
	brief=$(requests 'last.body.messages[1].content')
	has "$brief" +new
	has "$brief" +use
	is "$(dshboard result T-1 --json | jq -r '.reviews[0].id')" T-3
}

test_a_kill_after_any_record_leaves_a_stack_that_finishes() {
	two_models 'cmp lib.txt use.txt'
	dshboard reject T-1 Say new
	: >"$T/seen"
	for _ in $(seq 30); do
		[ "$(states)" != 'review review' ] || break
		kill-after-record "$T/seen" dshboard run >/dev/null 2>&1 || :
	done
	has "$(cat "$T/seen")" 'base T-2'
	# The message about the failed check may have been lost, but never the check itself.
	is "$(changes T-2) $(dshboard result T-2 --json | jq '.checks[0].pass')" 'use.txt true'
	has "$(dshboard diff T-2)" +new
}

run_tests "$@"
