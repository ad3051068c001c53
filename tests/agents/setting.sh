#!/bin/sh
# Command agents, presets, what an agent can see, and the launcher.
# shellcheck source=tests/agents/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/agents/lib.sh"

DONE='echo "{\"status\":\"done\",\"summary\":\"Done\"}"'

# command_agent ENTRY: a project whose worker is the agent with that entry.
command_agent() {
	[ -d .git ] || project
	printf 'worker: it\nagents: { it: { %s } }\n' "$1" | configure
}

test_command_agent() {
	project
	program ./agent.sh <<-EOF
		#!/bin/sh
		cat >src/brief
		echo 'Thinking aloud' >&2
		$DONE
	EOF
	command_agent 'command: [./agent.sh]'
	writer ''
	exits 4 dshboard run
	has "$(dshboard log T-1)" 'Thinking aloud'
	is "$(of t .report.summary)" Done
	dshboard reject T-1 'Even louder'
	exits 4 dshboard run
	dshboard accept T-1
	for part in 'Rules that always hold' 'Make it loud' '"summary":"Done"' 'Even louder'; do
		has "$(cat src/brief)" "$part"
	done
}

test_brief_in_a_file_and_status_0_is_no_evidence() {
	command_agent 'command: [grep, -c, Make it loud, "{brief}"]'
	reader
	exits 4 dshboard run
	is "$(of t .state) $(of t .report.summary)" 'review 1'
}

test_a_failing_command_agent() {
	printf '#!/bin/sh\n%s\necho "No key" >&2\nexit 7\n' "$DONE" | program "$T/tools/it"
	command_agent "command: [$T/tools/it]"
	reader
	exits 1 dshboard run
	is "$(of t .reason)" 'it ended with exit status 7 before it had finished: No key'
}

test_variables() {
	export PASSED=passed-value-1 HIDDEN=hidden-value-2
	program "$T/tools/it" <<-'EOF'
		#!/bin/sh
		env
		echo "length ${#PASSED} $PASSED" >&2
		exit 1
	EOF
	command_agent "command: [$T/tools/it], env: [PASSED, UNSET, MODE=plain-text, MY_KEY=written-value-3]"
	reader
	exits 1 dshboard run
	has "$(of t .reason)" 'length 14 [secret]'
	has "$(dshboard log T-1)" MODE=plain-text
	exits 1 grep -rE 'HIDDEN|UNSET|-value-[123]' "$(state_folder)" .dsh
}

test_the_program_is_seen_and_the_home_is_not() {
	echo private >~/diary
	echo '{}' >~/package.json
	mkdir -p ~/bin ~/links ~/lang/lib ~/npm/node_modules/dependency
	echo library >~/lang/lib/file
	echo dependency >~/npm/node_modules/dependency/file
	mkdir ~/lang/bin
	cp /bin/sh ~/lang/bin/real
	ln -s ../lang/bin/real ~/bin/lang
	program ~/npm/node_modules/it/main <<-'EOF'
		#!/usr/bin/env lang
		cat ~/lang/lib/file ~/npm/node_modules/dependency/file ~/diary ~/links/other | xargs
	EOF
	echo other >~/links/other
	ln -s ../npm/node_modules/it/main ~/links/it
	ln -s ~/links/it ~/bin/it
	command_agent 'command: [it]'
	reader
	PATH=$HOME/bin:$PATH exits 4 dshboard run
	is "$(of t .report.summary)" 'library dependency'
}

copies_are_its_own() {
	mkdir -p ~/.it/history "$XDG_CONFIG_HOME/it" ~/dotfiles
	echo settings >~/dotfiles/rc
	ln -s ~/dotfiles/rc ~/.it/rc
	echo moved >"$XDG_CONFIG_HOME/it/rc"
	echo login >~/.it.json
	: >~/.it/history/old
	program "$T/tools/it" <<-'EOF'
		#!/bin/sh
		{ cat ~/.it/rc ~/.config/it/rc ~/.it.json; ls ~/.it; } | xargs
		for file in ~/.it/rc ~/.it/new ~/.config/it/rc ~/.it.json; do echo changed >"$file" || exit; done
	EOF
	command_agent "command: [$T/tools/it], writable: [~/.it, ~/.it/sub, ~/.config/it, ~/.it.json, ~/.no.json], omit: [history]"
	reader
	exits 4 dshboard run
	# It gave no report, so it ran again for the reminder, and found its own changes.
	is "$(of t .report.summary | grep . | paste -sd /)" 'settings moved login rc/changed changed changed new rc'
	is "$({ cat ~/.it/rc "$XDG_CONFIG_HOME/it/rc" ~/.it.json && ls ~/.it; } | xargs)" 'settings moved login history rc'
	dshboard rm P-1
	is "$(agent_homes)" 0
}

