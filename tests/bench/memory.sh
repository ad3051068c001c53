#!/bin/sh
# Peak memory for a very large file and a very large plan. It is that of the largest process,
# which may be git. The target is 150 MB for an import, and 50 MB for each other row.
# shellcheck source=tests/safety/lib.sh
. "$DSH_SOURCE/tests/safety/lib.sh"
# shellcheck source=tests/tui/lib.sh
. "$DSH_SOURCE/tests/tui/lib.sh"
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"
need /usr/bin/time time
: "${FILE_MB:=300}" "${TASKS:=10000}"

# peak NAME ARGUMENT...
peak() {
	name=$1
	shift
	/usr/bin/time -f %M -o "$T/peak" dshboard "$@" >"$T/said" 2>&1 || die "$(cat "$T/said")"
	row "$name" "$(($(cat "$T/peak") / 1024))"
}

project 2>/dev/null
row '' 'peak MB'
if [ "$FILE_MB" != 0 ]; then
	writes "head -c ${FILE_MB}M /dev/urandom >large"
	peak "accept $FILE_MB MB" accept "$id"
	is "$(git cat-file -s HEAD:large)" $((FILE_MB << 20))
	peak 'undo that' undo
	[ ! -e large ] || die 'the file is still there'
fi

# save_and_approve KIND: does so with a plan of that kind, in a workspace of its own.
save_and_approve() {
	awk -v count="$TASKS" -v seed="$SEED" -v kind="$1" -f "$DSH_SOURCE/tests/bench/plan.awk" >"$T/plan"
	enter "$1"
	git init -q
	peak "plan $TASKS $1" plan --file "$T/plan"
	peak 'approve them' approve P-1
	peak 'their status before' status P-1
}

# A plan of prompts needs a model, although nothing is sent to it here.
model <<-'EOF'
	rules: []
EOF
save_and_approve prompts
save_and_approve commands
peak 'run them' run P-1
peak 'their status after' status P-1

all_are_done() {
	[ -n "$(ls "$(state_folder)/plans/closed" 2>/dev/null)" ]
}

enter board
git init -q
open_term 120 40 'exec dshboard'
shows 'To Do'
board=$(board_process "$(term display -p '#{pane_pid}')")
approved <"$T/plan"
DSH_PATIENCE=1800 eventually all_are_done
shows "Done $TASKS"
row 'run them in a board' "$(awk '/VmHWM/ { print int($2 / 1024) }' "/proc/$board/status")"
term kill-server

# Each task waits for the next one, so no link can be written before all tasks are read.
for links in 0 1; do
	enter "import-$links"
	git init -q
	seq $((TASKS * 10)) | awk -v links=$links '{
		printf "{\"uuid\":\"%036d\",\"description\":\"Task %d\",\"depends\":[%s]}\n",
			NR, NR, (links ? sprintf("\"%036d\"", NR + 1) : "") }' >"$T/exported"
	peak "import, $links links each" import "$T/exported"
	is "$(dshboard list | wc -l)" $((TASKS * 10))
done
