#!/bin/sh
# What grows with use: a long run in one process, and a board with a year of finished plans.
# shellcheck source=tests/engine/lib.sh
. "$DSH_SOURCE/tests/engine/lib.sh"
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"

project 2>/dev/null
seq 10 | sed 's/.*/- { id: &, run: "true" }/; 1i tasks:' >"$T/plan"
open_term 80 24 "exec dshboard"
shows 'To Do'
board=$(term display -p '#{pane_pid}')

drained() {
	[ -z "$(ls "$(state_folder)/plans/open")" ]
}

row 'plans run by one board' tasks 'memory, MB' descriptors 'inbox, ms' 'list, ms'
for plans in $(seq 1000); do
	dshboard approve "$(dshboard plan --file "$T/plan")" >/dev/null 2>&1
	[ $((plans % 10)) != 0 ] || eventually drained
	case $plans in 10 | 100 | 500 | 1000) ;; *) continue ;; esac
	# shellcheck disable=SC2046
	row "$plans" $((plans * 10)) "$(awk '/VmRSS/ { printf "%.1f", $2 / 1024 }' "/proc/$board/status")" \
		"$(find "/proc/$board/fd" -mindepth 1 | wc -l)" $(stopwatch 7 dshboard inbox :: dshboard list --status todo)
done
