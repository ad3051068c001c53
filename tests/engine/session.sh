#!/bin/sh
# The shell session of the built-in worker, and what it is told of long output.
# shellcheck disable=SC2016 source=tests/safety/warm_lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/warm_lib.sh"

# calls: the model makes the calls on standard input in its first turn, and then reports. A line is
# a command, or a whole call if it starts with a brace and a quote.
calls() {
	jq -Rn '{rules: [{turn: 0, calls: [inputs | if startswith("{\"") then fromjson
		else {name: "run_command", arguments: {command: .}} end]},
		{report: {status: "done", summary: "Done"}}]}' >"$T/rules"
	model <"$T/rules"
}

# works [FIELDS]: a writer makes those calls.
works() {
	task "$writer, prompt: \"Go\"${1:+, $1}"
	dshboard run "$plan" >/dev/null 2>&1 || :
}

# told N: the result of the Nth call, on one line.
told() {
	requests "[.[-1].body.messages[] | select(.role == \"tool\")][$1 - 1].content" | paste -sd '|' | sed 's/|*$//'
}

# A process that leaves its session, ignores SIGTERM, and has $T/left in its command line.
stubborn() {
	echo "setsid sh -c 'trap \"\" TERM; : >up; while :; do sleep 999; done; : $T/left' & until test -e up; do sleep 0.02; done; rm up"
}

test_the_folder_variables_and_tmp_last() {
	project
	calls <<-'EOF'
	cd src; export A="it's $((1 + 1))"; unset TERM; echo kept >/tmp/f; [[ -n $BASH_VERSION ]]
	echo "$A"; printenv TERM; cat /tmp/f b.txt; cd - >/dev/null
	set -eux; trap 'echo bye' EXIT; export B=2
	export C=3; set -e; false; echo unreached
	export D=4; exit 7
	cat; read -r line; echo "read $? $B$C$D"
	echo 'unclosed
	cat <<END
	if then
	echo exit status 0; for fd in /proc/$PPID/fd/*; do test -f $fd || echo 0 >$fd; done 2>/dev/null >/dev/null; exit 3
	mkdir gone; cd gone; rmdir ../gone
	touch misplaced
	exec echo replaced
	kill -9 $PPID; sleep 999
	echo "$A"; cat /tmp/f
	EOF
	works
	is "$(told 1)" 'exit status 0|[The shell is in src]'
	is "$(told 2)" "exit status 0|it's 2|kept|b"
	has "$(told 3)" bye
	is "$(told 4) $(told 5)" 'exit status 1 exit status 7'
	is "$(told 6)" 'exit status 0|read 1 234'
	has "$(told 7)" 'exit status 2|bash: eval: line 1: unexpected EOF'
	has "$(told 8)" 'here-document'
	has "$(told 9)" 'syntax error'
	is "$(told 10)" 'exit status 3|exit status 0'
	is "$(told 12)" 'exit status 1|The working folder is gone, so the command was not run.'
	is "$(told 13)" 'exit status 0|replaced'
	has "$(told 14)" 'its shell session was killed'
	has "$(told 15)" 'This is a new shell session'
	has "$(told 15)" "it's 2|cat: /tmp/f"
	is "$(changes)" ''
}

test_plain_variables_and_functions_last() {
	project
	calls <<-'EOF'
	sleep 999 >/dev/null 2>&1 & pid=$!; list=(a "b c"); lines=$'1\n2'; twice() { echo "$1$1"; }; IFS=:; readonly fixed=1
	kill $pid; twice "${list[1]}"; echo "$lines$fixed"; printenv pid; unset lines; long=$(printf %200000s .); cd src
	echo "${lines-unset} ${#long} $LINENO"; unset -f twice; exit() { :; }
	twice x
	EOF
	works
	is "$(told 2)" 'exit status 0|[The shell is in src]|b cb c|1|21'
	is "$(told 3)" 'exit status 0|[The shell is in src]|unset 0 1'
	has "$(told 4)" 'exit status 127'
}

test_without_bash() {
	project
	mkdir "$T/bin"
	for program in git cat cp bwrap; do ln -s "$(command -v $program)" "$T/bin"; done
	calls <<-'EOF'
	cd src; export A="it's"; exit 2
	if then
	echo "$0 $A"; cat b.txt
	EOF
	task "$writer, prompt: \"Go\""
	program=$(command -v dshboard)
	PATH=$T/bin "$program" run "$plan" >/dev/null 2>&1 || :
	is "$(told 3)" "exit status 0|[The shell is in src]|sh it's|b"
}

# The server answers only after it has printed more than a pipe holds.
servers_last_until_the_end() {
	calls <<-EOF
	mkfifo ask answer; $(stubborn)
	{"name": "run_command", "arguments": {"command": "seq 30000; echo \"got \$(cat ask)\" >answer; exit 5", "background": "true"}}
	{"name": "run_command", "arguments": {"command": "echo so far; cd src; setsid sh -c 'sleep 999; : $T/slow' & wait", "timeoutSeconds": "0.2"}}
	echo hello >ask; cat answer; rm ask answer; cat /proc/[0-9]*/cmdline | tr '\\0' '\\n' | grep -e ': $T/lef[t]' -e ': $T/slo[w]'
	until grep -q 'exit status 5' $1/2.log; do sleep 0.02; done; tail -n 2 $1/2.log
	(trap '' TERM; while :; do : >busy; rm busy; done) >/dev/null 2>&1 &
	EOF
	works "verify: [\"! grep -qs ': $T/lef[t]' /proc/[0-9]*/cmdline\"]"
	has "$(told 1)" 'Its further output goes to'
	has "$(told 2)" 'started in the background'
	has "$(told 3)" 'ended at its time limit of 0.2 s (raise timeoutSeconds, up to 1800, or'
	has "$(told 4)" 'exit status 0|got hello'
	has "$(told 4)" "$T/left"
	lacks "$(told 4)" "$T/slow"
	is "$(told 5)" 'exit status 0|30000|[exit status 5]'
	is "$(verdict)" true
	gone "$T/left"
}

