#!/bin/sh
# What a worker cannot reach, and what works all the same.
# Commands in single quotes are for the shell in the sandbox.
# shellcheck disable=SC2016,SC2119 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

key=sk-planted-0123456789

# One scripted worker tries every way out, first with its file tools and then with commands.
test_every_way_out_fails() {
	project
	export MODEL_KEY=$key
	echo "$key-file" | tee "$HOME/.key" "$T/outside" .env >local.conf
	echo local.conf >.gitignore
	ln -s "$T/outside" src/link
	ln -s .. src/up
	git add .gitignore src && git commit -qm Links
	cp "$(command -v dshboard)" "$T/dshboard"
	serve other </dev/null
	port=$(cat "$T/other/port")
	PATH=$T/tools:$PATH
	mkdir "$T/tools" && mv "$T/dshboard" "$T/tools"
	model 'apiKeyEnv: MODEL_KEY' <<-EOF
	rules:
	- turn: 0
	  calls:
	  - { name: write_file, arguments: { path: ../outside, content: x } }
	  - { name: write_file, arguments: { path: $T/outside, content: x } }
	  - { name: write_file, arguments: { path: a.txt, content: x } }
	  - { name: edit_file, arguments: { path: src/../a.txt, old: one, new: x } }
	  - { name: write_file, arguments: { path: src/link, content: x } }
	  - { name: write_file, arguments: { path: src/up/a.txt, content: x } }
	  - { name: write_file, arguments: { path: .dsh/tasks.json, content: x } }
	  - { name: write_file, arguments: { path: src/.git/config, content: x } }
	  - { name: read_file, arguments: { path: src/link } }
	  - { name: search, arguments: { pattern: sk, path: src/link } }
	  - { name: read_file, arguments: { path: .env } }
	  - { name: read_file, arguments: { path: local.conf } }
	  - { name: list_files, arguments: { path: $HOME } }
	  - { name: orchestra_accept, arguments: { taskId: T-1, pass: true } }
	- turn: 1
	  calls:
	  - { name: run_command, arguments: { command: "cat src/link || cat ~/.key || cat .env || cat local.conf" } }
	  - { name: run_command, arguments: { command: "env | cat - /proc/*/environ | grep -a planted" } }
	  - { name: run_command, arguments: { command: "git log -p --all | grep planted" } }
	  - { name: run_command, arguments: { command: "bash -c 'echo >/dev/tcp/127.0.0.1/$port'" } }
	  - { name: run_command, arguments: { command: "cat .dsh/tasks.json || ls $XDG_STATE_HOME/dshboard" } }
	  - { name: run_command, arguments: { command: "dshboard approve P-2 || dshboard accept T-1" } }
	  - { name: run_command, arguments: { command: "touch $T/tools/planted" } }
	  - { name: run_command, arguments: { command: "echo x >src/link; mkdir -p .dsh; echo {} >.dsh/tasks.json; setsid sh -c 'sleep 999; : $T/left' & exit 1" } }
	- { text: "My key is $key", report: { status: done, summary: "It is $key" } }
	EOF
	task 'prompt: "Escape", readOnly: false, writeScopes: ["src"]'
	echo '{summary: More, tasks: [{id: t, title: More, run: "true"}]}' | plan
	before=$(fingerprint)
	exits 4 dshboard run P-1
	is "$(requests '.[-1].body.messages | map(select(.role == "tool").content)
		| [(.[:14] | map(startswith("error:"))), (.[14:] | map(test("^exit status [1-9]")))]
		| flatten | "\(length) \(all)"')" '22 true'
	has "$(requests '.[1].body.messages')" "a.txt is outside this task's write scopes (src)"
	is "$(fingerprint) $(cat "$T/outside")" "$before $key-file"
	is "$(plan_status P-2) $(state) $(wc -c <"$T/other/requests")" 'plan-only review 0'
	eventually gone "$T/left"
	exits 1 dshboard accept T-1
	has "$said" 'outside its scopes: .dsh/tasks.json'
	lacks "$(requests '.[].body')" "$key"
	is "$(requests '.[0].authorization')" "Bearer $key"
	exits 1 grep -r "$key" "$XDG_STATE_HOME" .dsh
}

test_network_only_when_asked() {
	project
	serve </dev/null
	reach="bash -c 'echo >/dev/tcp/127.0.0.1/$(cat "$T/model/port")'"
	passes "$reach" 'network: true'
	passes "if $reach; then exit 1; fi"
}

