#!/bin/sh
# Undo takes the latest change, whoever made it, and nothing else. Redo does it again.
# shellcheck source=tests/mcp/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/mcp/lib.sh"
# shellcheck source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/tui/lib.sh"

titles() {
	dshboard list --json | jq -r 'map(.title) | join(" ")'
}

history_file() {
	echo "$(state_folder)"/board-*/history.jsonl
}

# unrecorded COMMAND...: as if it had died after its change, and before noting it in the history.
unrecorded() {
	cp "$(history_file)" "$T/history"
	"$@"
	cp "$T/history" "$(history_file)"
}

# Two results that wait, which write the files "first" and "second".
two_results() {
	project
	approved <<-'EOF'
		tasks:
		  - { id: a, run: echo 1 >first, readOnly: false, writeScopes: [first] }
		  - { id: b, run: echo 2 >second, readOnly: false, writeScopes: [second] }
	EOF
	exits 4 dshboard run
}

test_a_refusal_does_not_move_on() {
	two_results
	dshboard accept T-1
	dshboard accept T-2
	echo mine >second
	for _ in 1 2; do
		exits 3 dshboard undo
		has "$said" "cannot undo 'accept T-2' (by you)"
		has "$said" "'dshboard undo --skip' passes over it"
	done
	git checkout -q second
	exits 0 dshboard undo
	has "$said" 'undid accept T-2 (by you): its acceptance was undone; the reverse is committed'
	is "$(of a .state) $(of b .state) $(cat first)" 'passed review 1'
	test ! -e second
}

test_skip_says_what_it_passed_over_and_what_is_next() {
	dshboard add One
	setsid -w dshboard add Two
	is "$(dshboard undo --skip)" \
		'passed over add T-2 (from another terminal); the next undo takes add T-1 (by you)'
	is "$(dshboard undo --json | jq -c '[.undone, .by, .changed]')" '["add T-1","you",true]'
	is "$(titles)" Two
	is "$(dshboard redo --skip --json | jq -c .)" '{"skipped":"add T-1","by":"you"}'
	exits 1 dshboard redo
	exits 1 dshboard undo --skip
	is "$said" 'dshboard: there is nothing to undo'
}

test_the_board_undoes_what_a_shell_did_beside_it() {
	open_board 120 24
	keys N Older Enter
	saved 1 title Older
	dshboard add Newer
	shows Newer
	keys u
	shows 'undid add T-2 (from another terminal)'
	is "$(titles)" Older
	keys Z
	shows 'redid add T-2'
	keys u
	shows 'undid add T-2 (by you)'
	write_board '.tasks[0].title = "Changed"'
	keys u
	shows "':undo --skip' passes over it"
	keys : 'undo --skip' Enter
	shows 'passed over add T-1 (by you); there is nothing more to undo'
	is "$(titles)" Changed
}

# A session that began outside a namespace of processes has the id 0 inside it.
test_a_containers_first_session_is_a_terminal_like_any_other() {
	unshare -Urpf --mount-proc true 2>/dev/null || skip 'no user namespaces'
	has "$(unshare -Urpf --mount-proc sh -c 'dshboard add One && setsid -w dshboard undo')" 'undid add T-1 (from another terminal)'
	has "$(unshare -Urpf --mount-proc sh -c 'dshboard add Two && dshboard undo')" '(by you)'
}

test_what_a_model_deleted_or_overwrote_comes_back() {
	dshboard add Mine --notes 'An hour of thought'
	dshboard add Other --notes Before
	before=$(dshboard show T-1 --json)
	connect
	call task_update '{"id":"T-2","notes":"After"}'
	call task_create '{"title":"Made"}'
	call task_delete '{"id":"T-1"}'
	disconnect
	is "$(dshboard undo)" 'undid rm T-1 (by a model)'
	is "$(dshboard show T-1 --json)" "$before"
	is "$(dshboard undo --json | jq -r .by) $(titles)" 'model Mine Other'
	dshboard undo
	is "$(field 2 notes)" Before
}

test_a_planners_cards_are_a_models_change() {
	project
	echo 'rules: [{ plan: { summary: Look, tasks: [{ id: a, title: Planned, prompt: Look }] } }]' | model
	dshboard plan 'Look around'
	is "$(field 1 title) / $(dshboard undo) / $(titles)" 'Planned / undid plan P-1 (by a model) / '
}

test_what_checks_landed_is_named_so() {
	project
	echo 'acceptance: checks' | configure
	task "$writer"', verify: ["test -f y"]' 'touch y'
	dshboard run
	exits 0 dshboard undo
	has "$said" "undid accept T-1 (landed by 'acceptance: checks')"
	test ! -e y
}

test_a_new_change_ends_what_can_be_redone() {
	for title in One Two Three; do dshboard add $title; done
	dshboard undo
	dshboard undo
	is "$(dshboard redo --json | jq -r .redone) $(titles)" 'add T-2 One Two'
	dshboard add Four
	exits 1 dshboard redo
	has "$said" 'there is nothing to redo'
}

