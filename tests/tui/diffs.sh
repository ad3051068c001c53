#!/bin/sh
# Reading a result's diff, and dropping hunks from it.
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-.}/tests/tui/lib.sh"

# changed COMMAND [CHECK]: a result waits, which COMMAND made from two files of numbered lines.
changed() {
	project
	seq -f 'this is line %g' 30 >a.txt
	seq -f 'that is row %g' 30 >b.txt
	git add .
	git commit -qm Lines
	jq -n --arg run "$1" --arg check "${2:-true}" '{tasks: [{id: "a", title: "Change", $run,
		verify: [$check], readOnly: false, writeScopes: ["*.txt"]}]}' | approved
	no_model
	exits 4 dshboard run
}

open_diff() {
	open_term "${1:-80}" "${2:-24}" "${3:-dshboard}"
	shows 'Press i to'
	keys i
	shows 'a accept'
	keys ']'
}

test_words_hunks_and_long_lines_without_colour() {
	changed "sed -i 's/line 2\$/word 2/; s/line 29/& $(seq -s ' ' 30)/' a.txt; mv b.txt c.txt"
	open_diff 80 24 'NO_COLOR=1 dshboard'
	shows '▌a.txt'
	is "$(screen | sed -n '3,7p; 11p; 16,21p' | sed 's/ *│$//')" "$(cat <<'END'
▌a.txt +2 -2 ──────────────────────────────────────────────────────────────────
 ··· hunk 1 of 2 ······························································
   1  this is line 1
   2 -this is line 2
   2 +this is word 2
 ··· hunk 2 of 2 this is line 25 ··············································
  29 +this is line 29 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22
     ›23 24 25 26 27 28 29 30
  30  this is line 30

 c.txt ────────────────────────────────────────────────────────────────────────
     rename from b.txt
END
	)"
	has "$(term capture-pane -ep | grep word)" "$(printf '7mword\033')"
	keys G l
	resize 12 7
	keys k k h
	resize 150 7
	keys k f
	resize 80 24
	shows '1 read'
}

test_a_tab_in_place_of_spaces_is_shown() {
	project
	printf '    spaces\n\tkept one\n' >a.txt
	git commit -qam Indent
	approved <<-'EOF'
		tasks: [{ id: a, run: 'sed -i "s/^    /\t/; s/one/two/" a.txt', writeScopes: [a.txt] }]
	EOF
	no_model
	exits 4 dshboard run
	open_diff
	shows '+^I  spaces'
	shows '+    kept two'
}

test_what_has_no_shape_is_shown_and_scrolling_ends_with_the_longest_line() {
	changed "printf '\357\273\277b\ncaf\351\nad\342\200\213min\n%048dEND\n' 0 >a.txt"
	open_diff 80 50
	shows '+\ufeffb'
	shows '+caf\xe9'
	shows '+ad\u200bmin'
	keys l l l l l h
	shows "+$(printf %024d 0)END"
}

test_a_renamed_file_is_dropped_whole_by_key() {
	changed 'mv a.txt aa.txt; echo more >>b.txt'
	open_diff
	shows 'aa.txt · 1 of 2'
	keys D
	shows 'Drop aa.txt'
	keys y
	shows 'b.txt · 1 of 1'
	is "$(dshboard result T-1 --json | jq -c '[.files[].path]')" '["b.txt"]'
}

test_a_tick_lasts_as_long_as_its_change() {
	changed "sed -i 's/ 2\$/ two/; s/ 29/ last/' a.txt b.txt"
	open_diff 160 30
	keys f
	shows 'b.txt · 2 of 2 · 1 read'
	keys f
	shows 'you have read every file'
	keys q
	quit_board
	dshboard drop T-1 a.txt --hunk 1 >/dev/null
	open_diff
	shows '▌a.txt +1 -1'
	shows '✓ b.txt +2 -2'
	keys ']' f
	hides '✓ b.txt'
}

test_a_hunk_is_dropped_and_taken_back_by_key() {
	changed "sed -i 's/ 2\$/ two/; s/ 29/ last/' a.txt"
	open_diff
	keys X
	shows 'move into a hunk first'
	keys '}' j X
	shows 'dropped the hunk; u brings it back'
	shows 'hunk 1 of 1'
	hides 'line two'
	keys u
	shows 'line two'
	shows 'a accept'
	keys '}' X
	shows 'hunk 1 of 1'
	shows 'a accept'
	keys a
	shows 'T-1: accepted'
	is "$(git show --format= | grep '^+this')" '+this is line two'
}

test_a_drop_is_checked_again_and_can_be_undone() {
	changed "sed -i 's/ 2\$/ two/; s/ 29/ last/' a.txt; echo new >c.txt" 'grep -q last a.txt'
	whole=$(dshboard diff T-1)
	exits 2 dshboard drop T-1 a.txt --hunk 0
	exits 2 dshboard drop T-1 a.txt c.txt --hunk 1
	exits 1 dshboard drop T-1 a.txt --hunk 3
	dshboard drop T-1 a.txt --hunk 2 >/dev/null
	dshboard drop T-1 c.txt >/dev/null
	has "$(dshboard accept T-1 2>&1)" 'grep -q last a.txt'
	in_state a review

	has "$(dshboard undo)" 'undid drop c.txt from T-1'
	has "$(dshboard undo)" 'undid drop hunk 2 of a.txt from T-1'
	is "$(dshboard diff T-1)" "$whole"
	dshboard redo >/dev/null
	is "$(dshboard diff T-1 | grep -c '^@@')" 2

	# An undo never overwrites a later edit.
	echo mine >"$(dshboard open T-1)/c.txt"
	dshboard open T-1 --done >/dev/null
	has "$(dshboard undo 2>&1)" 'has changed'
	has "$(dshboard diff T-1)" '+mine'
}

test_the_pager_is_the_one_that_git_would_use() {
	changed "printf 'a\\033]0;title\\007b\\n' >c.txt"
	git config core.pager 'no-such-pager'
	open_diff 80 24 'env -u GIT_PAGER -u NO_COLOR PAGER=false dshboard'
	keys '|'
	shows "no-such-pager"
	git config pager.diff "cat >'$T/paged'; echo paged it; read -r _ </dev/tty"
	keys '|'
	shows 'paged it'
	keys Enter Enter
	shows 'a accept'
	has "$(cat "$T/paged")" '+++ b/c.txt'
	has "$(cat "$T/paged")" "$(printf '\033[32m+a\\u001b]0;title\\u0007b\033[m')"
}

test_a_plan_is_drawn_before_the_checkout_is_read_and_then_follows_it() {
	project
	approved <<-'EOF'
		tasks:
		- { id: a, run: "echo four >>a.txt", writeScopes: [a.txt] }
		- { id: b, run: "echo sea >c.txt", writeScopes: [c.txt] }
	EOF
	no_model
	exits 4 dshboard run
	echo sea >c.txt
	hold "$(state_folder)/git"
	open_term 160 40 dshboard
	shows 'Press i to review P-1'
	keys i
	shows 'Not yet compared with your checkout'
	shows '+sea'
	keys a
	shows 'it has not yet been compared'
	let_go
	hides 'Not yet compared'
	hides 'it has not yet been compared'
	hides '+sea'
	shows '+four'
	is "$(of a .state)" review
}

run_tests "$@"