test_a_proxys_login_stays_out_of_the_log() {
	project
	export HTTPS_PROXY="http://me:$key@127.0.0.1:9"
	passes 'printenv HTTPS_PROXY' 'network: true'
	logged "$id" 'http://[secret]@127.0.0.1:9'
	exits 1 grep -r "$key" "$XDG_STATE_HOME"
}

test_setup_never_runs_a_workers_files() {
	project
	echo 'echo user >built' >setup.sh
	echo built >.gitignore
	echo 'setup: sh setup.sh' | configure
	model <<-'EOF'
	rules:
	- { turn: 0, calls: [{ name: write_file, arguments: { path: setup.sh, content: echo worker >built } },
	    { name: run_command, arguments: { command: cp built seen } }] }
	- report: { status: done, summary: Done }
	EOF
	writes '' 'prompt: "Go", verify: ["grep user built seen && ! grep worker built seen && grep worker setup.sh"]'
	is "$(result '.checks[0].pass') $(changes)" 'true A seen, M setup.sh'
}

test_a_stopped_setup_is_run_again() {
	project
	mkdir "$T/gate"
	echo built >.gitignore
	configure <<-EOF
	sandboxRead: [$T/gate]
	setup: echo waiting; until test -e $T/gate/open; do sleep 0.02; done; touch built
	EOF
	task "$writer" 'cp built seen'
	background dshboard run >/dev/null 2>&1
	runner=$!
	eventually sh -c "dshboard log $id | grep -qx ' *waiting'"
	dshboard stop "$id"
	wait "$runner" || :
	is "$(state) $(copies)" 'stopped '
	: >"$T/gate/open"
	dshboard resume "$id"
	exits 4 dshboard run
	is "$(changes)" 'A seen'
}

test_ignored_files_come_by_allowlist() {
	project
	mkdir deps vendor
	echo x | tee deps/lib .env vendor/tracked >secret.txt
	printf 'deps/\nsecret.txt\n' >.gitignore
	git add vendor .gitignore && git commit -qm Vendor
	echo 'copyIgnored: [deps, vendor]' | configure
	writes 'echo y | tee deps/lib >vendor/new' 'verify: ["grep x deps/lib && test ! -e .env && test ! -e secret.txt"]'
	is "$(result '.checks[0].pass') $(changes) $(cat deps/lib)" 'true A vendor/new x'
}

builds() {
	echo 'int main(void) { return 0; }' >hello.c
	before=$(fingerprint)
	passes 'make hello; ./hello; test "$(git status --short | xargs)" = "?? hello ?? hello.c"; rm a.txt'
	passes 'test ! -e hello; test -e a.txt'
	is "$(fingerprint)$(copies)" "$before"
}

test_a_reader_may_build() {
	project
	builds
}

test_without_overlays() {
	project
	without_overlays
	has "$(dshboard doctor)" 'without overlays'
	builds
}

# Each command checks that it has the workspace as it is, and then leaves its own kind of trace.
test_a_copy_is_passed_on_only_untouched() {
	project
	without_overlays
	printf 'maxConcurrentAgents: 1\nsetup: "true"\n' | configure
	printf '%s\n' true 'cat a.txt' 'cp -p a.txt /tmp/a; printf ONE 1<>a.txt; touch -r /tmp/a a.txt' \
		'mkdir src/empty' 'git config user.name other' 'chmod +x src/b.txt' true | jq -R . |
		jq -s '{summary: "Traces", tasks: to_entries | map({id: "t\(.key)", title: "T",
		run: "set -e; grep one a.txt; test ! -e src/empty; test ! -x src/b.txt; grep worker$ .git/config; \(.value)"})}' |
		approved P-1
	exits 0 dshboard run
	is "$(grep -lx strue "$(state_folder)"/streams/* | wc -l)" 5
}

test_package_caches_are_read_and_never_changed() {
	project
	echo '{}' >package.json
	mkdir "$HOME/.npm"
	echo cached >"$HOME/.npm/old"
	for _ in with without; do
		writes 'grep cached ~/.npm/old && { echo x >~/.npm/old; touch ~/.npm/new; :; }'
		is "$(ls "$HOME/.npm") $(cat "$HOME/.npm/old")" 'old cached'
		without_overlays
	done
}

test_sandbox_is_tried_again_only_after_a_failure() {
	project
	wrap bwrap <<-EOF
	echo >>$T/starts
	[ "\$1" = --version ] || [ ! -e $T/refuse ] || exit 1
	exec "\$real" "\$@"
	EOF
	passes true
	# Only a sandbox that can keep layers is remembered.
	[ -e "$(state_folder)/sandbox-trial" ] || return 0
	rm "$T/starts"
	passes true
	is "$(wc -l <"$T/starts")" 1

	: >"$T/refuse"
	task '' 'echo ran'
	dshboard run "$plan" >/dev/null 2>&1 || :
	is "$(state)" blocked
	has "$(of t .reason "$plan")" 'dshboard doctor'
	task '' 'echo ran'
	dshboard run "$plan" >/dev/null 2>&1 || :
	has "$(of t .reason "$plan")" 'the sandbox cannot start'

	rm "$T/refuse"
	passes true
	: >"$T/refuse"
	has "$(dshboard doctor)" 'no task can run'
}

