#!/bin/sh
# Requests that a sync of 1,000 bound tasks makes, as a loopback server counts them.
# Fails above 2 with nothing changed, and above 2 + 3k with k changes.
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"
. "$DSH_SOURCE/tests/sync/forge.sh"

# measure WHAT K
measure() {
	server . >/dev/null
	start=$(date +%s%N)
	exits 0 dshboard sync
	ms=$((($(date +%s%N) - start) / 1000000))
	requests=$(server '.requests | length')
	row "$1" "$name" "$requests" $((2 + 3 * $2)) "$ms"
	[ "$requests" -le $((2 + 3 * $2)) ] || die 'too many requests'
}

row '1,000 bound tasks' provider requests 'at most' ms
for name in github gitlab; do
	serve "$name"
	mkdir -p .dsh
	seq 1000 | jq -s '{tasks: map({id: "T-\(.)", title: "Task \(.)",
		createdAt: "2020-01-01T00:00:00.000Z"})}' >.dsh/tasks.json
	seq 1000 | exits 0 xargs dshboard sync push
	measure 'nothing changed' 0
	for k in 1 10 100; do
		seq "$k" | exits 0 xargs dshboard edit --title "Mine $k"
		measure "$k tasks changed" "$k"
		for number in $(seq 501 $((500 + k))); do
			change "$number" "{\"title\":\"Theirs $k\"}"
		done
		measure "$k issues changed" "$k"
		is "$(dshboard list "\"Theirs $k\"" --json | jq length)" "$k"
	done
	measure 'nothing changed since' 0
done
