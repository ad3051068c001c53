#!/bin/sh
# Work that lasts: through locked, damaged and deleted journals, and a full disk.
# shellcheck disable=SC2119 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

# journal PLAN: the path of its journal.
journal() {
	find "$(state_folder)/plans" -name "$1.*"
}

test_a_locked_journal_stalls_no_other_plan() {
	project
	echo '{ maxConcurrentAgents: 3, preferredWorkers: 3 }' >"$T/limits"
	model <<-'EOF'
		rules:
		- { when: Held, gate: go, text: Held words, report: { status: done, summary: ok } }
		- { gate: later, text: Free words, report: { status: done, summary: ok } }
	EOF
	echo 'tasks: [{ id: a, prompt: Held }, { id: b, run: "true", dependsOn: [a] }]' | approved
	echo 'tasks: [{ id: c, prompt: Free }, { id: d, run: "true", dependsOn: [c] }]' | approved P-2
	background dshboard --config "$T/limits" run --quiet
	runner=$!
	eventually requested 2
	hold "$(journal P-1)"
	release go
	eventually logged T-1 'Held words'
	release later
	eventually in_state d passed P-2
	is "$(of a .state)" running
	let_go
	wait "$runner"
	is "$(plan_status P-1) $(of a .attempts)" 'completed 1'
}

test_a_plan_that_cannot_record_a_start_is_passed_over() {
	project
	echo 'maxConcurrentAgents: 1' | configure
	echo 'tasks: [{ id: a, run: "true", priority: P0 }]' | approved
	echo 'tasks: [{ id: b, run: "true" }]' | approved P-2
	hold "$(journal P-1)"
	background dshboard run --quiet
	runner=$!
	eventually in_state b passed P-2
	is "$(of a .state)" queued
	let_go
	wait "$runner"
	is "$(of a .state)" passed
}

test_a_task_that_cannot_record_its_end_gives_up_its_slot() {
	project
	echo '{ sandbox: false, maxConcurrentAgents: 1 }' >"$T/limits"
	mkfifo "$T/end"
	echo "tasks: [{ id: a, run: 'cat $T/end', priority: P0 }]" | approved
	echo 'tasks: [{ id: b, run: "true" }]' | approved P-2
	background dshboard --config "$T/limits" run --quiet
	runner=$!
	eventually in_state a running
	hold "$(journal P-1)"
	: >"$T/end"
	eventually in_state b passed P-2
	let_go
	wait "$runner"
	is "$(of a .state) $(of a .attempts)" 'passed 1'
}

# crowd FIELDS: a plan of 150 urgent tasks with these fields, and then the command "last".
crowd() {
	{
		echo 'tasks:'
		seq 150 | sed "s/.*/- { id: t&, prompt: Think, priority: P0, $1 }/"
		echo '- { id: last, run: "true", priority: P3 }'
	} | approved
}

test_tasks_without_a_key_hide_no_command() {
	project
	echo 'rules: [{ text: Never asked }]' | model 'apiKeyEnv: MISSING_KEY'
	crowd 'worker: m'
	exits 4 dshboard run --quiet
	is "$(of last .state)" passed
	has "$(of t150 .reason)" MISSING_KEY
}

test_tasks_that_wait_for_a_lane_hide_no_command() {
	project
	echo '{ maxActiveGenerations: 1, maxConcurrentAgents: 3, preferredWorkers: 3 }' >"$T/limits"
	echo 'rules: [{ gate: never, text: Late }]' | model
	crowd 'worker: m'
	background dshboard --config "$T/limits" run --quiet
	eventually in_state last passed
}

test_deleting_the_state_folder_ends_a_run_with_the_cause() {
	project
	task '' 'echo up; sleep 999'
	background sh -c "dshboard run >'$T/said' 2>&1; echo \$? >'$T/status'"
	eventually sh -c "dshboard log $id | grep -qx ' *up'"
	rm -rf "$(state_folder)" 2>/dev/null || : # the run may write while it goes
	eventually test -s "$T/status"
	is "$(cat "$T/status")" 1
	has "$(cat "$T/said")" 'was deleted or moved while it was in use'
}

# spoil PLAN LINE: cuts that line of its journal short, in place.
spoil() {
	cp "$(journal "$1")" "$T/whole"
	sed "$2s/.\{9\}\$//" "$T/whole" >"$(journal "$1")"
}

is_named() {
	has "$(dshboard inbox)" "$1 cannot go on: $(journal "$1") is damaged"
	exits 1 dshboard doctor
	has "$said" "$(journal "$1") is damaged"
}

is_sound() {
	lacks "$(dshboard inbox)" damaged
	has "$(dshboard doctor)" 'none is damaged'
}

test_damage_is_named_on_any_line_of_any_journal() {
	project
	passes true
	writes 'echo new >n'
	passes true
	dshboard rm P-3
	is_sound
	for damaged in P-1 P-2 P-3; do
		for line in 1 2 3 '$'; do
			spoil "$damaged" "$line"
			is_named "$damaged"
			cat "$T/whole" >"$(journal "$damaged")"
			lacks "$(dshboard inbox)" damaged
		done
	done
	is_sound
	has "$(dshboard inbox)" T-2
}