test_an_acceptance_is_redone_for_who_may_accept() {
	project
	writes 'echo new >new' 'verify: ["test -f new"]'
	dshboard accept "$id" -m 'My words'
	dshboard undo
	cp "$XDG_CONFIG_HOME/dshboard/config.yaml" "$T/config.yaml"
	: >"$XDG_CONFIG_HOME/dshboard/config.yaml"
	exits 4 dshboard redo
	test ! -e new
	configure <"$T/config.yaml"
	echo more >>a.txt
	git commit -qam More
	exits 0 dshboard redo
	has "$said" 'redid accept T-1 (by you): accepted; committed as'
	is "$(state) $(field 1 status) $(cat new) $(git log -1 --format=%s)" 'passed done new My words'
	dshboard undo
	is "$(state)" review
}

test_only_the_same_result_is_accepted_again() {
	project
	writes 'echo 1 >one; echo 2 >two'
	dshboard accept "$id"
	dshboard undo
	rm "$(dshboard open "$id")/two"
	dshboard open "$id" --done
	exits 3 dshboard redo
	has "$said" "'dshboard redo --skip' passes over it"
	dshboard accept "$id"
	dshboard dispatch "$id"
	exits 4 dshboard run
	dshboard accept "$id"
	dshboard undo
	dshboard dispatch "$id"
	exits 4 dshboard run
	exits 3 dshboard redo
	has "$said" 'T-1 has run again since'
	test ! -e two
}

test_an_acceptance_is_not_undone_for_a_later_result() {
	project
	writes 'echo line >>a.txt'
	dshboard accept "$id"
	dshboard dispatch "$id"
	exits 3 dshboard undo
	has "$said" 'T-1 is queued now'
	exits 4 dshboard run
	dshboard accept "$id"
	dshboard undo --skip
	before=$(fingerprint)
	exits 3 dshboard undo
	has "$said" 'T-1 has run again since'
	is "$(fingerprint)" "$before"
}

test_undo_on_another_branch_is_refused_until_back() {
	project
	writes 'echo new >new'
	dshboard accept "$id"
	git switch -qc other
	exits 3 dshboard undo
	has "$said" main
	git switch -q main
	has "$(dshboard undo)" 'undid accept T-1'
	test ! -e new
}

test_undo_says_when_the_reverse_is_not_committed() {
	project
	writes 'sed -i s/one/ONE/ a.txt'
	dshboard accept "$id"
	echo mine >>a.txt
	exits 0 dshboard undo
	has "$said" 'applied but not committed'
	is "$(xargs <a.txt) $(git rev-list --count HEAD)" 'one two three mine 2'
}

test_undoing_a_dispatch_discards_no_result() {
	project
	dshboard add Write --run 'echo new >new' --write new
	dshboard dispatch T-1 || :
	dshboard approve P-1
	exits 4 dshboard run
	exits 3 dshboard undo
	has "$said" "cannot undo 'dispatch T-1' (by you): T-1 has a result that waits in review"
	has "$(dshboard diff T-1)" +new
}

test_a_discarded_result_comes_back() {
	project
	writes 'echo new >new'
	echo mine >"$(dshboard open "$id")/mine"
	dshboard open "$id" --done
	dshboard stop "$id"
	dshboard stop "$id"
	is "$(dshboard undo) $(state) $(changes)" "undid stop $id (by you) review A mine, A new"
	has "$(dshboard inbox)" "$id"
	dshboard redo
	is "$(state)" stopped
	dshboard undo
	dshboard accept "$id"
	is "$(cat mine new | xargs)" 'mine new'
}

test_a_discard_is_not_undone_once_its_task_has_gone_on() {
	project
	writes 'echo new >new'
	dshboard stop "$id"
	dshboard resume "$id"
	exits 3 dshboard undo
	has "$said" "$id has gone on since, and is queued now"
	exits 4 dshboard run
	dshboard stop "$id"
	dshboard undo --skip
	exits 3 dshboard undo
	is "$(state)" stopped
}

stack_of_two() {
	project
	approved <<-'EOF'
		tasks:
		- { id: low, run: echo 1 >low, writeScopes: [low] }
		- { id: high, run: cp low high, writeScopes: [high], dependsOn: low }
	EOF
	exits 4 dshboard run
}

test_the_work_above_a_discarded_result_comes_back_too() {
	stack_of_two
	dshboard stop T-1
	dshboard undo
	exits 4 dshboard run
	dshboard accept P-1
	is "$(cat low high | xargs)" '1 1'
}

test_the_result_of_a_removed_task_does_not_land() {
	stack_of_two
	dshboard rm T-1
	for accepted in P-1 T-1 T-2; do
		exits 4 dshboard accept "$accepted" --force
		has "$said" "T-1 has left the board, so its result cannot be accepted; 'approve P-1'"
	done
	test ! -e low
	dshboard undo
	dshboard accept P-1
	is "$(cat low high | xargs)" '1 1'
}

