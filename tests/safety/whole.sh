#!/bin/sh
# A plan's waiting results are shown, checked and accepted as one.
# shellcheck source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"
# shellcheck source=tests/mcp/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/mcp/lib.sh"

# stack [MORE]: runs three dependent writers, and the tasks in MORE.
stack() {
	approved <<-EOF
	summary: Count to three
	tasks:
	- { id: a, title: Add one, run: echo 1 >one, writeScopes: [one], verify: [test -f one] }
	- { id: b, title: Add two, run: cp one two, writeScopes: [two], dependsOn: [a], verify: [test -f two] }
	- { id: c, title: Add three, run: cp two three, writeScopes: [three], dependsOn: [b], verify: [test -f three] }
	${1:-}
	EOF
	exits 4 dshboard run
}

# Each of these two passes alone, and the first fails together with the second.
clashing_writers() {
	approved <<-EOF
	summary: Clash
	tasks:
	- { id: a, title: Add one, run: echo 1 >one, writeScopes: [one], verify: [test ! -f two] ${1:-} }
	- { id: b, title: Add two, run: echo 2 >two, writeScopes: [two], verify: [test -f two] }
	EOF
	exits 4 dshboard run
}

# reviewer STATUS
reviewer() {
	model <<-EOF
	rules: [{ report: { status: $1, summary: I have read it, findings: [Count further] } }]
	EOF
}
review='- { id: r, title: Review, prompt: Judge, role: reviewer, dependsOn: [c] }'

whole() {
	dshboard result P-1 --json | jq -r "$1"
}

verdicts() {
	whole '[.checks[] | "\(.command): \(.pass)"] | join(", ")'
}

subjects() {
	git log --format=%s "$@" | paste -sd '|'
}

inbox() {
	dshboard inbox --json | jq -r 'map(.id) | join(" ")'
}

test_a_stack_is_shown_checked_and_landed_as_one() {
	project
	reviewer approved
	stack "$review"
	is "$(inbox)" P-1
	is "$(verdicts)" 'test -f one: true, test -f two: true, test -f three: true'
	# The last writer's check ran on this very tree.
	logged P-1.checks 'test -f one'
	lacks "$(dshboard log P-1.checks)" 'test -f three'
	is "$(whole '[.files[] | "\(.path) \(.task)"] | join(", ")')" 'one T-1, three T-3, two T-2'
	is "$(whole '.reviews[0].report.status')" approved
	exits 0 dshboard result P-1
	has "$said" '3 results wait to be accepted: 3 files +3 -0'
	has "$said" 'T-4 Review: approved I have read it'
	is "$(dshboard diff P-1 | grep -c '^+1$')" 3

	exits 0 dshboard accept P-1
	is "$(subjects)" 'Add three|Add two|Add one|First'
	is "$(git show --format= --name-only HEAD~)" two
	is "$(dirt)$(inbox)" ''
	is "$(plan_status)" completed

	exits 0 dshboard undo
	is "$(ls)" "$(printf 'a.txt\nsrc')"
	is "$(inbox)" P-1
	exits 0 dshboard redo
	is "$(cat one two three | paste -sd ' ') $(plan_status)" '1 1 1 completed'
}

test_squash_makes_one_commit_with_the_message_shown() {
	project
	stack
	message=$(whole .message)
	is "$message" "$(printf 'Count to three\n\n* Add one\n\n* Add two\n\n* Add three')"
	exits 2 dshboard accept P-1 -m 'Only one'
	has "$said" --squash
	exits 0 dshboard accept P-1 --squash
	is "$(git log -1 --format=%B)" "$message"
	is "$(subjects)" 'Count to three|First'
}

test_the_rest_of_a_stack_lands_on_a_branch() {
	project
	stack
	exits 0 dshboard accept T-1
	before=$(fingerprint)
	exits 0 dshboard accept P-1 --branch count
	is "$(subjects count)" 'Add three|Add two|Add one|First'
	is "$(fingerprint)" "$before"
}

