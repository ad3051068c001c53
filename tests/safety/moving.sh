#!/bin/sh
# State belongs to a project, not to its path.
# shellcheck disable=SC2119 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

# A project with trusted settings, a change to undo, and a result that waits.
busy_project() {
	[ "$(stat -c %W .)" != 0 ] || skip 'this file system has no birth times'
	project
	mkdir .dsh
	echo 'notify: "true"' >.dsh/config.yaml
	dshboard trust >/dev/null
	writes 'echo new >n'
	dshboard add Later
}

is_trusted() {
	! dshboard list 2>&1 | grep -q trust
}

has_everything() {
	is_trusted || die 'the trust is gone'
	has "$(dshboard inbox 2>&1)" T-1
	lacks "$(dshboard inbox 2>&1)" adopt
	dshboard undo
	lacks "$(dshboard list)" Later
	dshboard accept T-1
	is "$(cat n)" new
}

has_nothing() {
	! is_trusted || die 'the trust was inherited'
	is "$(plan_status 2>/dev/null)" plan-only
	! dshboard accept T-1 || die 'the result was inherited'
	! dshboard undo || die 'the history was inherited'
	test ! -e n
}

go() {
	cd "$T/$1" || exit
}

sync_folder() {
	echo "$XDG_STATE_HOME/dshboard/sync/$(printf %s "$(pwd -P)/.dsh/tasks.json" | sha256sum | cut -c -16)"
}

test_a_renamed_project_keeps_its_state() {
	busy_project
	mkdir -p "$(sync_folder)" "$T/far"
	echo unfinished >"$(sync_folder)/write"
	mv "$T/ws" "$T/near"
	go near
	dshboard list
	mv "$T/near" "$T/far/away"
	go far/away
	has_everything
	is "$(cat "$(sync_folder)/write")" unfinished
}

test_an_opened_result_moves_along() {
	busy_project
	echo edited >"$(dshboard open T-1)/n"
	mv "$T/ws" "$T/other"
	go other
	dshboard open T-1 --done
	dshboard accept T-1
	is "$(cat n)" edited
}

test_a_new_project_at_the_path_starts_clean() {
	busy_project
	mkdir -p "$(sync_folder)"
	cp -a "$T/ws" "$T/kept"
	mv "$T/ws" "$T/old"
	cp -a "$T/kept" "$T/ws"
	go ws
	has_nothing
	test ! -e "$(sync_folder)"
	go old
	has_everything
	test -e "$(sync_folder)"
}

test_one_command_is_enough_to_bind_the_state() {
	[ "$(stat -c %W .)" != 0 ] || skip 'this file system has no birth times'
	dshboard add Old
	cp -a "$T/ws" "$T/new"
	rm -r "$T/ws"
	mv "$T/new" "$T/ws"
	go ws
	! dshboard undo || die 'the history was inherited'
	has "$(dshboard doctor)" 'is set aside in'
}

test_two_projects_can_swap_names() {
	mkdir "$T/one" "$T/two"
	dshboard -C "$T/one" add First
	dshboard -C "$T/two" add Second
	dshboard -C "$T/two" add Third
	mv "$T/one" "$T/spare"
	mv "$T/two" "$T/one"
	mv "$T/spare" "$T/two"
	has "$(dshboard -C "$T/one" undo 2>&1)" 'add T-2'
	has "$(dshboard -C "$T/two" undo 2>&1)" 'add T-1'
}

test_a_copy_inherits_nothing() {
	busy_project
	cp -a "$T/ws" "$T/copy"
	go copy
	has_nothing
	lacks "$(dshboard inbox 2>&1)" adopt
	exits 1 dshboard adopt
	go ws
	has_everything
}

# restored_to NAME: the project is gone, and a copy of it is there.
restored_to() {
	cp -a "$T/ws" "$T/backup"
	rm -rf "$T/ws"
	mv "$T/backup" "$T/$1"
	go "$1"
	has_nothing
	for command in status 'status P-1' inbox doctor; do
		# shellcheck disable=SC2086
		has "$(dshboard $command 2>&1)" "'dshboard adopt' brings them back"
	done
	exits 0 dshboard adopt
	has_everything
}

test_a_restored_project_is_told_how_to_get_its_state() {
	busy_project
	restored_to ws
}

test_a_project_moved_by_copying_is_told_too() {
	busy_project
	restored_to elsewhere
}

test_adopting_is_a_persons_decision() {
	exits 4 dshboard adopt
}

forget_owners() {
	rm -r "$(state_folder)/owner" "$XDG_STATE_HOME/dshboard/.owners"
}

test_state_without_an_owner_is_taken_as_it_is() {
	busy_project
	forget_owners
	dshboard list
	mv "$T/ws" "$T/other"
	go other
	has_everything
}

test_state_without_an_owner_can_be_adopted_after_a_move() {
	busy_project
	forget_owners
	restored_to elsewhere
}

test_losing_the_board_for_a_while_loses_nothing() {
	busy_project
	mv .dsh "$T/dsh"
	dshboard list
	cp -r "$T/dsh" .dsh
	has_everything
}

test_a_plan_on_an_outer_board_moves_along() {
	[ "$(stat -c %W .)" != 0 ] || skip 'this file system has no birth times'
	project
	echo "storePath: $T/outer/tasks.json" | configure
	task '' true
	mv "$T/ws" "$T/other"
	go other
	dshboard run P-1
}

test_work_that_runs_during_a_move_goes_on_afterwards() {
	busy_project
	task "$writer" 'test -e ready || { echo up; sleep 999; }; git status --short >status'
	background sh -c "dshboard run $plan >/dev/null 2>&1; echo \$? >'$T/status'"
	eventually sh -c "dshboard log $id 2>/dev/null | grep -qx ' *up'"
	mv "$T/ws" "$T/other"
	go other
	dshboard list
	eventually test -s "$T/status"
	: >ready
	exits 4 dshboard run "$plan"
	is "$(state)" review
}

run_tests "$@"
