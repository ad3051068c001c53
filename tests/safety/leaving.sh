#!/bin/sh
# Quitting with work kept going, or losing the terminal, interrupts nothing.
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-.}/tests/tui/lib.sh"

# A request and a command are under way until both of their gates are opened.
working() {
	project
	model <<-'EOF'
		rules: [{ text: Half said., gate: go, report: { status: done, summary: Finished } }]
	EOF
	mkdir "$T/gate"
	echo "sandboxRead: [$T/gate]" | configure
	approved <<-EOF
		tasks:
		- { id: ask, prompt: Look }
		- { id: run, run: 'seq -s, 3; until [ -e $T/gate/open ]; do sleep 0.05; done' }
		- { id: after, run: 'true', dependsOn: [ask, run] }
	EOF
}

# The board is then $board, and the process that the shell knows is $started.
is_at_work() {
	shows ' help'
	started=$(cat "$T/pid")
	board=$(board_process "$started")
	echo "$board" >>"$T/pids"
	eventually logged T-1 'Half said.'
	eventually logged T-2 1,2,3
}

# open_working [REST]: the board, with REST after it on the command line.
open_working() {
	working
	open_term 120 24 "sh -c 'echo \$\$ >$T/pid; exec dshboard' ${1:-}"
	is_at_work
}

keep_going() {
	keys q
	shows 'Workers are running'
	keys k
}

goes_on_undisturbed() {
	eventually has_ended "$started"
	is "$(of ask .state) $(of run .state)" 'running running'
	release go
	: >"$T/gate/open"
	eventually has_ended "$board"
	is "$(plan_status) $(requests length) $(of ask .attempts) $(of run .attempts)" 'completed 1 1 1'
	is "$(dshboard log T-2 | grep -c 1,2,3)" 1
	is "$(dshboard list --status 'done' | wc -l)" 3
	is "$(cat "$(state_folder)/detached.log")" ''
}

test_keeping_work_going_frees_the_terminal() {
	open_working "7>$T/inherited"
	keep_going
	shows '[exit 0]'
	is "$(find "/proc/$board/fd" -lname '/dev/pts/*' -o -lname '*/inherited' 2>/dev/null)" ''
	# After the state and the parent come its group, its session and its terminal.
	is "$(sed 's/.*) //' "/proc/$board/stat" | cut -d' ' -f3-5)" "$board $board 0"
	keys dshboard Enter
	shows ' help'
	go_to Streams
	shows 'Half said.'
	shows 1,2,3
	term kill-server
	goes_on_undisturbed
}

test_losing_the_terminal() {
	open_working
	term kill-server
	goes_on_undisturbed
}

test_losing_the_terminal_as_its_session_leader() {
	working
	open_term 120 24 "echo \$\$ >$T/pid; exec dshboard"
	is_at_work
	term kill-server
	goes_on_undisturbed
}

test_a_hang_up_signal() {
	open_working
	kill -HUP "$started"
	shows '[exit 129]'
	kill -HUP "$board"
	goes_on_undisturbed
}

test_losing_the_terminal_while_suspended() {
	working
	open_term 120 24 'sh -i'
	keys "sh -c 'echo \$\$ >$T/pid; exec dshboard'" Enter
	is_at_work
	keys C-z
	shows Stopped
	term kill-server
	goes_on_undisturbed
}

test_losing_the_terminal_while_suspended_in_bash() {
	command -v bash >/dev/null || return 0
	working
	open_term 120 24 'exec bash --norc -i'
	keys "sh -c 'echo \$\$ >$T/pid; exec dshboard'" Enter
	is_at_work
	keys C-z
	shows Stopped
	term kill-server
	goes_on_undisturbed
}

test_losing_the_terminal_in_the_editor() {
	export EDITOR='echo Editing; read -r _; false'
	open_working
	keys e
	shows Editing
	term kill-server
	goes_on_undisturbed
}

test_an_acceptance_outlasts_the_terminal_and_releases_the_next_task() {
	project
	mkdir "$T/gate"
	echo "sandboxRead: [$T/gate]" | configure
	approved <<-EOF
		tasks:
		- id: write
		  run: echo new >>a.txt
		  readOnly: false
		  writeScopes: [a.txt]
		  verify: until [ -e $T/gate/open ]; do sleep 0.05; done
		- { id: after, run: grep new a.txt, dependsOn: write }
	EOF
	: >"$T/gate/open"
	exits 4 dshboard run
	rm "$T/gate/open"
	# A checkout that has changed since is checked again.
	echo changed >src/b.txt
	git commit -qam Changed
	open_board 120 24 "sh -c 'echo \$\$ >$T/pid; exec dshboard'"
	board=$(board_process "$(cat "$T/pid")")
	echo "$board" >>"$T/pids"
	keys ':accept T-1' Enter
	shows 'accept 0:0'
	term kill-server
	eventually has_lost_its_terminal
	: >"$T/gate/open"
	eventually has_ended "$board"
	is "$(plan_status) $(tail -n 1 a.txt)" 'completed new'
}

has_lost_its_terminal() {
	[ "$(sed 's/.*) //' "/proc/$board/stat" | cut -d' ' -f5)" = 0 ]
}

test_stopping_work_that_was_left() {
	open_working
	keep_going
	shows '[exit 0]'
	dshboard stop P-1
	eventually has_ended "$board"
	is "$(of ask .state) $(of run .state)" 'stopped stopped'
}

was_interrupted() {
	eventually has_ended "$board"
	is "$(of ask .state) $(of run .state)" 'queued queued'
}

test_terminating_work_that_was_left() {
	open_working
	keep_going
	shows '[exit 0]'
	kill "$board"
	was_interrupted
}

test_quitting_without_the_work() {
	open_working
	keys q
	shows 'Workers are running'
	keys s
	shows '[exit 0]'
	was_interrupted
}

test_killing_the_process_that_the_shell_knows() {
	open_working
	kill -KILL "$started"
	was_interrupted
}

test_the_work_of_run_ends_with_it() {
	working
	background dshboard run
	board=$!
	eventually logged T-1 'Half said.'
	eventually logged T-2 1,2,3
	kill -HUP "$board"
	was_interrupted
}

run_tests "$@"
