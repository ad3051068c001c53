#!/bin/sh
# Peak memory for a very large file and a very large plan. It is that of the largest process,
# which may be git. The target is 150 MB for an import, and 50 MB for each other row.
# shellcheck source=tests/safety/lib.sh
. "$DSH_SOURCE/tests/safety/lib.sh"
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

enter many
git init -q
seq "$TASKS" | awk -v seed="$SEED" 'BEGIN { srand(seed); print "tasks:" }
	{ printf "- { id: %d, run: \"true\"%s }\n", NR, (NR > 4 ? ", dependsOn: " 1 + int(rand() * (NR - 1)) : "") }' >"$T/plan"
peak "plan $TASKS tasks" plan --file "$T/plan"
peak 'approve them' approve P-1
peak 'run them' run --quiet P-1
peak 'their status' status P-1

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