test_writable_folders_are_copies() {
	copies_are_its_own
}

test_writable_folders_are_copies_without_the_sandbox() {
	echo 'sandbox: off' | configure
	copies_are_its_own
}

test_the_home_is_never_given() {
	project
	configure <<-EOF
		agents: { a: { command: [ls], writable: ["~"] }, b: { command: [ls], readable: [$T] } }
	EOF
	approved P-1 <<-EOF
		{ summary: Plan, tasks: [{ id: a, title: A, prompt: Go, worker: a }, { id: b, title: B, prompt: Go, worker: b }] }
	EOF
	exits 1 dshboard run
	has "$(of a .reason)" "$HOME cannot be writable"
	has "$(of b .reason)" "$T cannot be readable"
}

test_a_preset_and_its_overlay() {
	project
	acp_program opencode <<-'EOF'
		arguments=$*
		on_prompt() {
			[ "$(readlink /proc/self/ns/net)" != "$NET" ] || shared=shared
			report "$arguments $OPENCODE_DISABLE_AUTOUPDATE ${#OPENCODE_SERVER_PASSWORD} ${shared:-alone}"
		}
	EOF
	PATH=$T/tools:$PATH
	printf 'worker: opencode\nagents:\n  opencode:\n    env: ["NET=%s"]\n' "$(readlink /proc/self/ns/net)" | configure
	has "$(dshboard doctor)" "opencode is $T/tools/opencode"
	reader
	exits 0 dshboard run
	is "$(of t .report.summary)" 'acp 1 64 alone'
	printf '    acp: [opencode, other]\n    network: true\n' | configure
	dshboard dispatch T-1
	exits 0 dshboard run
	is "$(of t .report.summary)" 'other 1 64 shared'
}

# queue: a launcher that holds each job until $T/go exists, and notes a SIGTERM in $T/withdrawn.
queue() {
	program "$T/tools/queue" <<-EOF
		#!/bin/sh
		exec 3>&2 2>/dev/null
		trap ': >$T/withdrawn; exit 143' TERM
		echo 'job is queued' >&3
		until [ -e $T/go ]; do sleep 0.02; done
		exec "\$@" 2>&3 3>&-
	EOF
	echo "launcher: [$T/tools/queue]" | configure
}

test_time_in_the_queue_is_free() {
	agent 'startTimeoutMs: 2000' </dev/null
	queue
	printf 'commandTimeoutMs: 2000\nmaxConcurrentAgents: 4\npreferredWorkers: 4\n' | configure
	approved P-1 <<-EOF
		{ summary: Plan, tasks: [{ id: agent, title: A, prompt: Go }, { id: run, title: B, run: "echo out; exit 5" },
		  { id: slow, title: C, run: sleep $(marker) }] }
	EOF
	background dshboard run --quiet
	for id in 1 2 3; do
		eventually logged "T-$id" 'job is queued'
	done
	# What is tested is that a duration has no effect.
	sleep 2.1
	: >"$T/go"
	eventually in_state slow failed
	has "$(of slow .reason)" commandTimeoutMs
	is "$(of agent .state) $(of run .report.summary)" 'passed exit status 5'
	is "$(of run '.report.evidence[0]')" "$(printf 'job is queued\nout')"
}

test_a_queued_job_is_withdrawn() {
	agent </dev/null
	queue
	reader
	background dshboard run --quiet
	eventually logged T-1 'job is queued'
	kill -KILL $!
	eventually rm "$T/withdrawn" 2>/dev/null
	background dshboard run --quiet
	eventually queued_twice
	dshboard stop T-1
	eventually in_state t stopped
	test -e "$T/withdrawn"
}

queued_twice() {
	[ "$(dshboard log T-1 | grep -c 'job is queued')" = 2 ]
}

test_a_launcher_that_refuses() {
	agent </dev/null
	echo 'launcher: [sh, -c, "echo no partition >&2; exit 2"]' | configure
	reader
	exits 1 dshboard run
	is "$(of t .reason)" 'it was not started by the launcher (exit status 2): no partition'
}

run_tests "$@"
