#!/bin/sh
# Usage: [KILLS=1000] [SEED=N] soak.sh
# Kills commands at random moments while they save, plan, run, land and undo, and checks after each
# that the board opens and that nothing which was acknowledged is lost.
# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"

# risk MS ARGS...: whether dshboard succeeded before it was killed, within MS.
risk() {
	read -r share <&3
	delay=$(awk -v share="$share" -v ms="$1" 'BEGIN { printf "%.4f", 0.0005 + share * ms / 1000 }')
	shift
	status=0
	timeout --foreground -s KILL "$delay" dshboard "$@" >"$T/out" 2>"$T/err" || status=$?
	[ "$status" != 137 ] || kills=$((kills + 1))
	case $status in 0 | 4 | 124 | 137) ;; *) grep -q 'is passed' "$T/err" || die "$* gave $status: $(cat "$T/err")" ;; esac
	[ "$status" = 0 ]
}

# A child that was being spawned holds the dead scheduler's lock until it reaches exec.
is_still() {
	! in_state w running "$1"
}

one_round() {
	! risk 10 add "Card $round" || echo "Card $round" >>"$T/added"
	id=$(echo "tasks: [{ id: w, prompt: x, readOnly: false, writeScopes: ['*'] }, { id: t, run: ls, dependsOn: w }]" | dshboard plan --file -)
	task=$(of w .id "$id")
	until risk 15 approve "$id"; do :; done
	lacks "$(plan_status "$id")" plan-only
	for patience in 30 60 120 240 60000; do
		in_state w review "$id" || risk $patience run "$id" || :
		eventually is_still "$id"
	done
	for patience in 30 60 120 60000 60000; do
		in_state w passed "$id" || risk $patience accept "$task" || :
	done
	dshboard run --quiet "$id" || die "$id did not complete: $(dshboard status "$id")"
	is "$(of w .attempts "$id") $(git status --short)" '1 ?? .dsh/'
	[ "$(wc -l <a.txt)" -le $((lines + 1)) ] || die "a command of $task ran twice"
	[ "$(wc -l <a.txt)" -ge "$lines" ] || die "$task lost earlier work"
	lines=$(wc -l <a.txt)
	dshboard list | cut -f4 >"$T/titles"
	is "$(grep -vxFf "$T/titles" "$T/added" || :)" ''
}

test_random_kills() {
	project
	model <<-'EOF'
		rules:
		- { turn: 0, calls: [{ name: run_command, arguments: { command: 'echo more >>a.txt; cp a.txt src/b.txt; cp a.txt c.txt' } }] }
		- { report: { status: done, summary: ok } }
	EOF
	awk -v seed="${SEED:-1}" 'BEGIN { srand(seed); for (i = 0; i < 100000; i++) print rand() }' >"$T/random"
	exec 3<"$T/random"
	: >"$T/added"
	kills=0 round=0 lines=3
	while [ "$kills" -lt "${KILLS:-1000}" ]; do
		round=$((round + 1))
		one_round
	done
	echo "$kills kills in $round plans"
}

run_tests
