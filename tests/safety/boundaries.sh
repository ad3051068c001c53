#!/bin/sh
# A check that fails at a boundary names the setting that opens it, and no other check does.
# Commands in single quotes are for the shell in the sandbox.
# shellcheck disable=SC2016,SC2088 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

# checks COMMAND...: makes them the project's checks.
checks() {
	jq -n '{unattended: true, verify: $ARGS.positional}' --args "$@" >"$T/checks.json"
	jq -r 'to_entries[] | "\(.key): \(.value | tojson)"' "$T/checks.json" >"$XDG_CONFIG_HOME/dshboard/config.yaml"
}

# What doctor says of each check: ok, its boundary, or "none".
boundaries() {
	dshboard doctor --project --json | jq -r '.[] | select(.check == "project") |
		if .verdict == "ok" then "ok" else .boundary // "none" end'
}

script_with_a_token() {
	mkdir "$HOME/bin"
	printf '#!/bin/sh\n: ghp_%036d\n' 7 >"$HOME/bin/deploy"
	chmod +x "$HOME/bin/deploy"
	PATH=$HOME/bin:$PATH
}

test_doctor_names_the_setting_and_that_setting_opens_it() {
	project
	script_with_a_token
	echo local.sqlite >.gitignore
	touch local.sqlite .env "$HOME/fixture"
	export STAGE=test REGION=north
	checks deploy 'cat ~/fixture' 'cat .env' 'cat ./local.sqlite' ': ${STAGE:?}' 'test -n "$REGION"' 'test -e a.txt'
	is "$(boundaries)" 'the sandbox hides ~/bin/deploy as a secret; add it to sandboxRead to open it
the sandbox hides ~/fixture; add it to sandboxRead to open it
copies leave out .env as a secret; add it to copyIgnored, with the other ignored paths that they need
copies leave out local.sqlite, which git ignores; add it to copyIgnored, with the other ignored paths that they need
the sandbox withholds $STAGE; add it to sandboxEnv to pass it on
the sandbox withholds $REGION; add it to sandboxEnv to pass it on
ok'
	configure <<-'EOF'
	sandboxRead: [~/bin/deploy, ~/fixture]
	copyIgnored: [.env, local.sqlite]
	sandboxEnv: [STAGE, REGION]
	EOF
	before=$(fingerprint)
	is "$(boundaries | uniq -c | xargs)" '7 ok'
	is "$(fingerprint)$(copies)" "$before"
}

test_a_system_call_that_the_filter_refuses() {
	project
	checks 'echo "io_uring_queue_init: Function not implemented"; false' \
		'echo "No CONFIG_PERF_EVENTS=y kernel support configured?"; false' \
		'echo "frobnicate: Function not implemented"; echo "io_uring: ok"; false'
	is "$(boundaries | cut -d';' -f1)" 'the sandbox refuses the system calls for io_uring
the sandbox refuses the system calls for perf_event
none'
}

test_a_port_and_the_network() {
	project
	serve </dev/null
	port=$(cat "$T/model/port")
	checks "bash -c ': >/dev/tcp/127.0.0.1/$port'" 'echo "curl: (6) Could not resolve host: a.invalid"; false'
	exits 1 dshboard doctor --project
	has "$said" "the sandbox cannot reach this machine's port $port; 'services: [$port]'"
	has "$said" "the sandbox has no network; 'network: [HOST]'"
	has "$said" 'Connection refused'
}

test_a_registry_that_asks_for_its_login() {
	project
	printf 'registry=https://npm.example/\n//npm.example/:_authToken=mine\n' >"$HOME/.npmrc"
	refused() {
		echo "\"echo '401 Unauthorized - GET https://$1/a'; false\""
	}
	task "$writer, network: true, verify: [$(refused npm.example), $(refused other.example)]" 'touch new'
	dshboard run >/dev/null 2>&1 || :
	is "$(result '.checks[].boundary')" 'the sandbox hides the login in ~/.npmrc; add that file to sandboxRead to open it
null'
}

test_no_boundary_is_named_without_evidence() {
	project
	echo '*.o' >.gitignore
	touch .env main.o "$HOME/fixture"
	export STAGE=test
	checks false 'cat ~/absent absent' 'rm a.txt; cat a.txt' 'rm main.o; cat main.o' ': ${ABSENT:?}' \
		'echo .env ~/fixture STAGE; false' 'test -n "${STAGE:-}"' 'echo "LC_ALL is not set"; false' \
		'echo "localhost:0: Connection refused"; false' "cat $XDG_CONFIG_HOME/dshboard/config.yaml"
	echo 'copyIgnored: [main.o]' | configure
	is "$(boundaries | uniq -c | xargs)" '10 none'
}

test_doctor_runs_checks_only_when_asked() {
	project
	has "$(dshboard doctor --project)" 'it has no checks'
	checks false
	lacks "$(dshboard doctor)" 'in a copy'
}

test_a_result_names_the_boundary_to_the_person_alone() {
	project
	script_with_a_token
	model <<-'EOF'
	rules:
	- { turn: 0, calls: [{ name: write_file, arguments: { path: new, content: x } }] }
	- report: { status: done, summary: Done }
	EOF
	task "$writer"', prompt: "Go", verify: ["deploy"]'
	dshboard run >/dev/null 2>&1 || :
	has "$(result '.checks[0].boundary')" '~/bin/deploy as a secret; add it to sandboxRead'
	has "$(dshboard result "$id")" 'add it to sandboxRead'
	has "$(requests '.[].body')" 'deploy: '
	lacks "$(requests '.[].body')" 'the sandbox hides'
}

test_a_command_task_names_the_boundary_to_the_person_alone() {
	project
	touch .env
	task 'readOnly: true' 'cat .env'
	dshboard run >/dev/null 2>&1 || :
	has "$(result .boundary)" 'copies leave out .env as a secret'
	has "$(dshboard result "$id")" 'add it to copyIgnored'
	told=$(jq -nc --arg id "$id" '{jsonrpc: "2.0", id: 1, method: "tools/call",
		params: {name: "orchestra_board", arguments: {taskId: $id}}}' | dshboard mcp)
	has "$told" 'No such file'
	lacks "$told" copyIgnored
}

run_tests "$@"
