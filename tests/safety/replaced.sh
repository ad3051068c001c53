#!/bin/sh
# A new project in an old project's folder starts clean, and a project that goes on loses nothing.
# shellcheck disable=SC2119 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

result_waits() {
	[ "$(stat -c %W .)" != 0 ] || skip 'this file system has no birth times'
	project
	writes 'echo hi >hi.txt'
}

new_repository() {
	git init -q -b main
	git config user.name Tester
	git config user.email tester@example.invalid
	git commit -q --allow-empty -m Other
}

# As state of 0.1.0.
forget_owner() {
	rm -r "$(state_folder)/owner" "$XDG_STATE_HOME/dshboard/.owners"
}

keeps_the_result() {
	has "$(dshboard inbox)" T-1
	exits 0 dshboard accept T-1
	is "$(cat hi.txt)" hi
}

starts_clean() {
	lacks "$(dshboard inbox)" T-1
	exits 1 dshboard accept T-1
	dshboard add New
	lacks "$(dshboard inbox)" T-1
	test ! -e hi.txt
	exits 0 dshboard adopt
	has "$(dshboard inbox)" T-1
}

test_a_new_repository_without_the_board() {
	result_waits
	rm -rf .git .dsh
	new_repository
	starts_clean
}

test_an_emptied_folder() {
	result_waits
	find . -mindepth 1 -delete
	starts_clean
}

test_a_new_repository_with_another_board() {
	result_waits
	mkdir "$T/other"
	dshboard -C "$T/other" add Other
	find . -mindepth 1 -delete
	new_repository
	cp -r "$T/other/.dsh" .
	starts_clean
}

test_a_new_folder_takes_no_state_without_an_owner() {
	result_waits
	forget_owner
	cd "$T" || exit
	rm -rf ws
	mkdir ws
	cd ws || exit
	starts_clean
}

test_a_new_repository_takes_no_state_without_an_owner() {
	result_waits
	forget_owner
	rm -rf .git .dsh
	new_repository
	starts_clean
}

test_cleaning_the_board_away_loses_nothing() {
	result_waits
	git clean -qxfd
	keeps_the_result
}

test_an_upgrade_while_the_board_is_away_loses_nothing() {
	result_waits
	forget_owner
	git clean -qxfd
	keeps_the_result
}

test_a_new_repository_beside_the_board_loses_nothing() {
	result_waits
	rm -rf .git
	new_repository
	dshboard list
	rm -r .dsh
	keeps_the_result
}

test_a_new_repository_with_the_same_plans_loses_nothing() {
	result_waits
	mv .dsh "$T/dsh"
	rm -rf .git
	new_repository
	cp -r "$T/dsh" .dsh
	keeps_the_result
}

test_a_first_repository_keeps_the_history() {
	unattended
	task '' true
	dshboard rm P-1
	new_repository
	has "$(dshboard undo 2>&1)" 'rm P-1'
}

run_tests "$@"
