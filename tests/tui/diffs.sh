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
	exits 4 dshboard run
}

open_diff() {
	open_board "$@"
	shows 'Press i to'
	keys i
	shows 'a accept'
	shows '| pager'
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

run_tests "$@"
