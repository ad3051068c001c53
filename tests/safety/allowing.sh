#!/bin/sh
# Who decides about hosts and services: the sheet, the inbox, and what a clone or a model cannot do.
# shellcheck disable=SC2016 source=tests/safety/network_lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/network_lib.sh"

# is_refused HOST: a task that needs it fails.
is_refused() {
	task 'network: ["a.test"]' "./connect $1:443 | grep hello"
	exits 1 dshboard run "$plan"
}

inbox_hosts() {
	dshboard inbox --json | jq -r '[.[].hosts // empty] | add // [] | join(" ")'
}

waits_are() {
	[ "$(inbox_hosts)" = "$1" ]
}

test_a_host_is_allowed_once_or_always() {
	network_project
	is_refused b.test
	has "$(dshboard inbox)" "the sandbox refused it b.test, which 'allow $id [--always]' allows"
	exits 1 dshboard allow "$id" c.test
	has "$said" 'it was not refused c.test'
	is "$(dshboard allow "$id")" "b.test is allowed for $id; resume $id to try again"
	is "$(inbox_hosts)" ''
	dshboard resume "$id" >/dev/null 2>&1
	exits 0 dshboard run "$plan"

	is_refused b.test
	dshboard allow "$id" B.test --always >/dev/null
	passes './connect b.test:443 | grep hello' 'network: ["a.test"]'
	passes 'test -z "$https_proxy"'
	is "$(dshboard hosts)" 'b.test  for tasks'
	is "$(dshboard hosts --forget b.test)" ''
	is_refused b.test
	dshboard allow "$id" --never >/dev/null
	is_refused b.test
	is "$(inbox_hosts)" ''
}

test_a_host_leaves_the_inbox_once_its_task_has_passed() {
	network_project
	approved <<-'EOF'
		tasks:
		- { id: reads, network: [a.test], run: './connect b.test:443; true' }
		- { id: writes, network: [a.test], run: './connect c.test:443; echo x >x', writeScopes: [x] }
		- { id: fails, run: 'false' }
	EOF
	dshboard run >/dev/null 2>&1 || :
	is "$(of reads .state) $(of writes .state) $(inbox_hosts)" 'passed review c.test'
	exits 0 dshboard accept T-2
	is "$(inbox_hosts)" ''
}

test_only_a_person_allows_and_never_this_machine() {
	network_project
	task 'network: ["a.test"]' "./connect 127.0.0.1:$port; ./connect b.test:443; ./connect c.test:443; false"
	exits 1 dshboard run "$plan"
	is "$(inbox_hosts)" 'b.test c.test'
	exits 1 dshboard allow "$id" "127.0.0.1:$port"
	exits 2 dshboard allow "$id"
	has "$said" 'was refused b.test, c.test; name one of them'
	rm "$XDG_CONFIG_HOME/dshboard/config.yaml"
	exits 4 dshboard allow "$id" b.test
	has "$said" "allow is a person's decision"
}

test_a_key_allows_a_host_for_a_task_that_is_running() {
	network_project
	task 'network: ["a.test"]' './connect c.test:443; until ./connect b.test:443 | grep hello; do sleep 0.05; done'
	open_term 80 24 dshboard
	eventually waits_are 'c.test b.test'
	shows "$id: the sandbox refused it c.test"
	# The interface may not have seen the second host yet, and then it asks about that apart.
	keys i
	shows "Let $id reach c.test?"
	keys n
	eventually waits_are b.test
	eventually asks_about b.test
	keys a
	eventually in_state t passed "$plan"
	is "$(dshboard hosts | xargs)" 'c.test for nobody b.test for tasks'
}

asks_about() {
	on_screen "reach $1?" || { keys T && false; }
}

