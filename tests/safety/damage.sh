#!/bin/sh
# Journals that have lost records, removing plans that are damaged, and a workspace that goes.
# shellcheck disable=SC2119 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

journal() {
	ls "$(state_folder)"/plans/open/P-1.* "$(state_folder)"/plans/closed/P-1.* 2>/dev/null || :
}

result_waits() {
	project
	writes 'echo hi >hi.txt'
}

is_named() {
	has "$(dshboard inbox)" "P-1 cannot go on: $(journal) is damaged: $1"
	exits 1 dshboard doctor
	has "$said" "$(journal) is damaged: $1"
}

# can_be_removed ID
can_be_removed() {
	cp "$(journal)" "$T/damaged"
	exits 0 dshboard rm "$1"
	has "$said" 'the journal of P-1 could not be used; it is kept as'
	cmp "$T/damaged" "$(state_folder)"/plans/damaged/P-1.*
	is "$(dshboard inbox)$(dshboard list)" ''
	has "$(dshboard doctor)" 'none is damaged'
}

test_a_plan_with_a_damaged_journal_can_be_removed() {
	result_waits
	sed -i '3s/.*/{"e":/' "$(journal)"
	can_be_removed P-1
	dshboard undo
	dshboard approve P-1
	exits 4 dshboard run P-1
}

test_so_can_the_last_card_of_a_finished_one() {
	project
	passes true
	sed -i '3s/.*/{"e":/' "$(journal)"
	can_be_removed T-1
}

test_a_lost_approval_is_damage() {
	result_waits
	sed -i '/^{"e":"approve"/d' "$(journal)"
	is_named 'no approval comes before line 2'
	can_be_removed P-1
}

test_an_emptied_journal_is_damage() {
	[ "$(stat -c %W .)" != 0 ] || skip 'this file system has no birth times'
	result_waits
	: >"$(journal)"
	is_named 'it is empty'
	rm "$(journal)"
	dshboard approve P-1
	exits 4 dshboard run P-1
}

test_run_says_that_its_workspace_was_moved() {
	project
	mkdir "$T/gate"
	echo "sandboxRead: [$T/gate]" | configure
	task '' "seq -s, 3; until [ -e $T/gate/open ]; do sleep 0.05; done"
	background sh -c "dshboard run P-1 >'$T/said' 2>&1; echo \$? >'$T/status'"
	eventually logged T-1 1,2,3
	mv "$T/ws" "$T/other"
	: >"$T/gate/open"
	eventually test -s "$T/status"
	has "$(cat "$T/said")" '/ws was moved or deleted'
	lacks "$(cat "$T/said")" 'no longer on the board'
	cd "$T/other" || exit
	exits 0 dshboard run P-1
	is "$(dshboard list --status 'done' | wc -l)" 1
}

run_tests "$@"
