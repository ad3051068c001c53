#!/bin/sh
# What isolation costs: 1,000 trivial tasks against xargs on the same sandbox, and a writer's copy
# of 8,000 files against git worktree add, and keys and a stream meanwhile. Medians of three or five.
# shellcheck source=tests/safety/lib.sh
. "$DSH_SOURCE/tests/safety/lib.sh"
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"
need strace strace

now() {
	date +%s%3N
}

median() {
	sort -n "$T/$1" | awk '{ times[NR] = $0 } END { print times[(NR + 1) / 2] }'
}

# timed NAME COMMAND...
timed() {
	name=$1 began=$(now)
	shift
	"$@"
	echo $(($(now) - began)) >>"$T/$name"
}

compare() {
	row "$1" "$(median "$2")" "$(median "$3")" \
		"$(awk -v a="$(median "$2")" -v b="$(median "$3")" 'BEGIN { printf "%.2fx", a / b }')" "$4"
}

# many COUNT FIELDS
many() {
	plan=$(seq "$1" | jq -s "{summary: \"Bench\", tasks: map({id: \"t\\(.)\", title: \"Task\", $2})}" |
		dshboard plan --file -)
	dshboard approve "$plan" >/dev/null 2>&1
}

afresh() {
	rm -rf .dsh "$XDG_STATE_HOME"
}

echo 'unattended: true' | configure
git config user.name Tester
git config user.email tester@example.invalid
git config gc.auto 0
echo one >a.txt
row '' 'dshboard ms' 'peer ms' ratio target

# tasks NAME: the peer gets the command line of a task, with the workspace for its copy and overlay.
tasks() {
	afresh
	many 1 'run: "true"'
	strace -f -qq -s 4096 -e trace=execve -e status=successful -o "$T/trace" dshboard run >/dev/null 2>&1
	sandbox=$(sed -n 's/.*execve("[^"]*bwrap", \[\(.*"true"\)\], .*/\1/p' "$T/trace" | tail -n 1 |
		sed "s/\", \"/\" \"/g; s/\"--seccomp\" .* \"21\" //; s,$XDG_STATE_HOME/[^\"]*/\(files\|merged-0\),$PWD,; s/\\$/\\\\\$/g")
	[ -n "$sandbox" ] || die 'no command line was traced'
	seq 1000 >"$T/jobs"
	for _ in 1 2 3; do
		afresh
		many 1000 'run: "true"'
		timed "ours $1" dshboard run --quiet >/dev/null
		eval "timed 'xargs $1' xargs -P2 -n1 $sandbox" <"$T/jobs" >/dev/null
	done
	compare "$1" "ours $1" "xargs $1" 1.5x
}

tasks '1,000 tasks, two lanes'
# Both sides then pay for the script that refuses overlays.
(
	without_overlays
	tasks 'the same, no overlays'
)

awk -v seed="$SEED" 'BEGIN {
	srand(seed)
	for (folder = 0; folder < 200; folder++) {
		system("mkdir d" folder)
		for (file = 0; file < 40; file++) {
			path = "d" folder "/f" file ".c"
			for (line = 0; line < 100; line++)
				printf "int value_%d = compute(%d);\n", rand() * 1e6, line >path
			close(path)
		}
	}
}'
afresh
git add . && git commit -qm Files && git gc -q

# copy NAME: from the start of dshboard run to that of a writer's command, snapshot included.
# The writer takes a second, as real ones do: git reads again all files as new as its index.
copy() {
	many 1 'readOnly: false, writeScopes: ["began"], run: "date +%s%3N >began; sleep 1"'
	sync -f .
	began=$(now)
	exits 4 dshboard run "$plan"
	dshboard accept "$(dshboard status "$plan" --json | jq -r '.tasks[0].id')" >/dev/null 2>&1
	echo $(($(cat began) - began)) >>"$T/$1"
}

# The very first snapshot of a workspace reads every file; for a fresh copy they are known.
# Nothing is removed between rounds, since new files come slowly where many have just gone.
for round in 1 2 3 4 5; do
	rm -rf .dsh
	export XDG_STATE_HOME="$T/state$round"
	sync -f .
	timed worktree git worktree add -q --detach "$T/worktree$round"
	copy first
	copy later
	mv "$(state_folder)/copies" "$T/copies$round"
	copy fresh
done
compare 'first copy, 8,000 files' first worktree 1.25x
compare 'the same, files known' fresh worktree 1.25x
compare 'later copies' later worktree 0.5x

# Sixteen writers get fresh copies at once, on an open board beside a model that streams.
# The key ! is answered in the frame that shows what the key before it did.
# A pane is drawn every 50 ms at most, and a faster stream would fill it with lines that look alike.
export TERM=xterm-256color
model <<-'EOF'
	rules: [{ text: "word ", repeat: 100000, pace: 25000, report: { status: done, summary: Said } }]
EOF
printf '%s: 17\n' preferredWorkers maxWorkers maxTotalAgents maxConcurrentAgents maxAwaitingReview | configure
echo 'allowParallelWrites: true' | configure

# during_copies STEP...: times those steps of keywatch, and sets $ready to the copies made.
during_copies() {
	# The worktrees above share their plan numbers in .git, and this plan must be P-1.
	rm -rf .dsh .git/dshboard
	export XDG_STATE_HOME="$T/state-$1"
	jq -n '{summary: "Copies", tasks: ([{id: "talk", prompt: "Talk"}] +
		[range(16) | {id: "w\(.)", writeScopes: ["w\(.)"], run: "echo begun; sleep 60"}])}' | approved
	keywatch start 1 '' 'lanes 1/' view 1 "$(printf '\t\t\t')" word "$@" -- dshboard >>"$T/figures"
	ready=$(cat "$(state_folder)"/streams/* | grep -cx obegun || :)
}

during_copies stream 20 '' word
[ "$ready" -lt 16 ] || die 'all copies were ready before the stream had been timed'
# Of fewer than 100 keys, the 99th percentile is the worst.
during_copies key 99 'l!' 'no notices' key 99 'l!' 'no notices'
[ "$ready" = 16 ] || die 'the keys ended before all copies were ready'
echo
row 'while copies are made' 'median ms' 'worst ms' '' target
# shellcheck disable=SC2046
row 'key to paint' $(awk '$1 == "key" { print $2, $3 }' "$T/figures" | sort -n -k 2 | tail -n 1) '' '16 ms'
# shellcheck disable=SC2046
row 'gap in a stream' $(awk '$1 == "stream" { print $2, $3 }' "$T/figures") '' ''