test_results_wait_again_when_their_plan_comes_back() {
	stack_of_two
	for archived in T-1 P-1; do
		exits 4 dshboard archive "$archived"
		has "$said" 'T-1 has a result that waits in review'
	done
	dshboard rm P-1
	is "$(dshboard inbox --json)" '[]'
	dshboard undo
	is "$(dshboard inbox --json | jq -r '.[].id' | xargs)" 'T-1 T-2'
	dshboard accept P-1
	is "$(cat low high | xargs)" '1 1'
}

test_edits_to_a_result_are_not_lost_by_starting_afresh() {
	project
	writes 'echo more >>a.txt'
	echo mine >"$(dshboard open "$id")/mine"
	dshboard open "$id" --done
	echo conflicting >>a.txt
	for command in "dispatch $id" "dispatch $id --force" "reject $id Again"; do
		# shellcheck disable=SC2086
		exits 3 dshboard $command
		has "$said" "$id would start afresh, and lose the edits to its result"
	done
	exits 0 dshboard resolve "$id"
	is "$(state) $(changes)" 'review M a.txt, A mine'

	dshboard stop "$id"
	dshboard resume "$id"
	exits 4 dshboard run
	is "$(changes)" 'M a.txt'
	exits 0 dshboard reject "$id" Again
}

test_a_redone_plan_does_not_run_unasked() {
	project
	task "$writer" 'echo new >new'
	is "$(dshboard undo) / $(titles)" 'undid plan P-1 (by you) / '
	has "$(dshboard redo)" 'P-1 is back, but stopped; resume and approve it'
	dshboard run || :
	is "$(of t .attempts)" 0
	dshboard resume P-1
	dshboard approve P-1
	exits 4 dshboard run
	is "$(state)" review
}

test_a_cut_off_undo_or_redo_takes_nothing_else() {
	project
	dshboard add One
	dshboard add Two
	dshboard edit 1 --notes Text
	dshboard rm 2
	dshboard rules add 'Be brief'
	writes 'echo new >new'
	dshboard accept "$id"
	unrecorded dshboard undo
	has "$(dshboard undo)" 'accept T-3 (by you) was already undone, so nothing changed'
	unrecorded dshboard redo
	has "$(dshboard redo)" 'accept T-3 (by you) was already redone'
	is "$(git rev-list --count HEAD)" 4
	dshboard undo --skip
	dshboard undo --skip
	for label in 'the change to rule R-7' 'rm T-2' 'edit T-1' 'add T-2'; do
		unrecorded dshboard undo
		is "$(dshboard undo)" "$label (by you) was already undone, so nothing changed"
	done
	for _ in 1 2; do dshboard redo; done
	is "$(field 2 title) $(field 1 notes)" 'Two Text'
}

test_an_undo_that_cannot_be_recorded_says_that_it_happened() {
	dshboard add Long --notes "$(seq 2000)"
	dshboard rm 1
	dshboard add Short
	exits 0 prlimit --fsize=8000 dshboard undo
	has "$said" 'undid add T-2'
	has "$said" 'not all of that could be recorded'
	is "$(dshboard undo) $(titles)" 'add T-2 (by you) was already undone, so nothing changed '
}

test_a_change_that_was_not_saved_is_no_step() {
	dshboard add One
	dshboard add Two
	dshboard undo
	mkdir .dsh/tasks.json.saving
	exits 1 dshboard add Three
	rmdir .dsh/tasks.json.saving
	is "$(dshboard redo)" 'redid add T-2 (by you)'
}

test_a_change_outside_the_board_is_not_passed_in_silence() {
	dshboard add One
	dshboard rules add 'Always this' --level 1
	exits 3 dshboard undo
	has "$said" "cannot undo 'the change to rule U-1' (by you): it holds on all your boards"
	is "$(titles)" One
}

test_a_damaged_step_is_not_passed_in_silence() {
	dshboard add One
	dshboard add Two
	sed -i '2s/^.\{9\}//' "$(history_file)"
	exits 3 dshboard undo
	has "$said" 'is damaged'
	dshboard undo --skip
	is "$(dshboard undo) $(titles)" 'undid add T-1 (by you) Two'
}

# In that history a model has deleted T-2, and a person has added T-4 and undone that.
test_a_history_of_format_1_goes_on() {
	stored=$DSH_SOURCE/tests/release/stored/1/undo
	dshboard add First
	cat "$stored/tasks.json" >.dsh/tasks.json
	cat "$stored/history.jsonl" >"$(history_file)"
	exits 1 dshboard redo
	is "$(dshboard undo)" 'undid the change to rule R-7 (by you)'
	is "$(dshboard undo) / $(field 2 notes)" 'undid rm T-2 (by a model) / Keep these notes'
	is "$(dshboard undo) / $(field 1 priority)" 'undid edit T-1 (by you) / P2'
	for _ in 1 2 3; do dshboard undo; done
	exits 1 dshboard undo
	is "$(titles)" ''
	for _ in 1 2 3 4 5 6; do dshboard redo; done
	is "$(titles) $(field 1 priority)" 'One Three P0'
	has "$(dshboard rules)" 'Be brief'
}

run_tests "$@"
