#!/bin/sh
# The sheet of a result of 1,000 files, one of which has 200 changed lines of 50 kB, at 160x45.
# Then that of a plan whose three writers change those files, with git diff as the peer of both.
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"
# shellcheck source=tests/engine/lib.sh
. "$DSH_SOURCE/tests/engine/lib.sh"

export TERM=xterm-256color
page=$(printf '\006')
# The key ! answers with this, in the very frame that shows what the keys before it did.
painted='no notices'

# report LABEL NAME TARGET
report() {
	# shellcheck disable=SC2046
	row "$1" $(sed -n "s/^$2 //p" "$T/figures") "$3"
}

project 2>/dev/null
model </dev/null
seq -f 'the value of this line is %g' 49950 | split -d -a 3 -l 50 - src/f
seq 2000000 | xargs -n 10000 | cut -c -50000 >src/long
git add .
git commit -qm Many

# change_all PLAN
change_all() {
	jq -n '{tasks: [{title: "Change all", writeScopes: ["src"], verify: ["true"],
		run: "sed -i \"1~10s/value/worth/\" src/f*; sed -i \"s/7 /8 /g\" src/long"}]}' | approved "$1"
	exits 4 dshboard run --quiet
}

# opening NAME PREPARE [STEP...]: from the key i until the diff is drawn, in each of nine new boards.
opening() {
	name=$1 prepare=$2
	shift 2
	for _ in 1 2 3 4 5 6 7 8 9; do
		"$prepare"
		keywatch start 1 '' 'Press i' "$@" "$name" 1 i 'worth' -- dshboard | grep "^$name "
	done | sort -n -k 2 | awk '{ ms[NR] = $2 } END { print $1, ms[5], ms[9], $4 }' >>"$T/figures"
}

forget_diffs() {
	rm -rf "$(state_folder)/diffs"
}

edit_another_file() {
	echo more >>notes
}

change_all P-1
keywatch start 1 '' 'Press i' open 1 i 'worth' tick 99 ']f!' "$painted" \
	page 50 "$page!" "$painted" end 1 'G!' "$painted" long 50 'k!' "$painted" \
	-- dshboard >"$T/figures"
opening result true
opening missing forget_diffs
dshboard rm P-1 >/dev/null

jq -n '{tasks: [{title: "Change one", writeScopes: ["a.txt"], run: "seq 77777 77777 >a.txt"}]}' |
	approved P-2
exits 4 dshboard run --quiet
change_all P-3
opening second true first 1 i '+77777'
dshboard rm P-2 P-3 >/dev/null

# The second writer stands on the first, and the third beside them.
jq -n '{tasks: [["a", "0-2"], ["b", "3-5"], ["c", "6-9"]] | map({id: .[0], title: "Change some",
	run: "sed -i \"1~10s/value/worth/\" src/f[\(.[1])]*", writeScopes: ["src"], verify: ["true"]})} |
	.tasks[1].dependsOn = ["a"]' | approved P-4
exits 4 dshboard run --quiet
opening plan true
opening edited edit_another_file

sed -i '1~10s/value/worth/' src/f*
sed -i 's/7 /8 /g' src/long

row '' 'median ms' 'worst ms' 'peak MB' target
report "a result's sheet" result '16 ms'
report '  second in the inbox' second '16 ms'
report '  its diff was not kept' missing ''
report "a plan's sheet" plan '16 ms'
report '  after another edit' edited ''
row '  git diff' "$(stopwatch 5 git diff)"
report 'tick a file' tick '16 ms'
report 'a page down' page '16 ms'
report 'among long lines' long '16 ms'
