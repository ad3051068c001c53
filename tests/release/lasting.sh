#!/bin/sh
# What must go on working: stored data, and a machine that lets us down.
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/tui/lib.sh"

test_format_1_opens() {
	stored=$DSH_SOURCE/tests/release/stored/1
	configure <"$stored/config.yaml"
	dshboard add First
	mkdir -p "$(state_folder)/plans/open"
	cat "$stored/tasks.json" >.dsh/tasks.json
	for journal in "$stored"/*.jsonl; do
		cat "$journal" >"$(state_folder)/plans/open/${journal##*/}"
	done
	exits 0 dshboard list '#api' @sam
	is "$said" "$(printf 'T-1\ttodo\tP1\tFix login 修复')"
	is "$(dshboard status P-1 --json | jq -r '[.status, .tasks[].state] | join(" ")')" 'waiting passed blocked passed review queued'
	is "$(of ask .reason) $(of read .report.summary)" 'NEED_FILE: the schema Read it'
	has "$(dshboard result T-5)" 'A c.txt +1 -0'
	has "$(dshboard rules)" 'L3 Keep it short'
}

# With the workspace and the state folder on a small file system of this test's own.
on_a_small_disk() {
	project
	echo 'tasks: [{ id: a, run: echo new >>a.txt, readOnly: false, writeScopes: [a.txt] }]' | approved
	dshboard add Kept
	cat /dev/zero >"$T/small/filler" 2>/dev/null || :
	exits 1 dshboard add Refused
	has "$said" 'No space left'
	exits 1 dshboard run
	rm "$T/small/filler"
	is "$(dshboard list --json | jq -r 'map(.title) | sort | join(" ")')" 'Kept a'
	dshboard resume P-1
	exits 4 dshboard run
	cat /dev/zero >"$T/small/filler" 2>/dev/null || :
	exits 1 dshboard accept T-1
	is "$(git diff)" ''
	rm "$T/small/filler"
	dshboard accept T-1
	is "$(git log -1 --format=%s) $(tail -n 1 a.txt)" 'a new'
}

test_a_full_disk_loses_nothing() {
	mkdir "$T/small"
	bwrap --setenv T "$T" --dev-bind / / --size 4000000 --tmpfs "$T/small" \
		sh "$DSH_SOURCE/tests/release/lasting.sh" --inside
}

# read_only FOLDER ARGS...: by a mount, since modes do not hold root back.
read_only() {
	folder=$1
	shift
	bwrap --dev-bind / / --ro-bind "$folder" "$folder" dshboard "$@"
}

test_a_read_only_folder_loses_nothing() {
	project
	echo 'tasks: [{ id: a, run: echo new >>a.txt, readOnly: false, writeScopes: [a.txt] }]' | approved
	exits 4 dshboard run
	before=$(fingerprint && cksum .dsh/tasks.json)
	for place in "$PWD" "$XDG_STATE_HOME"; do
		exits 1 read_only "$place" add Refused
		has "$said" 'Read-only file system'
		exits 1 read_only "$place" accept T-1
		has "$said" 'Read-only file system'
		is "$(read_only "$place" list | cut -f4)" a
		has "$(read_only "$place" diff T-1)" +new
		is "$(fingerprint && cksum .dsh/tasks.json)" "$before"
	done
	dshboard accept T-1
	is "$(git log -1 --format=%s) $(tail -n 1 a.txt)" 'a new'
}

test_a_hung_up_terminal_loses_nothing() {
	project
	model <<-'EOF'
		rules: [{ text: Working., gate: go, report: { status: done, summary: Finished } }]
	EOF
	echo 'tasks: [{ id: a, prompt: Look }]' | approved
	open_term 80 24 "sh -c 'echo \$\$ >$T/pid; exec dshboard'"
	eventually requested 1
	keys N Saved Enter
	shows 'T-2'
	keys N 'Half a thought'
	shows 'Half a thought'
	term new-session -d -s spare \; kill-session -t 0
	eventually has_ended "$(cat "$T/pid")"
	is "$(dshboard list | cut -f4 | grep -c Saved)" 1
	release go
	open_term 80 24 dshboard
	eventually in_state a passed
	shows ' help'
	keys N
	shows 'Half a thought'
}

test_an_open_board_tells_of_a_failed_write_and_goes_on() {
	project
	open_term 120 24 'exec dshboard'
	shows 'To Do'
	board=$(board_process "$(term display -p '#{pane_pid}')")
	prlimit --pid "$board" --fsize=1:
	echo 'tasks: [{ id: a, run: "true" }]' | approved
	shows 'the journal of P-1: cannot append: File too large'
	prlimit --pid "$board" --fsize=unlimited:
	eventually in_state a passed
}

# Stored times that lie far ahead are what a clock that was set back leaves behind.
test_a_clock_that_was_set_back() {
	project
	echo 'tasks: [{ id: a, run: exit 1 }, { id: b, run: "true", dependsOn: a }]' | approved
	exits 1 dshboard run
	dshboard add Before
	sed -i 's/"updatedAt": "20/"updatedAt": "29/' .dsh/tasks.json
	sed -i 's/"at":1/"at":9/' "$(state_folder)"/plans/open/*
	dshboard edit T-1 --status 'done'
	dshboard run
	dshboard edit T-3 --title After
	dshboard undo
	is "$(dshboard list --status todo | cut -f4) $(plan_status)" 'Before completed'
}

if [ "${1:-}" = --inside ]; then
	set -eu
	export XDG_STATE_HOME="$T/small/state"
	mkdir "$T/small/ws"
	cd "$T/small/ws"
	on_a_small_disk
else
	run_tests "$@"
fi