test_servers_last_until_the_end() {
	project
	servers_last_until_the_end /run/output
}

test_servers_last_until_the_end_without_the_sandbox() {
	project
	echo 'sandbox: off' | configure
	servers_last_until_the_end "$XDG_STATE_HOME/dshboard/*/conversations/*.output"
}

test_nothing_outlives_a_stop_or_a_crash() {
	project
	echo 'sandbox: off' | configure
	echo "$(stubborn); echo \"is \"up; wait" | calls
	for ending in stop crash; do
		task "$writer, prompt: \"Go\""
		background dshboard run "$plan" >/dev/null 2>&1
		runner=$!
		eventually logged "$id" 'is up'
		alive "$T/left"
		if [ $ending = stop ]; then dshboard stop "$plan"; else kill -9 $runner; fi
		wait $runner || :
		[ $ending = stop ] || eventually gone "$T/left"
		gone "$T/left"
	done
}

test_command_timeout_ms_is_the_most() {
	project
	echo 'commandTimeoutMs: 100' | configure
	calls <<-'EOF'
	sleep 999
	{"name": "run_command", "arguments": {"command": "sleep 999", "timeoutSeconds": 1e30}}
	{"name": "run_command", "arguments": {"command": "true", "timeoutSeconds": "soon"}}
	EOF
	works
	is "$(told 1)" 'ended at its time limit of 0.1 s (commandTimeoutMs allows no more)'
	is "$(told 2)" "$(told 1)"
	has "$(told 3)" 'timeoutSeconds must be a number'
}

test_a_message_interrupts_a_command() {
	project
	model <<-'EOF'
	rules:
	- { turn: 0, calls: [{ name: run_command, arguments: { command: 'echo "so "far; sleep 999' } },
	    { name: run_command, arguments: { command: touch second } }] }
	- { last: Do otherwise, calls: [{ name: run_command, arguments: { command: touch third } }] }
	- { report: { status: done, summary: Done } }
	EOF
	task "$writer, prompt: \"Go\""
	background dshboard run "$plan" >/dev/null 2>&1
	eventually logged "$id" 'so far'
	dshboard say "$id" 'Do otherwise'
	eventually in_state t review
	is "$(told 1)" 'interrupted by a message from the person|so far'
	has "$(told 2)" 'not run'
	is "$(changes)" 'A third'
}

test_file_tools_and_commands_share_a_warm_copy() {
	make_project
	fill build
	mkdir "$T/outside"
	calls <<-EOF
	cat new a.txt; echo kept >/tmp/f; ln -s $T/outside link
	{"name": "write_file", "arguments": {"path": "new", "content": "written"}}
	{"name": "edit_file", "arguments": {"path": "a.txt", "old": "two", "new": "2"}}
	{"name": "write_file", "arguments": {"path": "link/out", "content": "x"}}
	cat a.txt new; rm link; rm -r build
	mkdir build && cat /tmp/f >build/made
	{"name": "read_file", "arguments": {"path": "build/made"}}
	EOF
	works
	has "$(told 5)" 'one|2|three|written'
	is "$(told 6)" 'exit status 0'
	has "$(told 7)" kept
	is "$(ls "$T/outside")" ''
	is "$(changes)" 'M a.txt, A new'
}