test_a_failure_on_the_final_tree_is_found_unasked() {
	project
	echo 'concurrency: 1' | configure
	clashing_writers
	has "$(dshboard inbox)" 'verify failed on the final tree: test ! -f two'
	is "$(verdicts)" 'test ! -f two: false, test -f two: true'
	exits 1 dshboard accept P-1
	has "$said" 'verify failed on the final tree'
	is "$(subjects)$(dirt)" First
	exits 0 dshboard accept P-1 --force
	is "$(plan_status) $(inbox)" 'completed '
}

test_checks_with_the_network_wait_for_the_acceptance() {
	project
	clashing_writers ', network: true'
	is "$(verdicts)" 'test -f two: true, test ! -f two: null'
	exits 1 dshboard accept P-1
	is "$(verdicts)" 'test ! -f two: false, test -f two: true'
}

test_checks_of_an_earlier_checkout_do_not_count() {
	project
	stack '- { id: d, title: Add four, run: echo >four, writeScopes: [four], dependsOn: [c], verify: [test ! -f mine] }'
	is "$(whole '[.checks[].pass] | unique | tostring')" '[true]'
	echo >mine
	is "$(whole '[.checks[].pass] | unique | tostring')" '[null]'
	exits 1 dshboard accept P-1
	has "$said" 'test ! -f mine'
	has "$(dshboard inbox)" 'but verify failed on the final tree: test ! -f mine'
	is "$(subjects)" First
}

test_nothing_lands_if_one_result_conflicts() {
	project
	stack
	echo mine >three
	has "$(whole .conflict)" 'T-3 conflicts in three'
	before=$(fingerprint)
	exits 3 dshboard accept P-1
	is "$(fingerprint) $(of a .state)" "$before review"
}

test_a_concern_does_not_split_a_stack() {
	project
	mkdir tests
	echo 'grep -q one a.txt' >tests/a.sh
	echo one >a.txt
	git add .
	git commit -qm Test
	approved <<-'EOF'
	summary: Change what is tested
	tasks:
	- { id: a, title: Change, run: 'sed -i s/one/two/ a.txt tests/a.sh', writeScopes: ['**'], verify: [sh tests/a.sh] }
	- { id: b, title: Copy, run: cp a.txt two, writeScopes: [two], dependsOn: [a] }
	EOF
	exits 4 dshboard run
	is "$(inbox)" P-1
	has "$(dshboard inbox)" '2 results wait, but T-1 needs a person: it changes tests'
	# The reason that an undone acceptance leaves must not hide the concern.
	exits 0 dshboard accept P-1
	exits 0 dshboard undo
	has "$(dshboard result P-1)" 'needs a person: it changes tests'
}

test_a_request_for_changes_is_not_landed_by_accident() {
	project
	reviewer changes_requested
	stack "$review"
	has "$(dshboard result P-1)" 'Not ready: T-4 asks for changes.'
	has "$(dshboard inbox)" '3 results wait, but T-4 asks for changes'
	exits 1 dshboard accept P-1
	has "$said" 'T-4 asks for changes'
	is "$(subjects)" First
	exits 0 dshboard accept P-1 --force
	is "$(subjects -1)" 'Add three'
	is "$(plan_status) $(inbox)" 'completed '
	has "$(of r .reason)" overruled

	exits 0 dshboard undo
	is "$(of r .state) $(whole '.objections | join("; ")')" 'blocked T-4 asks for changes'
	exits 0 dshboard redo
	is "$(cat three) $(plan_status)" '1 completed'
}

test_a_finished_plan_is_one_item_even_if_nothing_ties_its_results() {
	project
	approved <<-EOF
	tasks:
	- { id: a, run: touch one extra, writeScopes: [one, extra], verify: [test -f one] }
	- { id: b, run: touch two, writeScopes: [two] }
	EOF
	exits 4 dshboard run
	is "$(inbox)" P-1
	# An edit takes the checks away until the acceptance, which is no reason to ask twice.
	exits 0 dshboard drop T-1 extra
	is "$(inbox)" P-1
	exits 0 dshboard accept T-1
	is "$(inbox)" T-2
}

