#!/bin/sh
# Commands of models that only read.
# shellcheck disable=SC2016 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

# What the tools gave in the last request, on one line.
tool_results() {
	requests '.[-1].body.messages | map(select(.role == "tool").content | gsub("\\s+"; " ")) | join("|")'
}

test_what_a_reader_writes_is_its_own() {
	project
	model <<-'EOF'
	rules:
	- { last: build, calls: [
	    { name: read_file, arguments: { path: src/b.txt } },
	    { name: run_command, arguments: { command: "echo made >out; echo changed >src/b.txt" } },
	    { name: run_command, arguments: { command: "cat out; git log --format=%s" } },
	    { name: read_file, arguments: { path: src/b.txt } } ] }
	- { last: inspect, calls: [
	    { name: read_file, arguments: { path: src/b.txt } },
	    { name: run_command, arguments: { command: "git status --short; cat src/b.txt" } } ] }
	- { text: Done. }
	EOF
	before=$(fingerprint)
	# This keeps one scheduler, and so the files that readers share, for both of them.
	echo '{summary: Wait, tasks: [{id: w, run: "echo up; sleep 999"}]}' | approved
	background dshboard run >/dev/null 2>&1
	eventually logged T-1 up
	exits 0 dshboard subagent build
	is "$(tool_results)" '1→b |exit status 0 |exit status 0 made First |1→changed '
	exits 0 dshboard chat inspect
	is "$(tool_results)" '1→b |exit status 0 b '
	is "$(fingerprint)" "$before"
}

test_a_reader_has_no_network_even_if_its_task_asks() {
	project
	model <<-'EOF'
	rules:
	- { turn: 0, calls: [{ name: run_command, arguments: { command: "readlink /proc/self/ns/net" } }] }
	- { report: { status: done, summary: Looked } }
	EOF
	task 'prompt: "Look", network: true'
	exits 0 dshboard run
	has "$(tool_results)" 'exit status 0 net:'
	lacks "$(tool_results)" "$(readlink /proc/self/ns/net)"
}

test_no_commands_without_the_sandbox() {
	project
	echo 'sandbox: off' | configure
	model <<-EOF
	rules:
	- { turn: 0, calls: [{ name: run_command, arguments: { command: "touch $T/ran" } }] }
	- { text: Done. }
	EOF
	exits 0 dshboard subagent look
	is "$(requests '[.[0].body.tools[].function.name] | join(" ")')" 'read_file list_files search'
	has "$(tool_results)" "you have no tool 'run_command'"
	test ! -e "$T/ran"
}

run_tests "$@"
