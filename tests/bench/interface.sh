#!/bin/sh
# The interface beside vit, Taskwarrior's, each on a pseudo-terminal of 160x40.
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"
need vit vit

export TERM=xterm-256color VIT_DIR="$T/vit"
mkdir "$VIT_DIR"
: >"$VIT_DIR/config.ini"

# figure NAME FILE
figure() {
	sed -n "s/^$1 //p" "$2"
}

compare() {
	ours=$(figure "$2" "$T/ours") theirs=$(figure "$2" "$T/theirs")
	row "$1" "$size" "$ours" "$theirs" "$(ratio "$theirs" "$ours")"
}

row '' tasks dshboard vit less
for size in 100 1000 10000; do
	make_tasks $size
	ptywatch 'Task ' key=jjjjjjjjjjkkkkkkkkkk move=23412341 open=/ search=needle \
		-- dshboard >"$T/ours"
	ptywatch 'Task ' key=jjjjjjjjjjkkkkkkkkkk -- vit >"$T/theirs"
	compare 'first frame, ms' frame
	compare 'memory, MB' memory
	compare 'key to paint, ms' key
	row 'move a card, ms' "$size" "$(figure move "$T/ours")"
	row 'type a search, ms' "$size" "$(figure search "$T/ours")"
	row '  its worst letter' "$size" "$(figure worst-search "$T/ours")"
	row 'wake-ups in an idle 2 s' "$size" "$(figure idle "$T/ours")" "$(figure idle "$T/theirs")"
done
