#!/bin/sh
# What grows with use: a long run in one process, and a workspace with a year of finished plans.
# shellcheck source=tests/tui/lib.sh
. "$DSH_SOURCE/tests/tui/lib.sh"
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"

export TERM=xterm-256color
project 2>/dev/null
seq 10 | sed 's/.*/- { id: &, run: "true" }/; 1i tasks:' >"$T/plan"
dshboard add Current >/dev/null

drained() {
	[ -z "$(ls "$(state_folder)/plans/open")" ]
}

# run_ten: has the open board run ten plans, and leaves their ids in $ids.
run_ten() {
	ids=
	for _ in 1 2 3 4 5 6 7 8 9 10; do
		id=$(dshboard plan --file "$T/plan") ids="$ids $id"
		dshboard approve "$id" >/dev/null 2>&1
	done
	eventually drained
}

holdings() {
	row "$1" "$(awk '/VmRSS/ { printf "%.1f", $2 / 1024 }' "/proc/$board/status")" \
		"$(find "/proc/$board/fd" -mindepth 1 | wc -l)"
}

start_up() {
	ptywatch Current -- dshboard >"$T/figures"
	# shellcheck disable=SC2046
	row "$1" "$(($(wc -c <.dsh/tasks.json) / 1000))" $(sed -n 's/^\(frame\|memory\) //p' "$T/figures") \
		$(stopwatch 15 dshboard inbox :: dshboard show 1) >>"$T/starts"
}

start_up 'a new workspace'
open_term 80 24 'exec dshboard'
shows 'To Do'
board=$(board_process "$(term display -p '#{pane_pid}')")

# Finished plans are taken off the board and put back at the end, to tell their cost from a leak.
row 'tasks run by one board' 'memory, MB' descriptors
for tasks in $(seq 100 100 10000); do
	run_ten
	cat .dsh/tasks.json >>"$T/boards"
	# shellcheck disable=SC2086
	dshboard rm $ids >/dev/null
	case $tasks in 100 | 1000 | 5000 | 10000) holdings "$tasks" ;; esac
done
cp .dsh/tasks.json "$T/cleared"
jq -s '.[-1] + {tasks: (.[0].tasks[:1] + map(.tasks[1:][])), plans: map(.plans[])}' \
	"$T/boards" >"$T/year"
mv "$T/year" .dsh/tasks.json
run_ten
holdings 'with their cards back'
term kill-server

start_up '1,000 plans, cards kept'
mv "$T/cleared" .dsh/tasks.json
start_up '1,000 plans, removed'
echo
row 'start-up' 'file, KB' 'frame, ms' 'memory, MB' 'inbox, ms' 'show, ms'
cat "$T/starts"
