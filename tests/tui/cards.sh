#!/bin/sh
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-.}/tests/tui/lib.sh"

test_add_move_delete_and_undo() {
	open_board
	shows 'No tasks yet. Press N to add one.'
	shows 'dshboard demo'
	keys N 'Fix login #api @sam p:P1' Enter
	shows 'T-1 P1 Fix login'
	saved 1 tags api
	is "$(field 1 assignee) $(field 1 title)" 'sam Fix login'
	keys 2
	column in_progress T-1
	keys S-Right - t 'web -api' Enter @ kim Enter
	saved 1 assignee kim
	is "$(field 1 status) $(field 1 priority) $(field 1 tags)" 'blocked P2 web'
	keys D
	shows 'deleted T-1; u undoes it'
	keys u
	shows 'T-1 Fix login'
	quit_board
}

test_reorder_and_marks() {
	seed
	open_board
	keys J J
	column todo 'T-2 T-3 T-1'
	keys S-Up
	column todo 'T-2 T-1 T-3'
	keys Space j Space
	shows '2 marked'
	keys 3
	column blocked 'T-1 T-3'
	keys u
	column todo 'T-2 T-1 T-3'
	keys Escape
	hides marked
	quit_board
}

test_mouse() {
	seed
	open_board
	mouse 0 5 3
	mouse 32 30 3
	shows 'drop T-1 before T-4'
	mouse 0 30 3 m
	column in_progress 'T-1 T-4'
	mouse 0 5 3
	mouse 32 5 5
	shows 'drop T-2 after T-3'
	mouse 0 5 5 m
	column todo 'T-3 T-2'
	mouse 0 5 3
	mouse 0 50 15 m
	column blocked T-3
	click 65 3
	click 65 3
	shows '┏ T-5'
	keys Escape
	hides '┏ T-5'
	click 3 24
	shows 'New task in Done:'
	keys Escape
	shows ' help'
	quit_board
}

test_scrolling() {
	mkdir .dsh
	jq -n '{tasks: [range(1; 301) | {id: "T-\(.)", title: "n\(.).", order: .}]}' >.dsh/tasks.json
	open_board
	keys G
	shows '▸T-300 n300.'
	mouse 64 5 5
	hides 'n300.'
	keys k
	shows '▸T-299 n299.'
	# In one read, so the page is turned before the list was ever drawn.
	keys Tab g NPage
	shows '▸ T-21 '
	quit_board
}

test_search_as_you_type() {
	seed
	open_board
	keys /
	type_text éCR
	hides 'T-1'
	shows 'Écrire'
	keys C-u '#a'
	shows 'T-5'
	shows 'T-1'
	keys ' p:P1' Enter
	shows '/#a p:P1  1 of 5'
	keys / ' zzz' Enter
	shows "No task matches"
	keys Escape
	shows 'T-5'
	quit_board
}

test_list_sorts() {
	seed
	open_board
	keys Tab o o g
	shows '▸ T-2 '
	keys O g
	shows '▸ T-5 '
	keys j D
	shows '▸ T-3 '
	quit_board
}

test_cursor_stays_on_its_task() {
	seed
	open_board
	keys j
	shows '▸T-2'
	dshboard edit 2 --status blocked --title 'Moved away' >/dev/null
	shows '▸T-2 P0 Moved away'
	dshboard add 'From outside' >/dev/null
	shows 'From outside'
	keys 4
	column 'done' 'T-2 T-5'
	quit_board
}

test_changes_show_before_they_are_saved_and_quitting_waits() {
	seed
	open_board
	lock_board
	keys 3 N Later Enter
	shows 'T-6 Later'
	shows 'Blocked 1'
	shows 'saving 0:0'
	keys q
	shows 'waiting to save'
	is "$(field 1 status)" todo
	unlock_board
	shows '[exit 0]'
	is "$(field 1 status) $(field 6 title)" 'blocked Later'
}

test_a_new_card_is_not_confused_with_one_that_took_its_id() {
	seed
	open_board
	lock_board
	keys N Mine Enter L L L
	shows 'Done 2'
	write_board '.tasks += [{id: "T-6", title: "Theirs"}]'
	unlock_board
	shows '▸T-7 Mine'
	saved 7 status 'done'
	is "$(field 6 status)" todo
	quit_board
}

test_damaged_file_is_read_only_until_mended() {
	seed
	cp .dsh/tasks.json "$T/good"
	open_board
	lock_board
	keys N 'Typed with care' Enter
	shows 'T-6 Typed'
	echo '{"tasks": [oops' >.dsh/tasks.json
	unlock_board
	shows 'Read-only:'
	shows damaged
	hides 'T-6'
	shows 'Map auth code'
	keys 2
	shows 'the board is read-only'
	is "$(cat .dsh/tasks.json)" '{"tasks": [oops'
	cp "$T/good" .dsh/tasks.json
	hides 'Read-only:'
	keys N Enter
	shows 'added T-6'
	is "$(field 6 title)" 'Typed with care'
	quit_board
}

test_command_prompt() {
	seed
	open_board
	keys : blocked Enter
	column blocked T-1
	keys : 'edit --title "Issue #4" --tag #x' Enter
	saved 2 tags x
	is "$(field 2 title)" 'Issue #4'
	shows 'P0 Issue #4'
	keys : 'list --status todo' Enter
	shows 'T-3    todo        P2 Écrire la doc'
	keys / TODO Enter n
	shows '▸T-3'
	keys q : 'mark-a' Tab Enter
	shows '5 marked'
	keys : serch Enter
	shows "did you mean 'search'?"
	keys C-u q Enter
	shows '[exit 0]'
}

test_keys_and_colours_are_configurable() {
	seed
	write_board '.tasks[2].status = "someday"'
	configure <<-'END'
		keys:
		  new: [ctrl-n, D]
		  serch: s
		  undo: Hyper
		colors:
		  tag: bold 208
		  focsu: red
	END
	open_board 120 24
	shows 'C-n new'
	shows '! 4 notices'
	keys j
	shows '▸T-2'
	has "$(term capture-pane -ep)" '38;5;208m#api'
	keys !
	shows "line 3: keys: unknown action 'serch'; did you mean 'search'?"
	shows "line 4: keys: unknown key 'Hyper'"
	shows "line 7: colors: unknown role 'focsu'; did you mean 'focus'?"
	shows 'T-3 has the unknown value "someday"'
	keys q '?' / 'add a' Enter
	shows 'C-n D'
	hides 'Select the card'
	keys q D
	shows 'New task:'
	keys Enter
	quit_board
}

test_reload_takes_up_the_configuration() {
	seed
	open_board
	keys 4
	saved 1 status 'done'
	echo 'keys: {new: C-n}' | configure
	shows 'C-n new'
	keys C-r
	shows 'opened the workspace afresh'
	keys u
	saved 1 status todo
	echo 'oops: [' | configure
	shows 'last good'
	shows 'C-n new'
	quit_board
}

run_tests "$@"
