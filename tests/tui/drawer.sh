#!/bin/sh
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-.}/tests/tui/lib.sh"

editor() {
	printf '#!/bin/sh\n%s\n' "$1" >"$T/editor"
	chmod +x "$T/editor"
	export EDITOR="$T/editor --wait"
}

test_every_field() {
	seed
	open_board
	keys j Enter Enter Left Left BSpace BSpace C-a
	type_text '新 '
	keys Tab Right Down Left Down Enter kim Tab Enter 'a b, c' Tab Tab Tab Tab Enter 3 Tab Enter one Enter two C-s
	saved 2 notes "$(printf 'one\ntwo')"
	is "$(for name in title status priority assignee tags dependsOn; do field 2 $name; done | xargs)" \
		'新 修复登录날짜 in_progress P3 kim a,b,c T-3'
	keys Escape
	hides '┏ T-2'
	quit_board
}

test_a_cycle_is_refused_with_its_path() {
	seed
	open_board
	keys l Enter BTab BTab Enter t-1 Enter
	shows 'T-4 -> T-1 -> T-4'
	is "$(field 4 dependsOn)" ''
}

test_stale_edits_merge_or_stop() {
	seed
	open_board
	keys Enter Enter C-u Mine
	shows 'Title       Mine'
	dshboard edit 1 --assignee kim >/dev/null
	shows kim
	keys Enter
	saved 1 title Mine
	is "$(field 1 assignee)" kim

	keys Enter ' again'
	shows 'Mine again'
	dshboard edit 1 --title Theirs >/dev/null
	keys Enter
	shows 'draft: Mine again'
	shows 'theirs: Theirs'
	is "$(field 1 title)" Theirs
	keys C-s
	saved 1 title 'Mine again'
	hides 'draft:'
	keys q
	quit_board
}

test_a_conflict_found_only_on_saving_keeps_the_draft() {
	seed
	open_board
	lock_board
	keys Enter Enter C-u Mine Enter
	shows 'T-1 P1 Mine'
	write_board '.tasks[0].title = "Theirs"'
	unlock_board
	shows 'draft: Mine'
	shows 'theirs: Theirs'
	keys X Down Down Down Enter C-y Enter
	saved 1 assignee Mine
	is "$(field 1 title)" Theirs
}

test_a_task_removed_meanwhile_takes_no_other_with_it() {
	seed
	open_board
	keys Enter Enter C-u Orphan
	shows Orphan
	dshboard rm 1 >/dev/null
	hides 'T-1 P1'
	keys Enter
	shows 'there is no task T-1'
	keys Escape
	shows 'T-1 is gone'
	keys N C-y Enter
	shows 'added T-6'
	is "$(field 6 title) $(field 2 title)" 'Orphan 修复登录🚀⚠️날짜'
	quit_board
}

test_drafts_outlast_the_terminal() {
	seed
	open_board 80 24 "sh -c 'echo \$\$ >$T/pid; exec dshboard'"
	keys N 'Half a thought' Escape
	shows 'your text is kept'
	keys j Enter BTab Enter '**Unsaved** notes'
	shows '**Unsaved** notes'
	server=$(term display -p '#{pid}')
	term kill-server
	eventually has_ended "$server"
	eventually has_ended "$(cat "$T/pid")"
	open_term 80 24 dshboard
	shows ' help'
	keys j Enter
	shows 'Draft, not saved:'
	shows 'Unsaved notes'
	keys BTab C-s q N Enter
	shows 'added T-6'
	is "$(field 2 notes), $(field 6 title)" '**Unsaved** notes, Half a thought'
	quit_board
}

test_long_notes_scroll_and_edit() {
	seed
	seq 50000 | sed 's/.*/- line &./' | dshboard edit 1 --notes - >/dev/null
	open_board
	keys Enter BTab
	shows 'line 1.'
	keys NPage
	shows 'line 15.'
	hides 'line 1.'
	keys Enter
	shows 'line 50000.'
	keys PPage Up C-a C-k changed
	shows 'line 49993.'
	keys C-s q
	quit_board
	is "$(field 1 notes | grep -n changed)" 49990:changed
}

test_paste_is_text_and_never_keys() {
	seed
	open_board
	paste_text 'D\nq\n'
	shows 'the paste is ignored'
	keys N
	paste_text 'two\nlines\033[31m'
	shows 'New task: two lines'
	keys Enter Enter BTab Enter
	paste_text 'a\n\tb 修\n'
	keys last C-s
	shows 'b 修'
	saved 6 notes "$(printf 'a\n\tb 修\nlast')"
	is "$(dshboard list --json | jq length)" 6
}

# shellcheck disable=SC2016
test_editor_gets_the_terminal_as_it_was() {
	seed
	editor 'stty -g >"$HOME/in-editor"; echo editing; read -r line; echo "$line" >>"$2"'
	open_board 80 24 "stty -g >$HOME/before; dshboard"
	keys e
	shows editing
	is "$(term display -p '#{alternate_on}#{mouse_any_flag}#{cursor_flag}')" 001
	dshboard edit 1 --assignee kim >/dev/null
	keys 'typed there' Enter
	shows 'typed there'
	shows 'Assignee    kim'
	is "$(cat "$HOME/in-editor")" "$(cat "$HOME/before")"
	is "$(term display -p '#{alternate_on}#{mouse_any_flag}')" 11
	saved 1 notes "$(printf '# Plan\n- [x] count **calls**\n- [ ] 拒绝 them\ntyped there')"

	editor 'echo spoilt >"$2"; exit 1'
	keys e
	shows 'failed,'
	has "$(field 1 notes)" 'typed there'

	editor 'dshboard edit 1 --notes theirs; echo mine >"$2"'
	keys e
	shows 'Draft, not saved:'
	is "$(field 1 notes)" theirs
	keys q
	quit_board
}

run_tests "$@"