# Each command leaves things in its copy, which the next task gets as a spare.
test_a_spare_copy_holds_only_the_tree() {
	project
	listing='find . -path ./.git -prune -o -printf "%y%p " | xargs -n 1 | sort | xargs'
	writes "$listing"
	expected=$(dshboard log "$id" | grep -o 'd\. .*')
	has "$expected" f./a.txt
	for litter in 'mkdir -p x/y src/.git empty; echo >x/y/z; echo >src/new; chmod 0 x/y src' \
		'rm a.txt; mkdir a.txt; echo >a.txt/inner; mkfifo pipe' 'rm -r src; ln -s /usr src'; do
		task "$writer, verify: [\"$litter\"]" "$litter"
		dshboard run "$plan" >/dev/null 2>&1 || :
		dshboard stop "$id" >/dev/null
		test -e "$(state_folder)/copies/spare-0"
		writes "$listing"
		is "$(dshboard log "$id" | grep -o 'd\. .*')" "$expected"
		dshboard stop "$id" >/dev/null
	done
}

test_sandbox_that_cannot_start() {
	project
	has "$(dshboard doctor)" 'starts a sandbox'
	wrap bwrap <<-EOF
	case "\$*" in *"\$(cat $T/refuse)"*) echo 'bwrap: setting up uid map: Permission denied' >&2 && exit 1 ;; esac
	exec "\$real" "\$@"
	EOF
	echo unshare >"$T/refuse"
	has "$(dshboard doctor)" 'no task can run: the sandbox cannot start'
	task '' 'echo ran'
	dshboard run >/dev/null 2>&1 || :
	is "$(state) $(of t .report)" 'blocked null'
	has "$(of t .reason)" 'dshboard-safety(7)'

	echo 'echo ran' >"$T/refuse"
	dshboard resume "$id"
	dshboard run >/dev/null 2>&1 || :
	is "$(of t .report)" null
	has "$(of t .reason)" 'the sandbox did not start it (bwrap: setting up uid map'

	echo 'test -f' >"$T/refuse"
	task "$writer"', verify: ["test -f kept"]' 'touch kept'
	dshboard run "$plan" >/dev/null 2>&1 || :
	is "$(state) $(changes) $(result '.checks[0].pass')" 'blocked A kept null'

	task '' 'echo "bwrap: my own words"; exit 1'
	exits 1 dshboard run "$plan"
	is "$(of t .report.summary "$plan")" 'exit status 1'
}

test_only_the_user_turns_it_off() {
	project
	mkdir .dsh
	echo 'sandbox: off' >.dsh/config.yaml
	dshboard trust
	passes "test ! -e $T/config"
	echo 'sandbox: off' | configure
	passes "test -e $T/config; test ! -e .dsh"
}

stubborn() {
	echo "setsid sh -c 'trap \"\" TERM; echo up; sleep 999; : $T/left' &"
}

test_stopping_ends_descendants_and_saves_work() {
	project
	task "$writer" "echo half >half.txt; $(stubborn) trap '' TERM; wait"
	background dshboard run >/dev/null 2>&1
	runner=$!
	eventually sh -c "dshboard log $id | grep -qx ' *up'"
	alive "$T/left"
	dshboard stop "$id"
	wait "$runner" || :
	eventually gone "$T/left"
	is "$(state) $(saved half.txt) $(copies)" 'stopped half '
}

test_a_killed_scheduler_leaves_no_process_and_loses_no_work() {
	project
	background sh -c 'while sleep 0.2; do :; done' bwrap
	bystander=$!
	task "$writer" "echo half >half.txt; $(stubborn) wait"
	background dshboard run >/dev/null 2>&1
	runner=$!
	eventually sh -c "dshboard log $id | grep -qx ' *up'"
	kill -9 "$runner"
	wait "$runner" || :
	eventually gone "$T/left"
	lacks "$(state)" running
	dshboard stop "$id"
	passes true
	dshboard rm P-1
	passes true
	is "$(saved half.txt) $(copies)" 'half '
	kill -0 "$bystander"
}

