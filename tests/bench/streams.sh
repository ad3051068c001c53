#!/bin/sh
# The interface under load, at 160x45: six busy panes, a log of 1 GB, a diff of a million lines.
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"
# shellcheck source=tests/engine/lib.sh
. "$DSH_SOURCE/tests/engine/lib.sh"

export TERM=xterm-256color
tab=$(printf '\t') page=$(printf '\006') back=$(printf '\002') enter=$(printf '\r')
# The key ! answers with this, in the very frame that shows what the keys before it did.
painted='no notices'
chunks=200000

# report LABEL NAME TARGET
report() {
	# shellcheck disable=SC2046
	row "$1" $(sed -n "s/^$2 //p" "$T/figures") "$3"
}

project 2>/dev/null
model 'maxConcurrentAgents: 6, maxActiveGenerations: 6, preferredWorkers: 6, totalContextTokens: 999999,
  concurrencyByContext: [{maxContextTokens: 98304, maxActiveGenerations: 6}]' <<-EOF
	rules: [{ text: "word ", repeat: $chunks, pace: 100, report: { status: done, summary: Said } }]
EOF
echo 'maxPlanTokens: 100000000' | configure
row '' 'median ms' '99% ms' 'peak MB' target

jq -n '{summary: "Talk", tasks: [range(6) | {id: "t\(.)", title: "Talk", prompt: "Talk"}]}' | approved
keywatch start 1 '' 'lanes 6/6' view 1 "$tab$tab$tab" 'word word' key 300 'l!' "$painted" \
	end 1 '' completed -- dshboard >"$T/figures"
report 'key, six busy panes' key '16 ms'
for task in 1 2 3 4 5 6; do
	is "$(dshboard log "T-$task" | tr -d '\n' | grep -o 'word ' | wc -l)" $chunks
done
slowest=$(cat "$(state_folder)"/plans/*/P-1* | jq -s '(map(select(.e == "finish").at) | max) -
	(map(select(.e == "start").at) | min)')
row 'chunks a second, each' $((chunks * 1000 / slowest)) '' '' 10000

rm -rf .dsh "$XDG_STATE_HOME"
approved <<-'EOF'
	{ summary: Big, tasks: [{ id: a, title: Big, run: seq 1000000 >big, readOnly: false, writeScopes: [big] }] }
EOF
dshboard run >/dev/null 2>&1 || :
keywatch start 1 '' 'Press i' open 1 i '+1' key 200 "$page!" "$painted" \
	-- dshboard >"$T/figures"
report 'open a 1M-line diff' open ''
report 'key in it' key '16 ms'

log=$(find "$(state_folder)" -name '*.T-1.log')
{
	yes 'oA line of output, such as a build prints by the million' | head -c 1073741824
	printf '\noThe very end\n'
} >>"$log"
keywatch start 1 '' 'Press i' open 1 w 'very end' key 200 "$back!" "$painted" \
	search 1 "/absent$enter" searching during 100 'k!' "$painted" -- dshboard >"$T/figures"
report 'open a 1 GB log' open ''
report 'key in it' key '16 ms'
report 'key while searching it' during '16 ms'