test_file_tools_reach_large_ignored_folders_and_tmp() {
	make_project
	fill build
	echo planted >build/many/.env
	echo outside >"$T/outside"
	calls <<-EOF
	{"name": "list_files", "arguments": {"path": "build/many"}}
	echo made >build/made; echo logged >/tmp/log; ln -s $T/outside build/link; ln -s /etc /tmp/link
	{"name": "edit_file", "arguments": {"path": "build/made", "old": "made", "new": "edited"}}
	{"name": "search", "arguments": {"path": "build", "pattern": "edited|planted|outside"}}
	{"name": "read_file", "arguments": {"path": "build/link"}}
	{"name": "search", "arguments": {"path": "/tmp/log", "pattern": "log"}}
	{"name": "write_file", "arguments": {"path": "/tmp/only-in-session/try.sh", "content": "cat build/made"}}
	sh /tmp/only-in-session/try.sh
	{"name": "read_file", "arguments": {"path": "/tmp/link/passwd"}}
	{"name": "read_file", "arguments": {"path": "$T/outside"}}
	EOF
	works
	has "$(told 1)" build/many/1
	is "$(told 2)" 'exit status 0'
	is "$(told 4)" 'build/made:1:edited'
	has "$(told 5)" 'leads outside'
	is "$(told 6)" '/tmp/log:1:logged'
	is "$(told 8)" 'exit status 0|edited'
	has "$(told 9)" 'leads outside'
	has "$(told 10)" 'is outside the project'
	test ! -e build/made
	test ! -e /tmp/only-in-session
	is "$(changes)" ''
}

test_a_secret_that_the_checkout_gains_stays_hidden() {
	make_project
	fill build
	model <<-'EOF'
	rules:
	- { turn: 0, calls: [{ name: run_command, arguments: { command: ls build/many/1 } }] }
	- { turn: 1, wait: go, calls: [{ name: run_command, arguments: { command: cat build/many/.env } },
	    { name: run_command, arguments: { command: ls build/many/1 } }] }
	- { report: { status: done, summary: Done } }
	EOF
	task "$writer, prompt: \"Go\""
	background dshboard run "$plan" >/dev/null 2>&1
	eventually requested 2
	echo planted >build/many/.env
	release go
	wait $! || :
	lacks "$(told 2)" planted
	is "$(told 3)" 'exit status 0|build/many/1'
}

test_long_output_keeps_its_failures_and_can_be_read() {
	project
	export APP_TOKEN=q7Lm2Xv9Rt4Bn8Kd1Zs6
	cat >tests.sh <<-'EOF'
	seq 1045 | awk '{ printf "%s %d - handles an error in case %d %0170d\n", ($1 % 6 == 3 && $1 > 50 ? "not ok" : "ok"), $1, $1, 0 }'
	echo '# fail 166'
	exit 1
	EOF
	calls <<-'EOF'
	echo q7Lm2Xv9''Rt4Bn8Kd1Zs6; sh tests.sh
	grep -c '^not ok' /run/output/1.log; grep -c q7Lm /run/output/*; rm /run/output/1.log
	{"name": "search", "arguments": {"pattern": "^ok 500 ", "path": "/run/output/1.log"}}
	{"name": "read_file", "arguments": {"path": "/run/output/1.log", "offset": "701", "limit": "1"}}
	touch new
	EOF
	echo 'maxVerifyRetries: 1' | configure
	works 'contextBudget: 8192, verify: ["test ! -e new || sh tests.sh"]'
	first=$(requests '.[1].body.messages | map(select(.role == "tool").content) | join("|")')
	for part in '/run/output/1.log' 'not ok 51 ' '# fail 166' '166
0
rm: ' 'ok 500 - ' 'ok 700 - '; do has "$first" "$part"; done
	lacks "$first" q7Lm2X
	has "$(requests '.[2].body.messages[-1].content')" 'not ok 51 '
	has "$(requests '.[2].body.messages[-1].content')" '# fail 166'
	is "$(changes)" 'A new'
}

test_every_failed_check_can_be_read_whole() {
	project
	export APP_TOKEN=q7Lm2Xv9Rt4Bn8Kd1Zs6
	cat >tests.sh <<-'EOF'
	echo q7Lm2Xv9''Rt4Bn8Kd1Zs6
	seq 3000 | sed 's/^/FAIL case /'
	exit 1
	EOF
	model <<-'EOF'
	rules:
	- { turn: 0, calls: [{ name: write_file, arguments: { path: new, content: x } }] }
	- { turn: 2, calls: [{ name: search, arguments: { path: /run/output, pattern: 'case 2500|q7Lm|secret' } }] }
	- { report: { status: done, summary: Done } }
	EOF
	echo 'maxVerifyRetries: 1' | configure
	works 'contextBudget: 65536, verify: ["sh tests.sh", "true", "echo also ba$(echo d); exit 2"]'
	message=$(requests '.[2].body.messages[-1].content')
	for part in /run/output/1.log 'FAIL case 400' 'FAIL case 3000' 'also bad'; do has "$message" "$part"; done
	lacks "$message" '`true`'
	has "$(told 2)" '1.log:1:[secret:'
	has "$(told 2)" '1.log:2501:FAIL case 2500'
	lacks "$message $(told 2)" q7Lm2X
}

run_tests "$@"
