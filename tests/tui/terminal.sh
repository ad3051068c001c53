#!/bin/sh
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-.}/tests/tui/lib.sh"

# The board's process id is then in $T/pid, and the terminal's modes in $T/before and $T/after.
open_watched() {
	open_board 80 24 "ulimit -c 0; stty -g >$T/before; sh -c 'echo \$\$ >$T/pid; exec dshboard';
		s=\$?; stty -g >$T/after; (exit \$s)"
}

modes() {
	term display -p '#{alternate_on}#{mouse_any_flag}#{cursor_flag}'
}

restored() {
	is "$(modes)" 001
	is "$(cat "$T/after")" "$(cat "$T/before")"
}

# shellcheck disable=SC2154
test_no_terminal() {
	exits 2 dshboard
	has "$said" 'needs a terminal'
}

test_unknown_terminal() {
	open_term 100 24 'TERM=nonsense dshboard; TERM=dumb dshboard'
	shows "terminal of type 'nonsense'"
	shows "terminal of type 'dumb'"
	shows '[exit 1]'
}

test_quitting_restores_the_terminal() {
	open_watched
	is "$(modes)" 110
	quit_board
	restored
}

test_termination_restores_the_terminal() {
	open_watched
	kill -TERM "$(cat "$T/pid")"
	shows '[exit 143]'
	restored
}

test_a_crash_restores_the_terminal() {
	open_watched
	kill -ABRT "$(cat "$T/pid")"
	shows '[exit 134]'
	restored
}

test_suspend_and_resume() {
	seed
	no_model
	open_term 80 24 'sh -i'
	keys dshboard Enter
	shows ' help'
	keys C-z
	shows Stopped
	is "$(modes)" 001
	keys fg Enter
	shows 'Map auth code'
	keys 4
	column 'done' 'T-5 T-1'
	is "$(modes)" 110
}

test_tiny_terminal_recovers() {
	seed
	no_model
	open_term 20 5 dshboard
	shows 'too small'
	keys j Enter Enter x Down
	term resize-window -x 80 -y 24
	shows '날짜x'
	keys Enter q
	quit_board
}

test_every_enter_submits() {
	open_board
	type_text "$(printf 'Ncr\rNlf\nNkeypad\033OM')"
	column todo 'T-1 T-2 T-3'
	quit_board
}

test_titles_stay_text() {
	seed
	write_board '.tasks[0].title = "a\u001b]0;owned\u0007b\u001b[2Jc\u202ed\ne"'
	open_board
	shows 'T-1 P1 abcd e'
	lacks "$(term display -p '#{pane_title}')" owned
}

test_no_colour_and_no_mouse() {
	seed
	echo 'mouse: false' | configure
	open_board 80 24 'NO_COLOR=1 dshboard'
	is "$(term capture-pane -ep | grep -c '[[;]3[0-8][;m]')" 0
	shows '┃T-1'
	is "$(modes)" 100
}

run_tests "$@"
