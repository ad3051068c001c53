#!/bin/sh
# A result that waits in this clone while another clone's change to its task is merged in.
# shellcheck source=tests/board/git-lib.sh
. "${DSH_SOURCE:-$PWD}/tests/board/git-lib.sh"
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/tui/lib.sh"

# Both clones have P-1, whose task is T-4. Its result waits in a, which is the current folder.
result_waits_in_a() {
	clones a b
	echo 'tasks: [{ id: w, title: Mine, run: echo mine >>a.txt, writeScopes: [a.txt] }]' >"$T/plan"
	at a plan --file "$T/plan"
	cd "$T/b" && pull --rebase a
	cd "$T/a" && exits 0 dshboard approve P-1
	exits 4 dshboard run
	commit
}

plan_was_removed_in_b() {
	result_waits_in_a
	at b rm P-1
	cd "$T/a" && pull --no-rebase b
}

card() {
	dshboard show "$1" --json | jq -r "$2"
}

test_a_result_outlives_the_removal_of_its_plan() {
	plan_was_removed_in_b
	has "$(dshboard diff T-4)" +mine
	exits 3 dshboard dispatch T-4
	has "$said" 'T-4 has work from P-1 in this clone'
	dshboard accept T-4
	is "$(tail -n 1 a.txt) $(card T-4 .status) $(dshboard inbox --json | jq length)" 'mine done 0'
	dshboard undo
	is "$(tail -n 1 a.txt) $(card T-4 .status) $(dshboard inbox --json | jq length)" 'three in_progress 1'
	dshboard redo
	is "$(tail -n 1 a.txt) $(card T-4 .status)" 'mine done'
}

test_such_a_result_can_be_discarded() {
	plan_was_removed_in_b
	dshboard stop T-4
	is "$(dshboard inbox --json | jq length)" 0
	dshboard undo
	dshboard accept T-4
	is "$(tail -n 1 a.txt)" mine
}

test_such_a_result_is_accepted_by_key() {
	plan_was_removed_in_b
	open_board
	shows 'Press i to'
	keys i
	shows 'Press a to accept'
	keys a
	eventually field_is T-4 status 'done'
	is "$(tail -n 1 a.txt)" mine
}

# Each clone gives T-1 to a worker, and b does so later, so its plan keeps the card.
dispatched_in_both() {
	clones a b
	model <<-'EOF'
		rules:
		- { turn: 0, calls: [{ name: run_command, arguments: { command: 'echo mine >>a.txt' } }] }
		- { report: { status: done, summary: ok } }
	EOF
	for clone in a b; do
		cd "$T/$clone" || exit
		exits 4 dshboard dispatch T-1
		exits 0 dshboard approve P-1
		exits 4 dshboard run
		commit
	done
	cd "$T/a" && pull --no-rebase b
	is "$(card T-1 .plan)" P-2
}

test_a_result_outlives_another_clones_dispatch() {
	dispatched_in_both
	has "$(dshboard diff T-1)" +mine
	dshboard accept T-1
	is "$(tail -n 1 a.txt) $(card T-1 .status) $(dshboard inbox --json | jq length)" 'mine done 0'
	dshboard undo
	is "$(tail -n 1 a.txt) $(card T-1 .status)" 'three in_progress'
}

test_the_result_is_reached_after_its_empty_plan_is_removed() {
	dispatched_in_both
	dshboard rm P-1
	dshboard stop T-1
	is "$(dshboard inbox --json | jq length) $(card T-1 .status)" '0 in_progress'
}

test_a_card_that_leaves_done_says_why() {
	result_waits_in_a
	cd "$T/b" && pull --rebase a
	at b 'done' T-4
	cd "$T/a" && pull --rebase b
	exits 4 dshboard run
	is "$(card T-4 '"\(.status) \(.comments | length)"')" 'in_progress 1'
	has "$(card T-4 '.comments[0].text')" 'moved back from Done'
	dshboard accept T-4
	dshboard undo
	is "$(card T-4 '"\(.status) \(.comments | length)"')" 'in_progress 1'
}

run_tests "$@"
