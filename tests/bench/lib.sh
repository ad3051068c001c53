# shellcheck shell=sh
# Shared by the benchmarks. A script that reads this has all of tests/lib.sh, runs under set -eu
# in an empty workspace $T/ws with its own HOME, and draws its inputs from $SEED.
# $T is in the build folder, since /tmp may be in memory, where a sync costs nothing.

# shellcheck source=tests/lib.sh
. "$DSH_SOURCE/tests/lib.sh"

set -eu
enter_scratch "$DSH_BUILD/bench.XXXXXX"
trap 'exit 1' INT TERM
# Without a mark of its own, the workspace would be the repository around the build folder.
git init -q
: "${SEED:=1}"
export TASKRC="$T/taskrc" TASKDATA="$T/taskwarrior"

# need PROGRAM PACKAGE
need() {
	command -v "$1" >/dev/null || die "this compares with $1: apt-get install $2"
}

# row CELL...: a line of a table.
row() {
	printf '%-24s' "$1"
	shift
	printf ' %12s' "$@"
	echo
}

# ratio A B: A over B, as "2.5x".
ratio() {
	awk -v a="$1" -v b="$2" 'BEGIN { printf "%.1fx", a / b }'
}

# make_tasks COUNT: the same tasks for dshboard, in this workspace, and for Taskwarrior.
make_tasks() {
	rm -rf .dsh "$XDG_STATE_HOME" "$TASKDATA"
	mkdir .dsh "$TASKDATA"
	printf 'confirmation=no\nverbose=nothing\nhooks=off\nnews.version=2.6.0\n' >"$TASKRC"
	awk -v count="$1" -v seed="$SEED" -v store=.dsh/tasks.json -v peer="$TASKDATA/pending.data" \
		-f "$DSH_SOURCE/tests/bench/tasks.awk"
	sync -f .
}
