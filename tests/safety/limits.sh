#!/bin/sh
# Limits of memory, processes and disk, and the filter of system calls.
# shellcheck disable=SC2016 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

# Each of these holds a buffer of 30 MB, since nobody reads what it writes.
holds_30_mb='dd if=/dev/zero bs=30M count=1 | sleep 999'

# is_ended_for REASON COMMAND [FIELDS]
is_ended_for() {
	task "${3:-}" "$2"
	dshboard run "$plan" >/dev/null 2>&1 || :
	is "$(state)" failed
	has "$(of t .reason "$plan")" "ended for $1"
}

test_memory_counts_all_processes_and_files_in_memory() {
	project
	echo 'maxMemoryMb: 50' | configure
	reason='using more than 50 MB of memory (maxMemoryMb)'
	is_ended_for "$reason" "$holds_30_mb & $holds_30_mb"
	is_ended_for "$reason" "head -c 30M /dev/zero >/tmp/f; $holds_30_mb"
	is_ended_for "$reason" 'head -c 60M /dev/zero >/dev/shm/f; sleep 999'
	is "$(find "$(state_folder)" -name 'limit-*')" ''
}

test_memory_that_forks_share_counts_once() {
	project
	echo 'maxMemoryMb: 50' | configure
	# The forks live long enough to be measured a few times.
	passes 'set +x; big=$(head -c 5M /dev/zero | tr "\0" x)
		for _ in $(seq 20); do { sleep 0.5; :; } & done; wait'
}

test_a_row_of_nines_is_no_limit() {
	project
	printf '%s: 9999999999999\n' maxMemoryMb maxDiskMb maxProcesses | configure
	# It lives long enough to be measured.
	passes 'sleep 0.3'
}

test_processes_are_limited() {
	project
	echo 'maxProcesses: 20' | configure
	is_ended_for 'running more than 20 processes and threads (maxProcesses)' \
		"for _ in \$(seq 30); do setsid sh -c 'sleep 999; : $T/left' & done; wait"
	eventually gone "$T/left"
}

# Tests beside this one free space too, which hides a write, so these keep writing.
test_disk_counts_what_the_task_wrote() {
	project
	head -c 3M /dev/zero >large
	git add large
	git commit -qm 'Add a large file'
	echo 'maxDiskMb: 2' | configure
	writes 'head -c 1M /dev/zero >new'
	reason='writing more than 2 MB to disk (maxDiskMb)'
	slowly='for _ in $(seq 500); do head -c 1M /dev/zero; sleep 0.05; done'
	is_ended_for "$reason" "$slowly >new" "$writer"
	is_ended_for "$reason" "exec >new; rm new; $slowly" "$writer"
}

test_a_check_that_passes_a_limit_fails() {
	project
	echo 'maxMemoryMb: 20' | configure
	task "$writer, verify: [\"$holds_30_mb\"]" 'echo new >a.txt'
	dshboard run "$plan" >/dev/null 2>&1 || :
	has "$(dshboard result "$id")" 'ended for using more than 20 MB of memory (maxMemoryMb)'
	exits 1 dshboard accept "$id"
}

test_the_model_is_not_asked_again_after_its_command_passed_a_limit() {
	project
	echo 'maxMemoryMb: 100' | configure
	model <<-'EOF'
	{"rules": [{"turn": 0, "calls": [{"name": "write_file", "arguments": {"path": "new", "content": "kept"}},
		{"name": "run_command", "arguments": {"command": "dd if=/dev/zero bs=120M count=1 | sleep 999"}}]},
		{"report": {"status": "done", "summary": "Done"}}]}
	EOF
	is_ended_for 'using more than 100 MB of memory (maxMemoryMb)' '' "$writer, prompt: \"Go\""
	is "$(requests length)" 1
	is "$(saved new)" kept
}

test_an_agent_is_limited_behind_a_launcher() {
	project
	configure <<-EOF
		maxMemoryMb: 20
		launcher: [env]
		worker: it
		agents: { it: { command: [sh, -c, '$holds_30_mb'] } }
	EOF
	is_ended_for 'using more than 20 MB of memory (maxMemoryMb)' '' 'prompt: "Go"'
}

test_only_calls_that_no_build_needs_are_filtered() {
	project
	cp "$DSH_BUILD/tests/bin/try-calls" .
	task '' './try-calls'
	exits 0 dshboard run "$plan"
	has "$(dshboard log "$id")" 'missing: keyctl bpf perf_event_open userfaultfd io_uring_setup.'
	# The kernel never lets a nested sandbox map root.
	[ "$(id -u)" = 0 ] || passes 'bwrap --unshare-all --ro-bind / / true'
}

test_a_clone_cannot_raise_a_limit() {
	project
	mkdir .dsh
	echo 'maxMemoryMb: 20' | configure
	echo 'maxMemoryMb: 2000' >.dsh/config.yaml
	is_ended_for 'using more than 20 MB' "$holds_30_mb"
}

run_tests "$@"
