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

# enter SIZE: goes to the workspace of that size, which has a state folder of its own.
enter() {
	size=$1
	export XDG_STATE_HOME="$T/state-$size" TASKDATA="$T/taskwarrior-$size"
	mkdir -p "$T/$size"
	cd "$T/$size"
}

# furnish: SIZE tasks, a repository of SIZE/10 files, SIZE/100 rules, and beside them two plans.
# The graph has SIZE/10 tasks that wait for one that never ends. The one task of the writer
# changes every file, and prints 10 SIZE lines.
furnish() {
	git init -q -b main
	git config user.name Tester
	git config user.email tester@example.invalid
	mkdir src
	seq $((size * 5)) | split -l 50 - src/
	git add .
	git commit -qm First
	make_tasks "$size"
	for rule in $(seq $((size / 100))); do
		dshboard rules add --level 3 "Keep to convention $rule" >/dev/null
	done
	awk -v count=$((size / 10)) -v seed="$SEED" 'BEGIN { srand(seed)
		for (i = 2; i <= count; i++) print i, i - 1 - int(rand() * (i > 9 ? 8 : i - 1)) }' |
		jq -Rs '{summary: "Graph", tasks: ([{id: "1", title: "Root", run: "sleep 600"}] + [split("\n")[:-1][] |
			split(" ") | {id: .[0], title: "Step \(.[0])", prompt: "Do it", dependsOn: [.[1]]}])}' >"../graph-$size"
	jq -n --arg run "seq $((size * 10)); echo FINISHED; sed -i '1i changed' src/*" \
		'{summary: "Writer", tasks: [{title: "Change all", $run, writeScopes: ["src"]}]}' >"../writer-$size"
}

# last_task PLAN
last_task() {
	dshboard status "$1" --json | jq -r '.tasks[-1].id'
}

# note NAME MS: one timing at this size.
note() {
	printf '%s\t%s\t%s\n' "$1" "$size" "$2" >>"$T/timings"
}

# at_each_size RUNS FUNCTION: calls it in each workspace in turn, so that a change in the machine's
# load reaches all alike, and prints the medians of what it noted.
at_each_size() {
	for size in 100 1000 10000; do
		enter "$size"
		furnish
	done
	for run in $(seq "$1"); do
		for size in 100 1000 10000; do
			enter "$size"
			"$2" "$run"
		done
	done
	row 'median ms; tasks' 100 1,000 10,000 growth
	awk -F '\t' '
		function median(key) { return sorted[key, int((count[key] + 1) / 2)] }
		!known[$1]++ { names[++rows] = $1 }
		{
			key = $1 SUBSEP $2
			for (i = ++count[key]; i > 1 && sorted[key, i - 1] > $3 + 0; i--)
				sorted[key, i] = sorted[key, i - 1]
			sorted[key, i] = $3 + 0
		}
		END {
			for (r = 1; r <= rows; r++) {
				usual = median(names[r] SUBSEP 1000)
				large = median(names[r] SUBSEP 10000)
				printf "%-24s %12.1f %12.1f %12.1f %11.1fx\n", names[r],
					median(names[r] SUBSEP 100), usual, large, large / usual
			}
		}' "$T/timings"
}