test_a_marker_that_another_process_locks_holds_no_acceptance_up() {
	project
	stack
	mkdir "$(state_folder)/promised-steps"
	hold "$(state_folder)/promised-steps/T-1"
	exits 0 timeout 60 dshboard accept P-1
	exits 0 dshboard undo
	has "$said" 'undid accept P-1'
}

test_an_acceptance_that_was_killed_at_its_end_can_be_undone() {
	project
	stack
	# The first run is killed as the landing begins, and the second as it is recorded as done.
	for _ in landing pass; do
		kill-after-record "$T/seen" dshboard accept P-1 >/dev/null
	done
	has "$(cat "$T/seen")" 'pass T-'
	is "$(subjects -1)" 'Add three'
	exits 0 dshboard add Later
	exits 0 dshboard undo
	has "$said" 'undid add'
	exits 0 dshboard undo
	has "$said" 'undid accept P-1'
	is "$(inbox) $(git diff --name-only HEAD~4)" 'P-1 '
	exits 0 dshboard redo
	exits 0 dshboard undo
	dshboard undo >"$T/earlier" 2>&1 || :
	lacks "$(cat "$T/earlier")" 'accept P-1'
}

test_a_review_that_a_discarded_result_holds_up_is_an_objection() {
	project
	reviewer approved
	stack "$review"
	exits 0 dshboard stop T-3
	is "$(whole '.objections | join("; ")')" 'T-4 waits for T-3, which was stopped'
	exits 1 dshboard accept P-1
	exits 0 dshboard accept P-1 --force
	is "$(subjects)" 'Add two|Add one|First'
}

test_only_what_was_shown_is_accepted() {
	project
	stack
	rev=$(whole .rev)
	dshboard dispatch T-3 >/dev/null 2>&1 || :
	exits 4 dshboard run
	exits 3 dshboard accept P-1
	has "$said" 'changed since they were shown'
	dshboard diff P-1 >/dev/null
	exits 3 dshboard accept P-1 --if-rev "$rev"
	is "$(subjects)" First
	exits 0 dshboard accept P-1
}

test_a_task_that_was_shown_alone_counts_too() {
	project
	stack
	dshboard diff T-3 >/dev/null
	dshboard dispatch T-3 >/dev/null 2>&1 || :
	exits 4 dshboard run
	exits 3 dshboard accept P-1
	has "$said" 'T-3 has changed since it was shown'
}

test_a_model_sees_the_plan_and_cannot_accept_it() {
	project
	stack
	connect
	call orchestra_board '{"taskId": "P-1"}'
	has "$line" 'test -f one'
	refused orchestra_accept '{"taskId": "P-1", "pass": true}' P-1
	disconnect
	is "$(subjects) $(of a .state) $(of c .state)" 'First review review'
}

# Each writer adds a file, and has a check that fails if the file of one other writer is there.
random_plan() {
	awk -v seed="$1" 'BEGIN {
		srand(seed)
		print "summary: Random\ntasks:"
		for (i = 1; i <= 4; i++) {
			after = i > 1 && rand() < 0.6 ? ", dependsOn: [t" int(1 + rand() * (i - 1)) "]" : ""
			printf "- { id: t%d, run: echo >f%d, writeScopes: [f%d], verify: [test ! -f f%d]%s }\n",
				i, i, i, i + 1 + int(rand() * 6), after
		}
	}'
}

test_the_verdicts_shown_are_those_of_the_files_that_land() {
	for seed in 1 2; do
		mkdir "$T/$seed"
		cd "$T/$seed" || exit
		rm -f "$XDG_CONFIG_HOME/dshboard/config.yaml"
		project
		random_plan "$seed" | approved
		exits 4 dshboard run
		whole '.checks[] | "\(.pass) \(.command)"' >"$T/shown"
		[ -s "$T/shown" ] || die "seed $seed has no checks"
		if grep -q '^false' "$T/shown"; then
			exits 1 dshboard accept P-1
			exits 0 dshboard accept P-1 --force
		else
			exits 0 dshboard accept P-1
		fi
		while read -r shown command; do
			actual=true
			sh -c "$command" || actual=false
			is "$seed $command: $shown" "$seed $command: $actual"
		done <"$T/shown"
	done
}

run_tests "$@"
