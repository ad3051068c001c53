#!/bin/sh
# The sheet of a result of 1,000 files, one of which has 200 changed lines of 50 kB, at 160x45.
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
seq -f 'the value of this line is %g' 49950 | split -l 50 - src/f
seq 2000000 | xargs -n 10000 | cut -c -50000 >src/long
git add .
git commit -qm Many
jq -n '{tasks: [{title: "Change all", writeScopes: ["src"],
	run: "sed -i \"1~10s/value/worth/\" src/f*; sed -i \"s/7 /8 /g\" src/long"}]}' | approved
exits 4 dshboard run --quiet

keywatch start 1 '' 'Press i' first 1 i 'worth' close 1 'q!' "$painted" \
	again 1 i 'worth' tick 200 ']f!' "$painted" \
	page 50 "$page!" "$painted" end 1 'G!' "$painted" long 50 'k!' "$painted" \
	-- dshboard >"$T/figures"

# A person takes a moment before the first key, in which the board makes the diff.
rm -r "$(state_folder)/diffs"
open_term 160 45 dshboard
eventually sh -c "ls '$(state_folder)'/diffs/*.patch" >/dev/null 2>&1
keys q
shows '[exit 0]'
keywatch start 1 '' 'Press i' ahead 1 i 'worth' -- dshboard >>"$T/figures"

row '' 'median ms' '99% ms' 'peak MB' target
report 'until git has the diff' first ''
report 'open it, made ahead' ahead '16 ms'
report 'open the sheet again' again '16 ms'
report 'tick a file' tick '16 ms'
report 'a page down' page '16 ms'
report 'among long lines' long '16 ms'
