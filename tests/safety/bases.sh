#!/bin/sh
# What a task starts from: the plan's base, or the branch to which its dependency was accepted.
# shellcheck disable=SC2016,SC2119 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

# The checkout is on main, with edits, and the branch "release" has other files.
project_with_release() {
	project
	git switch -qc release
	echo old >only-there
	git rm -q src/b.txt
	git add . && git commit -qm Release
	git switch -q main
	echo mine >>a.txt
	echo mine >untracked
}

files_of() {
	git ls-tree -r --name-only "$1" | xargs
}

test_copies_and_the_branch_start_at_the_base() {
	project_with_release
	commit=$(git rev-parse release)
	echo "tasks: [{id: t, title: List, run: 'echo * \$(cat a.txt) >seen', $writer, verify: [test -e only-there]}]" >"$T/plan"
	exits 2 dshboard plan --file "$T/plan" --base nothing
	has "$said" "'nothing' names no commit"
	plan=$(dshboard plan --file "$T/plan" --base release)
	has "$(dshboard status "$plan")" "release at $(git rev-parse --short=12 release)"

	# What was shown holds, wherever the ref goes afterwards.
	git branch -f release main
	before=$(fingerprint)
	dshboard approve "$plan"
	exits 4 dshboard run "$plan"
	lacks "$(dshboard result T-1)$(dshboard result "$plan")" uncommitted
	exits 0 dshboard accept T-1 --branch fix
	is "$(git show fix:seen)" 'a.txt only-there one two three'
	is "$(git rev-parse fix^) $(fingerprint)" "$commit $before"
}

test_a_dispatched_card_takes_a_base() {
	project_with_release
	echo 'land: branch' | configure
	model <<-'EOF'
		rules:
		- { turn: 0, calls: [{ name: run_command, arguments: { command: 'cp only-there copy' } }] }
		- { report: { status: done, summary: ok } }
	EOF
	dshboard add Copy
	exits 4 dshboard dispatch T-1 --base main
	exits 4 dshboard dispatch T-1 --base release
	has "$said" 'release at'
	dshboard approve P-1
	exits 4 dshboard run P-1
	exits 3 dshboard dispatch T-1 --base main
	has "$said" "'stop T-1' first"
	has "$(dshboard result T-1)" 'dsh/t-1-copy; your checkout stays as it is'
	exits 0 dshboard accept T-1
	is "$(files_of dsh/t-1-copy)" 'a.txt copy only-there'
}

test_the_planner_reads_the_base_and_its_plan_keeps_it() {
	project_with_release
	model <<-'EOF'
		rules:
		- { turn: 0, calls: [{ name: list_files, arguments: {} }] }
		- { text: '<orchestra-plan>{"summary": "S", "tasks": [{"id": "t", "run": "test -e only-there"}]}</orchestra-plan>' }
	EOF
	plan=$(dshboard plan 'Look around' --base release)
	has "$(cat "$T"/*/requests*)" only-there
	lacks "$(cat "$T"/*/requests*)" untracked
	has "$(dshboard status "$plan")" 'release at'
}

two_writers() {
	plan=$(dshboard plan --file - <<-EOF
		$1
		tasks:
		- { id: one, title: One, run: echo 1 >one, $writer }
		- { id: two, title: Two, run: cp one two, dependsOn: one, verify: [test -e one], $writer }
	EOF
	)
	dshboard approve "$plan"
	exits 4 dshboard run "$plan"
}

test_a_task_follows_its_dependency_to_a_branch() {
	project
	two_writers 'acceptance: all'
	before=$(fingerprint)
	exits 0 dshboard accept T-1 --branch feature
	exits 4 dshboard run "$plan"
	exits 3 dshboard accept T-2 --checkout
	has "$said" 'T-1 that was accepted to the branch feature'
	exits 0 dshboard accept T-2 --branch other
	is "$(git rev-parse other^)" "$(git rev-parse feature)"
	dshboard undo
	exits 0 dshboard accept T-2
	is "$(files_of feature) $(fingerprint)" "a.txt one src/b.txt two $before"
}

test_a_card_gets_a_branch_on_top_of_that_of_a_card_in_another_plan() {
	project
	writes 'echo 1 >one'
	dshboard add Two --run 'cp one two' --after T-1
	exits 4 dshboard dispatch T-2
	dshboard approve P-2
	exits 0 dshboard accept T-1 --branch feature
	exits 4 dshboard run P-2
	exits 3 dshboard accept T-2 --checkout
	exits 0 dshboard accept T-2
	is "$(git rev-parse dsh/t-2-two^) $(git show dsh/t-2-two:two) $(dirt)" "$(git rev-parse feature) 1 "
}

test_a_conflict_that_no_further_round_would_meet_says_so() {
	project_with_release
	plan=$(echo "tasks: [{id: t, run: echo new >only-there, $writer}]" | dshboard plan --file - --base release)
	dshboard approve "$plan"
	exits 4 dshboard run "$plan"
	lacks "$(dshboard inbox)" conflict
	exits 3 dshboard accept T-1
	has "$said" 'accept it to a new branch'
	exits 0 dshboard accept T-1 --branch fix
}

test_a_branch_that_was_merged_is_not_followed() {
	project
	two_writers ''
	exits 0 dshboard accept T-1 --branch feature
	git merge -q --squash feature && git commit -qm Squashed
	exits 0 dshboard accept T-2
	is "$(cat two) $(files_of feature)" '1 a.txt one src/b.txt'
}

test_a_further_round_goes_on_from_its_branch() {
	project
	writes 'echo more >>rounds'
	exits 0 dshboard accept "$id" --branch feature
	dshboard dispatch "$id"
	exits 4 dshboard run "$plan"
	exits 0 dshboard accept "$id"
	is "$(git show feature:rounds | xargs) $(dirt)" 'more more '
}

run_tests "$@"
