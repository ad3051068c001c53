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

# Bits 0, 1 and 14 of the mask stand for SIGHUP, SIGINT and SIGTERM.
test_only_the_main_thread_takes_signals() {
	open_watched
	keys N first Enter
	column todo T-1
	board=$(board_process "$(cat "$T/pid")")
	others=$(grep -s ^SigBlk "/proc/$board/task"/*/status | grep -v "/task/$board/" | cut -f2)
	[ -n "$others" ] || die 'the board has only one thread'
	for mask in $others; do
		is $((0x${mask#????????} & 0x4003)) $((0x4003))
	done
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
	column 'done' 'T-1 T-5'
	is "$(modes)" 110
}

test_tiny_terminal_recovers() {
	seed
	no_model
	open_term 20 5 dshboard
	shows 'too small'
	keys j Enter Enter x Down
	resize 80 24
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
	shows '▸T-1'
	is "$(modes)" 100
}

# Keys, clicks and drags at random, but for those that quit, stop or run a command.
random_input() {
	awk -v seed="$1" -v more="$2" 'BEGIN {
		srand(seed)
		n = split("\r \r \r \t \033[Z \033[A \033[B \033[B \033[C \033[D \033\033 \033\033 \023 " \
			"\025 \031 \037 \177 \033[5~ \033[6~ N N / ? ! 1 2 3 4 H J K L m * + - t @ D u u X " \
			"o O z c A G g n 修 T-1 \033[200~a\nb\033[201~" more, keys, "[ ]")
		split("0 0 32 64 65", buttons, " ")
		for (i = 0; i < 500; i++)
			if (rand() < 0.8)
				printf "%s", keys[1 + int(rand() * n)]
			else
				printf "\033[<%d;%d;%d%s", buttons[1 + int(rand() * 5)], 1 + rand() * 80,
					1 + rand() * 11, rand() < 0.6 ? "M" : "m"
		printf "\033\033\033\033\033\033\033\033:\025add the end\r"
	}'
}

random_use() {
	open_board "$1" "$2" 'EDITOR=true SHELL=true dshboard'
	random_input "${DSH_SEED:-1}" "${3:-}" | term load-buffer - \; paste-buffer -r
	eventually has_the_end
	eventually has_quit
	is "$(dshboard list 2>&1 >/dev/null)" ''
}

# A late reply may have opened a view, and workers or slow work may be running.
has_quit() {
	case $(screen) in
	*'Workers are running'*) keys s ;;
	*'Cancel what is running'*) keys y ;;
	*) keys q ;;
	esac
	on_screen '[exit 0]'
}

has_the_end() {
	dshboard list | grep -q 'the end'
}

test_random_use_of_a_small_screen() {
	seed
	random_use 40 12
}

test_random_use_of_a_wide_screen() {
	seed
	random_use 100 20
}

test_random_use_of_plans() {
	project
	approved <<-'EOF'
	{ summary: Change, tasks: [{ id: a, title: Change, run: echo 1 >a.txt, readOnly: false, writeScopes: [a.txt] }] }
	EOF
	exits 4 dshboard run
	plan <<-'EOF'
	{ summary: Two, tasks: [{ id: a, title: One, run: seq 99 }, { id: b, title: Two, run: 'false', dependsOn: [a] }] }
	EOF
	random_use 150 14 ' i i i I w a a r x d s y W R A ] ] [ } c z p e h l j j'
}

run_tests "$@"