test_a_journal_that_lost_its_end_or_all_is_named() {
	project
	passes true
	writes 'echo new >n'
	truncate -s -5 "$(journal P-1)"
	is_named P-1
	: >"$(journal P-1)"
	is_named P-1
	head -c 300 /dev/zero >"$(journal P-2)"
	is_named P-2
}

test_the_interface_names_damage_until_it_is_mended() {
	project
	passes true
	spoil P-1 1
	open_term 200 30 dshboard
	shows 'P-1: its journal cannot be used'
	keys i
	shows 'damaged at line 1'
	cat "$T/whole" >"$(journal P-1)"
	dshboard add Another
	hides 'damaged at line 1'
}

test_pruning_keeps_answers() {
	project
	model <<-'EOF'
		rules:
		- { turn: 0, text: Let me look, calls: [{ name: read_file, arguments: { path: a.txt } }] }
		- { text: "The analysis\nin two lines\n", report: { status: done, summary: ok } }
	EOF
	echo 'tasks: [{ id: a, prompt: Study, role: researcher }]' | approved
	dshboard run --quiet
	has "$(dshboard log T-1)" 'read a.txt'
	echo 'keepDays: 0' | configure
	exits 0 dshboard prune --force
	has "$said" 'P-1: removed its logs, except for answers'
	kept=$(dshboard log T-1)
	has "$kept" "$(printf 'The analysis\nin two lines')"
	lacks "$kept" 'read a.txt'
	lacks "$kept" 'Let me look'
	exits 0 dshboard prune
	lacks "$said" P-1
	is "$(dshboard log T-1)" "$kept"
}

# on_small_disk TEST: true outside, where it runs that test again with 16 MB for state.
on_small_disk() {
	if [ -n "${SMALL_DISK:-}" ]; then
		mkdir "$XDG_STATE_HOME"
		mount -t tmpfs -o size=16m tmpfs "$XDG_STATE_HOME"
		return 1
	fi
	unshare -Urm true 2>/dev/null || skip 'no user namespaces'
	(cd "$started_in" && SMALL_DISK=$T TMPDIR=$T unshare -Urm sh "$0" "$1") || die 'on a small disk'
}

free_kilobytes() {
	df -Pk "$XDG_STATE_HOME" | awk 'NR == 2 { print $4 }'
}

# Another file takes the last blocks, and the journal's own last block is made full.
fill_up() {
	size=$(wc -c <"$(journal "$plan")")
	printf "%$((4095 - size % 4096))s" '' >"$T/padding"
	last=$(tail -n 1 "$(journal "$plan")")
	sed '$d' "$(journal "$plan")" >"$T/rest"
	{ cat "$T/rest" "$T/padding" && printf ' %s\n' "$last"; } >"$T/padded"
	cat "$T/padded" >"$(journal "$plan")"
	cat /dev/zero >"$XDG_STATE_HOME/filler" 2>/dev/null || :
	is "$(free_kilobytes)" 0
}

task_fills_the_disk() {
	project
	echo 'maxDiskMb: 1000' | configure
	task "$writer" 'cat /dev/urandom >huge'
	dshboard run >/dev/null 2>&1 || :
	[ "$(free_kilobytes)" -lt 2048 ] || die "$(free_kilobytes) KB are free"
}

test_stop_frees_spare_copies() {
	! on_small_disk test_stop_frees_spare_copies || return 0
	project
	head -c 1500000 /dev/urandom >asset
	git add asset
	writes 'echo new >n'
	test -e "$(state_folder)/copies/spare-0"
	fill_up
	exits 0 dshboard stop "$id"
	is "$(state)" stopped
	[ "$(free_kilobytes)" -gt 2048 ] || die "$(free_kilobytes) KB are free"
	is "$(saved n)" new
}

test_rm_frees_the_copy_that_filled_the_disk() {
	! on_small_disk test_rm_frees_the_copy_that_filled_the_disk || return 0
	task_fills_the_disk
	exits 0 dshboard stop "$id"
	has "$said" "the copy of $id takes"
	exits 0 dshboard rm "$plan"
	has "$said" 'there was no room to save its work'
	[ "$(free_kilobytes)" -gt 12000 ] || die "$(free_kilobytes) KB are free"
	writes 'echo new >n'
}

test_only_force_takes_work_that_cannot_be_saved() {
	! on_small_disk test_only_force_takes_work_that_cannot_be_saved || return 0
	task_fills_the_disk
	exits 0 dshboard prune
	has "$said" "'prune --force' removes it"
	test -n "$(copies)"
	exits 0 dshboard prune --force
	has "$said" "removed the copy of $id"
	[ "$(free_kilobytes)" -gt 12000 ] || die "$(free_kilobytes) KB are free"
	writes 'echo new >n'
}

# The file that network file systems need is used wherever it exists.
test_a_lock_file_and_the_folder_both_keep_writers_out() {
	project
	dshboard add First
	mkdir .dsh/.lock
	echo '*' >.dsh/.lock/.gitignore
	for held in .dsh .dsh/.lock/.gitignore; do
		hold "$held"
		background dshboard add "After $held"
		adder=$!
		eventually waits_for_lock "$adder"
		let_go
		wait "$adder"
	done
	is "$(git status --short --untracked-files=all)" '?? .dsh/tasks.json'
}

started_in=$PWD
run_tests "$@"
