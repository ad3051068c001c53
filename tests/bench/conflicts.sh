#!/bin/sh
# How long `inbox` takes to find the conflicts of waiting results: at first, and from its cache.
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"

elapsed_ms() {
	began=$(date +%s%N)
	dshboard inbox >"$T/inbox"
	echo $((($(date +%s%N) - began) / 1000000))
}

# measure LABEL COUNT COMMAND: that many results of the command, in which $n is the card's number.
measure() {
	rm -rf .dsh
	export XDG_STATE_HOME="$T/state-$1-$2"
	for n in $(seq "$2"); do
		dshboard add "Card $n" --run "n=$n; $3" >/dev/null
	done
	# shellcheck disable=SC2046
	exits 4 dshboard dispatch $(seq "$2")
	# shellcheck disable=SC2046
	exits 0 dshboard approve $(seq -f P-%g "$2")
	exits 4 dshboard run -q
	row "$2 results, $1" "$(elapsed_ms)" "$(elapsed_ms)" "$(grep -c conflicts "$T/inbox" || :)"
}

echo 'unattended: true' | configure
row inbox 'first ms' 'again ms' conflicts
for count in 10 100; do
	# shellcheck disable=SC2016
	measure apart "$count" 'echo $n >file-$n'
done
# shellcheck disable=SC2016
measure 'one file' 10 'echo $n >shared'
