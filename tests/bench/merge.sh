#!/bin/sh
# Merging two boards of 10,000 tasks, beside an add; and the first frame beside an archive of 100,000.
# Each side has edited 50 tasks and added 20. The targets are 3.0x and 1.0x.
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"

make_tasks 10000
dshboard add First >/dev/null
cp .dsh/tasks.json "$T/base"
for side in ours:1 theirs:26; do
	cp "$T/base" .dsh/tasks.json
	rm -rf "$XDG_STATE_HOME"
	# shellcheck disable=SC2046
	dshboard edit $(seq "${side#*:}" $((${side#*:} + 49))) --tag "${side%:*}" >/dev/null
	for _ in $(seq 20); do dshboard add "From ${side%:*}" >/dev/null; done
	cp .dsh/tasks.json "$T/${side%:*}"
done
for run in $(seq 11); do cp "$T/ours" "$T/$run"; done
sync -f .
row 'median ms' this 'beside' ratio
# shellcheck disable=SC2046,SC1083
set -- $(cd "$T" && stopwatch 11 dshboard merge base {} theirs :: dshboard -C ws add One more)
row 'merge; add' "$1" "$2" "$(ratio "$1" "$2")"

mkdir "$T/archived" "$T/plain"
(cd "$T/archived" && make_tasks 100000 && jq -c '.tasks[]' .dsh/tasks.json >"$T/archive")
for place in archived plain; do (cd "$T/$place" && make_tasks 1000); done
cp "$T/archive" "$T/archived/.dsh/tasks.archive.jsonl"
sync -f .
first_frame() {
	(cd "$T/$1" && TERM=xterm-256color ptywatch 'Task ' -- dshboard | sed -n 's/^frame //p')
}
set -- "$(first_frame archived)" "$(first_frame plain)"
row 'first frame; no archive' "$1" "$2" "$(ratio "$1" "$2")"
