#!/bin/sh
# The scheduler and the built-in worker, against a scripted model on loopback.
# shellcheck source=tests/engine/lib.sh
. "$DSH_SOURCE/tests/engine/lib.sh"
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"

DONE='report: { status: done, summary: ok }'

readers() {
	seq "$1" | sed 's/.*/- { id: &, prompt: Task & }/; 1i tasks:' | dshboard plan --file -
}

median() {
	sort -n | awk '{ v[NR] = $1 } END { printf "%.1f", v[int((NR + 1) / 2)] }'
}

simulate "$SEED"
project 2>/dev/null
model </dev/null

# Three workers take turns on one lane, so one always waits for it. The server notes when each
# request arrives, and answers at once.
turns=$(for turn in $(seq 0 19); do
	echo "{ turn: $turn, wait: go, calls: [{ name: read_file, arguments: { path: a.txt, offset: $turn } }] },"
done)
echo "rules: [$turns { $DONE }]" | script
echo '{ maxActiveGenerations: 1, maxConcurrentAgents: 3, preferredWorkers: 3 }' >"$T/one-lane"
release go
dshboard --config "$T/one-lane" run --quiet "$(readers 3)"
echo
# shellcheck disable=SC2016
row 'request to next on a lane' "$(requests '[range(1; length) as $i | (.[$i].at - .[$i - 1].at) / 1000] | .[]' | median) ms"
row 'fixed bytes a request' "$(requests '.[0].body | tojson | utf8bytelength')"

# A board is open, as when a person presses the key. The time runs from the start of `approve`.
echo "rules: [{ $DONE }]" | script
open_term 80 24 dshboard
shows 'To Do'
for _ in 1 2 3 4 5 6 7 8 9; do
	id=$(echo 'tasks: [{ id: a, prompt: x, readOnly: false, writeScopes: [a.txt] }]' | dshboard plan --file -)
	: >"$T/model/requests"
	began=$(date +%s%6N)
	dshboard approve "$id" >/dev/null 2>&1
	sleep 0.3
	eventually in_state a review "$id"
	requests "(.[0].at - $began) / 1000" >>"$T/starts"
	dshboard accept "$(of a .id "$id")" >/dev/null
done
term kill-server
row 'the same for a writer' "$(requests '.[0].body | tojson | utf8bytelength')"
row 'approval to 1st request' "$(median <"$T/starts") ms"

# Each check prints when it ends, and the server notes when the next task's first request arrives.
echo "rules: [{ turn: 0, calls: [{ name: run_command, arguments: { command: 'echo x >>a.txt' } }] }, { $DONE }]" | script
id=$(seq 10 | awk 'BEGIN { print "tasks:" } { printf "- { id: %d, prompt: x, writeScopes: [a.txt], verify: [date +%%s%%6N]%s }\n",
	NR, (NR > 1 ? ", dependsOn: " NR - 1 : "") }' | dshboard plan --file -)
: >"$T/model/requests"
dshboard approve "$id" >/dev/null 2>&1
exits 4 dshboard run --quiet "$id"
for key in $(seq 9); do
	checked=$(dshboard result "$(of "$key" .id "$id")" --json | jq -r '.checks[0].output')
	requests "(map(select(.body.messages | length == 2))[$key].at - $checked) / 1000"
done >"$T/stacked"
row 'check to stacked request' "$(median <"$T/stacked") ms"
dshboard accept "$id" >/dev/null

echo "rules: [{ text: 'a few words ', repeat: 20000, gate: end, $DONE }]" | script
echo '{ maxActiveGenerations: 6, maxConcurrentAgents: 6, preferredWorkers: 6, concurrencyByContext: [] }' >"$T/six-lanes"
id=$(readers 6)
background dshboard --config "$T/six-lanes" run --quiet "$id"
all_streamed() {
	[ "$(find "$(state_folder)/streams" -name "$id.*" -size +235000c | wc -l)" = 6 ]
}
eventually all_streamed
row 'six streams, peak memory' "$(awk '/VmHWM/ { printf "%.1f MB", $2 / 1024 }' "/proc/$!/status")"
release end
wait "$!"

echo
row 'command tasks in a plan' 100 1,000 10,000
set --
for count in 100 1000 10000; do
	rm -rf .dsh "$XDG_STATE_HOME"
	awk -v count="$count" -v seed="$SEED" -f "$DSH_SOURCE/tests/bench/plan.awk" >"$T/plan"
	began=$(date +%s%6N)
	approved <"$T/plan"
	dshboard run --quiet
	set -- "$@" "$(awk -v us=$(($(date +%s%6N) - began)) -v n="$count" 'BEGIN { printf "%.2f ms", us / n / 1000 }')"
done
row 'plan to end, a task' "$@"