test_what_is_allowed_for_tasks_is_not_for_an_agent() {
	network_project
	is_refused b.test
	dshboard allow "$id" --always >/dev/null
	configure <<-'EOF'
		worker: it
		agents: { it: { command: [sh, -c, './connect b.test:443; ./connect p.test:443'], network: [p.test] } }
	EOF
	task 'prompt: "Go"'
	dshboard run "$plan" >/dev/null 2>&1 || :
	is "$(heads upstream | grep ^CONNECT | cut -d' ' -f2 | sort -u)" p.test:443
	dshboard allow "$id" --always >/dev/null
	has "$(dshboard hosts)" 'b.test  for agent it'
}

test_a_planner_and_chat_can_be_allowed_a_host() {
	network_project
	configure <<-'EOF'
		worker: it
		agents: { it: { command: [sh, -c, './connect b.test:443'], network: [p.test] } }
	EOF
	exits 1 dshboard plan 'Do it'
	is "$(inbox_hosts)" b.test
	has "$(dshboard chat Hi)" 403
	is "$(inbox_hosts)" 'b.test b.test'
	exits 0 dshboard allow chat
	has "$(dshboard chat Again)" hello
	is "$(inbox_hosts)" b.test
}

test_a_key_allows_what_a_subagent_was_refused() {
	network_project
	configure <<-'EOF'
		worker: it
		agents: { it: { command: [sh, -c, './connect b.test:443'], network: [p.test] } }
	EOF
	has "$(dshboard subagent Look)" 403
	has "$(dshboard inbox)" "the sandbox refused it b.test, which 'allow A-1"
	open_term 80 24 dshboard
	shows 'A-1: the sandbox refused it b.test'
	keys i
	shows 'Let A-1 reach b.test?'
	keys a
	eventually waits_are ''
	has "$(dshboard chat Hi)" hello
}

test_the_sheet_shows_the_hosts_that_are_always_allowed() {
	network_project
	is_refused b.test
	dshboard allow "$id" --always >/dev/null
	dshboard rm "$plan" >/dev/null 2>&1
	closed=$(echo '{ tasks: [{ id: t, title: T, run: "true" }] }' | dshboard plan --file -)
	lacks "$(dshboard status "$closed")" b.test
	dshboard rm "$closed" >/dev/null 2>&1
	open=$(echo '{ tasks: [{ id: t, title: T, run: "true", network: [a.test] }] }' | dshboard plan --file -)
	has "$(dshboard status "$open")" 'network: b.test, which you always allow'
	open_term 80 24 dshboard
	shows "approve $open"
	keys i
	shows 'b.test, which you always allow'
}

test_never_takes_back_an_earlier_yes() {
	network_project
	is_refused b.test
	dshboard allow "$id" >/dev/null
	dshboard allow "$id" b.test --always >/dev/null
	dshboard allow "$id" b.test --never >/dev/null
	is "$(dshboard hosts)" 'b.test  for nobody'
	dshboard resume "$id" >/dev/null 2>&1
	exits 1 dshboard run "$plan"
	is "$(heads upstream)" ''
}

test_hosts_and_services_are_shown_and_need_approval() {
	project
	plan <<-'EOF'
		{ tasks: [{ id: t, prompt: Look, network: [a.test, "*.b.test"], services: [6379, 5432] }] }
	EOF
	model </dev/null
	exits 4 dshboard run P-1
	sheet=$(dshboard status P-1 | tr -s ' ')
	has "$sheet" 'network: a.test, *.b.test'
	has "$sheet" 'services: ports 6379, 5432 of this machine'
	echo '{ tasks: [{ id: t, prompt: Look }] }' | plan
	echo 'services: [6379]' | configure
	exits 4 dshboard run P-2
	has "$said" 'it asks for the network'
	has "$(dshboard status P-2 | tr -s ' ')" 'services: port 6379 of this machine'
	is "$(requests length)" 0
}