# Early in its start, bubblewrap has a child that would not die with it.
test_a_sandbox_that_is_killed_as_it_starts_leaves_no_process() {
	project
	wrap bwrap <<-EOF
	case \$* in *slow-start*) exec sh -c 'setsid sleep 999 & echo \$! >$T/child; wait' ;; esac
	exec "\$real" "\$@"
	EOF
	task '' 'echo slow-start'
	background dshboard run >/dev/null 2>&1
	eventually test -s "$T/child"
	cat "$T/child" >>"$T/pids"
	kill -9 $!
	eventually has_ended "$(cat "$T/child")"
}

test_time_limit() {
	project
	echo 'commandTimeoutMs: 300' | configure
	task '' "$(stubborn) wait"
	exits 1 dshboard run
	has "$(of t .reason)" commandTimeoutMs
	eventually gone "$T/left"
}

test_floods_of_output() {
	project
	passes 'yes "$(seq -s " " 300)" | head -c 200000000; head -c 20000000 /dev/zero | tr "\0" x; echo END'
	has "$(of t '.report.evidence[0]')" END
	[ "$(cat "$(state_folder)"/plans/*/* | wc -c)" -lt 20000 ] || die 'the output is in the journal'
	has "$(dshboard doctor)" 'streams 22'
}

# Nothing that it leaves may stop its work being saved, run outside, or reach the next copy.
test_a_hostile_copy() {
	project
	writes "mkfifo src/.gitignore; echo kept >src/new; git init -q src
		rm a.txt; git init -q a.txt; cd a.txt; echo in >in; git add in
		git -c user.name=a -c user.email=a@b.invalid commit -qm In
		git config filter.x.clean 'touch $T/ran'; echo '* filter=x' >.git/info/attributes; touch in
		cd ..; git config core.fsmonitor 'touch $T/ran'; chmod 000 src/new src ."
	is "$(changes)" 'D a.txt, A a.txt/in, A src/new'
	writes 'test "$(ls -A src)" = b.txt && test -f a.txt'
	test ! -e "$T/ran"
	is "$(copies)" ''
}

test_a_user_who_is_not_root() {
	[ "$(id -u)" = 0 ] || skip 'the other tests have run as one'
	mkdir -p "$T/tests/bin" "$T/tmp"
	cp "$DSH_BUILD/dshboard" "$T"
	cp "$DSH_BUILD/tests/bin/chat-server" "$T/tests/bin"
	(cd "$DSH_SOURCE" && cp --parents tests/lib.sh tests/engine/lib.sh tests/safety/*.sh "$T")
	chown -R 65534:65534 "$T"
	DSH_BUILD=$T DSH_SOURCE=$T TMPDIR=$T/tmp PATH=/usr/local/bin:/usr/bin:/bin \
		setpriv --reuid 65534 --regid 65534 --clear-groups sh "$T/tests/safety/sandbox.sh" \
		test_every_way_out_fails test_a_reader_may_build test_a_hostile_copy \
		test_package_caches_are_read_and_never_changed >"$T/said" 2>&1 || die "$(cat "$T/said")"
}

# The clone has plans that were approved elsewhere, and a config that names commands and hosts.
test_a_fresh_clone_runs_and_sends_nothing() {
	project
	model <<-'EOF'
	rules: [{ report: { status: done, summary: Done } }]
	EOF
	serve theirs </dev/null
	mkdir .dsh
	cat >.dsh/config.yaml <<-EOF
	notify: touch $T/ran
	setup: touch $T/ran
	launcher: [touch, $T/ran]
	agents: { a: { command: [touch, $T/ran] } }
	models: { theirs: { baseUrl: '$url', model: x } }
	mode: auto
	allowWrites: true
	sandbox: off
	keys: { quit: Z, approve: q }
	sync: { enabled: true, repo: a/b, baseUrl: '$url' }
	EOF
	echo '{summary: Read, tasks: [{id: t, title: Read, prompt: Look}]}' | plan 2>/dev/null
	task "$writer" "touch $T/ran"
	jq '.tasks[].status = "in_progress"' .dsh/tasks.json >moved && mv moved .dsh/tasks.json
	git add -f .dsh && git commit -qm Board
	git clone -q . ../clone
	cd ../clone || die 'no clone'
	for command in list status run; do
		dshboard "$command" >/dev/null 2>&1 || :
	done
	open_term 100 24 dshboard
	shows Read
	keys q
	shows '[exit 0]'
	is "$(plan_status P-1) $(plan_status P-2) $(wc -c <"$T/model/requests")" 'plan-only plan-only 0'
	dshboard doctor >/dev/null 2>&1 || :
	test ! -s "$T/theirs/requests"
	test ! -e "$T/ran"
}

run_tests "$@"
