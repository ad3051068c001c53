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

test_such_a_result_cannot_be_sent_back() {
	plan_was_removed_in_b
	exits 3 dshboard reject T-4 Again
	has "$said" 'T-4 has left P-1, so its worker cannot go on'
	dshboard accept T-4
	is "$(tail -n 1 a.txt)" mine
}

test_an_acceptance_on_a_branch_whose_board_lacks_the_plan() {
	result_waits_in_a
	git switch -qc other HEAD~2
	dshboard accept T-4
	dshboard undo
	is "$(tail -n 1 a.txt)" three
	dshboard redo
	git switch -q main
	dshboard run
	is "$(card T-4 .status) $(find "$XDG_STATE_HOME" -path '*/plans/open/*')" 'done '
}

test_a_plan_that_was_renumbered_before_its_approval_is_listed_once() {
	clones a b
	echo 'tasks: [{ id: w, run: ls }]' >"$T/plan"
	at b plan --file "$T/plan"
	at a plan --file "$T/plan"
	pull --no-rebase b
	is "$(dshboard status --json | jq -r '.[].id' | xargs)" 'P-1 P-2'
}

test_a_removed_task_that_holds_up_its_plan_is_named() {
	project
	printf '%s\n' 'maxAwaitingReview: 1' 'allowParallelWrites: false' | configure
	approved <<-'EOF'
		tasks:
		- { id: a, run: echo a >a, writeScopes: [a] }
		- { id: b, run: echo b >b, writeScopes: [b] }
	EOF
	exits 4 dshboard run
	dshboard rm T-2
	exits 1 dshboard accept P-1
	has "$said" "T-2 has left the board, and 'approve P-1' goes on without it"
	dshboard approve P-1
	dshboard accept P-1
	is "$(cat a)" a
}

test_a_sheet_does_not_offer_the_plan_that_took_its_id() {
	clones a b
	echo '{ summary: Theirs, tasks: [{ id: w, run: ls }] }' >"$T/plan"
	at b plan --file "$T/plan"
	echo '{ summary: Mine, tasks: [{ id: w, run: pwd }] }' >"$T/plan"
	at a plan --file "$T/plan"
	open_board
	keys i
	shows 'Press a to approve'
	# Git removes the file before it writes the merged one.
	rm .dsh/tasks.json
	shows 'has no tasks to show'
	git restore .dsh
	pull --no-rebase b
	shows Theirs
	shows 'It changed while shown'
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
