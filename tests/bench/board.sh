#!/bin/sh
# The commands beside Taskwarrior's, as whole processes. Ours sync to disk; Taskwarrior's do not.
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"
need task taskwarrior

# each FUNCTION: calls it with a name, our arguments and Taskwarrior's. {} is the run's number.
each() {
	"$1" add 'add One more task' 'add One more task'
	"$1" 'change status' 'edit {} --status done' '{} done'
	"$1" 'list as JSON' 'list --json' 'export'
	"$1" search 'list needle --json' '/needle/ export'
	"$1" show 'show {}' '{} information'
	"$1" rm 'rm {}' '{} delete'
}

# shellcheck disable=SC2086
beside_peer() {
	make_tasks "$size"
	times=$(stopwatch $((size < 10000 ? 31 : 11)) dshboard $2 :: task $3)
	set -- "$1" $times
	row "$1" "$size" "$2" "$3" "$(ratio "$3" "$2")"
}

# shellcheck disable=SC2086
beside_smaller() {
	for size in 10000 100000; do
		mkdir -p "$T/$size"
		(cd "$T/$size" && make_tasks $size)
	done
	times=$(stopwatch 7 dshboard -C "$T/10000" $2 :: dshboard -C "$T/100000" $2)
	set -- "$1" $times
	row "$1" "$2" "$3" "$(ratio "$3" "$2")"
}

# beside_rewrite NAME ARGS...: beside reading a copy of the file and durably rewriting it unparsed.
beside_rewrite() {
	name=$1
	shift
	make_tasks "$size"
	mkdir -p copy
	cp .dsh/tasks.json copy
	sync -f .
	times=$(stopwatch 31 dshboard "$@" :: rewrite copy/tasks.json)
	# shellcheck disable=SC2086
	set -- $times
	row "$name" "$size" "$1" "$2" "$(ratio "$1" "$2")" 2.0x
}

make_tasks 1000
is "$(dshboard list needle | wc -l) $(task /needle/ count) $(task count)" '10 10 1000'

row 'median ms' tasks dshboard "task $(task --version)" faster
for size in 100 1000 10000; do
	each beside_peer
done
echo
row 'median ms' tasks dshboard rewrite slower 'at most'
for size in 1000 10000; do
	beside_rewrite add add One more task
	beside_rewrite edit edit '{}' --status 'done'
done
echo
row 'median ms' 10000 100000 growth
each beside_smaller
