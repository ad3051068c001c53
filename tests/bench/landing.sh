#!/bin/sh
# Accepting a result that changes every file of a repository, beside git with the same patch.
# That has 10, 100 and 1,000 files. Git syncs none of the files that it writes. Medians of five.
# shellcheck source=tests/safety/lib.sh
. "$DSH_SOURCE/tests/safety/lib.sh"
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"

# timed NAME COMMAND...
timed() {
	name=$1
	shift
	sync -f .
	ms=$(stopwatch 1 "$@")
	note "$name" "$ms"
}

landing() {
	[ -d "../peer-$size" ] ||
		git clone -q -c user.name=Tester -c user.email=tester@example.invalid . "../peer-$size"
	writes "sed -i '1i round $1' src/*"
	dshboard diff "$id" >"$T/patch"
	timed accept dshboard accept "$id"
	timed 'git apply and commit' \
		sh -c "cd ../peer-$size && git apply --index $T/patch && git commit -qm Change"
}

unattended
at_each_size 5 landing