test_configured_services_reach_tasks_and_checks_but_a_clone_grants_none() {
	network_project
	peer redis
	mkdir .dsh
	echo "services: [$port]" >.dsh/config.yaml
	passes "./get $port && exit 1; true"
	is "$(heads redis)" ''
	rm .dsh/config.yaml
	configure <<-EOF
		services: [$port]
		verify: ["./get $port | grep hello"]
	EOF
	writes "./get $port >a.txt"
	has "$(dshboard result "$id")" "pass  ./get $port"
	# A check that may have an effect is not run on the tree before the change as well.
	is "$(heads redis | grep -c ^GET)" 2
}

test_the_setup_runs_a_workers_files_only_with_the_tasks_hosts() {
	network_project
	peer other
	echo true >setup.sh
	git add setup.sh
	git commit -qm 'Add a setup'
	echo 'setup: sh setup.sh' | configure
	writes "echo './get $port; ./connect a.test:443' >setup.sh" 'network: ["a.test"], verify: ["true"]'
	is "$(heads other)" ''
	has "$(heads upstream)" 'CONNECT a.test:443'
}

test_a_proposed_setup_reaches_only_the_registries() {
	network_project
	peer other
	other=$port
	peer registry
	mkdir "$T/bin"
	cat >"$T/bin/npm" <<-EOF
		#!/bin/sh
		[ "\$1" = ci ] || exec echo http://localhost:$port/
		./get $port; ./get $other; ./connect a.test:443; ./connect locked.test:443
		./connect 127.0.0.1:$other; exit 1
	EOF
	chmod +x "$T/bin/npm"
	PATH=$T/bin:$PATH
	echo '{}' >package.json
	echo '{"resolved": "https://locked.test/a.tgz"}' >package-lock.json
	task '' true
	has "$said" "with the project's registries: npm ci"
	exits 0 dshboard run "$plan"
	has "$(heads registry)" GET
	is "$(heads other)$(heads upstream | grep ^CONNECT | cut -d ' ' -f 2)" locked.test:443
	logged "$id" "as 'setup'"
	task "$writer, verify: [\"test -e node_modules\"]" 'touch new'
	dshboard run "$plan" >/dev/null 2>&1 || :
	has "$(result '.checks[0].boundary')" "as 'setup'"
	echo "setup: ./get $other" | configure
	passes true
	has "$(heads other)" GET
}

test_registries_are_those_that_the_tools_name() {
	project
	echo '{ tasks: [{ id: t, run: "true", network: [registries] }] }' >"$T/plan"
	plan <"$T/plan"
	is "$(dshboard show T-1 --json | jq -c .network)" '["registries"]'
	echo '{}' >src/package.json
	printf '@a:registry=http://localhost:4873\n@b:registry=http://169.254.169.254/\n' >src/.npmrc
	mkdir "$T/bin"
	printf '#!/bin/sh\necho https://me:pw@npm.example.test/path/\n' >"$T/bin/npm"
	chmod +x "$T/bin/npm"
	PATH=$T/bin:$PATH
	plan <"$T/plan"
	dshboard add Task --host registries --host a.test >/dev/null
	is "$(dshboard show T-2 --json | jq -c '[.network, .services]')" '[["npm.example.test"],[4873]]'
	is "$(dshboard show T-3 --json | jq -c .network)" '["a.test","npm.example.test"]'
	rm src/package.json
	unset CARGO_HOME
	: >Cargo.toml
	echo 'source = "registry+https://github.com/rust-lang/crates.io-index"' >Cargo.lock
	printf '"dist": {\n"type": "zip",\n"url": "https://php.test/a"\n},\n"url": "https://b.test"\n' >composer.lock
	dshboard add Task --host registries >/dev/null
	is "$(dshboard show T-4 --json | jq -c .network)" '["index.crates.io","static.crates.io","php.test"]'
	: >package.json
	echo '__metadata:' >yarn.lock
	dshboard add Task --host registries >/dev/null
	has "$(dshboard show T-5 --json | jq -c .network)" registry.yarnpkg.com
}

run_tests "$@"
