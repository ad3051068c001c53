#!/bin/sh
# Secrets stay out of copies, mounts and requests, and their masks stay out of results.
# Every token here is made up. Commands in single quotes are for the shell in the sandbox.
# shellcheck disable=SC2016,SC2119 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

filler=q7Lm2Xv9Rt4Bn8Kd1Zs6Wp3Hj5Fc0Gy7Ua2E
token=gh"p_$filler"
value='Zk39$dq-81Lx/w&'
finish='{ report: { status: done, summary: Done } }'

private_key() {
	printf -- '-----BEGIN RSA %s KEY-----\n%s\n' PRIVATE "$filler"
}

commit_all() {
	git add . && git commit -qm More
}

tool_results() {
	requests '.[-1].body.messages[] | select(.role == "tool").content'
}

# A writer reads app.conf and ends its round. $mask is what it was shown in place of $value.
shown_a_mask() {
	project
	export APP_TOKEN="$value"
	printf 'token=%s\nlog=[secret]\n' "$value" >app.conf
	commit_all
	echo "rules: [{ turn: 0, calls: [{ name: read_file, arguments: { path: app.conf } }] }, $finish]" | model
	task "$writer"', prompt: "Go"'
	dshboard run >/dev/null 2>&1 || :
	mask=$(tool_results | sed -n 's/^1→token=//p')
	has "$mask" '[secret:'
}

# next_round CALLS: another process goes on from the stored conversation, with these calls.
next_round() {
	echo "rules: [{ last: Again, calls: [$1] }, $finish]" | script
	exits 0 dshboard reject "$id" Again
	dshboard run >/dev/null 2>&1 || :
}

test_an_ordinary_word_is_not_masked() {
	project
	export POSTGRES_PASSWORD=postgres
	echo 'image: postgres:16' >compose.yml
	model <<-EOF
	rules:
	- { turn: 0, calls: [{ name: read_file, arguments: { path: compose.yml } }] }
	- { turn: 1, calls: [{ name: write_file, arguments: { path: compose.yml, content: 'image: [secret]:17' } },
	    { name: edit_file, arguments: { path: compose.yml, old: 'postgres:16', new: 'postgres:17' } }] }
	- $finish
	EOF
	writes '' 'prompt: "Go"'
	has "$(tool_results)" 'image: postgres:16'
	has "$(tool_results)" 'error: this would put a mask in the place of a real value'
	exits 0 dshboard accept "$id"
	is "$(cat compose.yml)" 'image: postgres:17'
}

test_a_mask_that_is_written_back_becomes_its_value() {
	shown_a_mask
	next_round "{ name: write_file, arguments: { path: app.conf, content: 'key=$mask log=[secret]' } },
		{ name: edit_file, arguments: { path: app.conf, old: 'key=$mask', new: '[secret]' } },
		{ name: edit_file, arguments: { path: app.conf, old: 'key=$mask ', new: '' } },
		{ name: write_file, arguments: { path: moved.conf, content: 'key=$mask' } },
		{ name: edit_file, arguments: { path: moved.conf, old: '=$mask', new: ' = $mask;' } },
		{ name: write_file, arguments: { path: mask.c, content: '[secret] [secret:0123456789ab]' } },
		{ name: run_command, arguments: { command: 'echo $mask >a.txt' } }"
	has "$(tool_results)" 'so run_command was not run'
	is "$(changes)" 'M app.conf, A mask.c, A moved.conf'
	lacks "$(requests '.[].body')" "$value"
	exits 1 grep -rF "$value" "$(state_folder)" --exclude-dir=git --exclude-dir=diffs --exclude-dir=copies
	exits 0 dshboard accept "$id"
	is "$(cat app.conf)|$(cat moved.conf)" "log=[secret]|key = $value;"
	is "$(cat mask.c)" '[secret] [secret:0123456789ab]'
}

test_a_mask_whose_value_is_no_longer_known_is_refused() {
	shown_a_mask
	export APP_TOKEN=another-value-2
	next_round "{ name: write_file, arguments: { path: app.conf, content: 'key=$mask' } }"
	has "$(tool_results)" 'nothing was written'
	is "$(changes)" ''
}

test_a_model_cannot_get_a_value_from_outside_the_project() {
	project
	export APP_TOKEN=only-in-the-brief-1
	echo "rules: [$finish]" | model
	task "$writer"', prompt: "Use <only-in-the-brief-1>"'
	dshboard run >/dev/null 2>&1 || :
	mask=$(requests '.[0].body.messages[1].content' | sed -n 's/.*Use <\(.*\)>.*/\1/p' | head -n 1)
	has "$mask" '[secret:'
	next_round "{ name: write_file, arguments: { path: key, content: '$mask' } }"
	has "$(tool_results)" 'nothing was written'
	is "$(changes)" ''
}

test_no_worker_gets_a_mask_into_a_result() {
	shown_a_mask
	echo 'acceptance: checks' | configure
	before=$(fingerprint)
	for command in "echo '$mask' >new.conf" "sed -i 's/token=.*/token=[secret]/' app.conf"; do
		task "$writer"', verify: ["true"]' "$command; echo '[secret]' >>a.txt"
		exits 1 dshboard run "$plan"
		has "$(of t .reason "$plan")" 'wrote the mask of a secret into'
		is "$(state) $(changes) $(fingerprint)" "failed M a.txt $before"
	done
	exits 0 dshboard reject "$id" 'Try again'
}

test_no_half_of_a_value_is_shown_where_text_is_cut() {
	project
	export APP_TOKEN="$token"
	printf '%0215d%s\n' 0 "$token" >long
	printf '%01980d%s%090000d%s%03980d' 0 "$token" 0 "$token" 0 >longer
	commit_all
	model <<-EOF
	rules:
	- { turn: 0, calls: [{ name: search, arguments: { pattern: '000', path: long } },
	    { name: run_command, arguments: { command: cat longer } }] }
	- $finish
	EOF
	task "$writer"', prompt: "Go"'
	dshboard run >/dev/null 2>&1 || :
	has "$(tool_results)" 'long:1:000'
	has "$(tool_results)" 'bytes left out'
	lacks "$(tool_results)" p_q7Lm
	lacks "$(tool_results)" Gy7Ua2E
}

test_untracked_secrets_are_left_out_and_named() {
	project
	echo tracked >.env.test
	commit_all
	for name in .env~ .env-prod credentials.toml id_ed25519_github token.json; do
		echo hidden >"$name"
	done
	private_key >src/deploy
	echo "$token hidden" >notes.txt
	echo shown | tee token.c tokenizer.json credentials.py .env.example >id_ed25519_github.pub
	echo "rules: [{ turn: 0, calls: [{ name: search, arguments: { pattern: 'hidden|shown|tracked|KEY' } }] }, $finish]" | model
	task 'prompt: "Go"'
	exits 0 dshboard run
	is "$(tool_results | cut -d: -f1 | sort | xargs)" \
		'.env.example .env.test credentials.py id_ed25519_github.pub token.c tokenizer.json'
	names='.env-prod, .env~, credentials.toml, id_ed25519_github, notes.txt, src/deploy, token.json'
	logged "$id" "$names; to let one in, commit it or name it in copyIgnored"
	has "$(requests '.[0].body.messages[0].content')" "$names"
}

test_a_file_is_judged_again_when_it_changes_or_is_untracked() {
	project
	echo plain >notes
	echo "$token" >kept
	git add kept
	passes 'test -e notes; test -e kept'
	echo "$token" >>notes
	git rm -q --cached kept
	passes 'test ! -e notes; test ! -e kept'
	echo plain >notes
	passes 'test -e notes'
	logged "$id" 'as secrets: kept;'
}

test_copy_ignored_lets_a_secret_in() {
	project
	mkdir deps
	echo deps >.gitignore
	echo x | tee .env token.json >deps/.npmrc
	echo 'copyIgnored: [.env, deps]' | configure
	passes 'test -e .env; test -e deps/.npmrc; test ! -e token.json'
	logged "$id" 'as secrets: token.json;'
	logged "$id" 'copyIgnored lets in what look like secrets: deps/.npmrc'
}

test_a_workers_file_that_looks_secret_stays_in_its_result() {
	project
	private_key >src/key
	echo mine >notes && echo "$token" >>notes
	writes 'echo new | tee token.json >notes' 'verify: ["test -e token.json"]'
	is "$(changes) $(result '.checks[0].pass')" 'A notes, A token.json true'
	dshboard accept "$id" >"$T/said" 2>&1 && die 'it was accepted'
	has "$(cat "$T/said")" 'your own notes'
	is "$(head -n 1 notes)" mine
	rm notes
	exits 0 dshboard accept "$id"
	is "$(cat token.json) $(git ls-files src | xargs)" 'new src/b.txt'
}

# placeholder [FOLDER]: commits app.js without a token in that repository, or else in this one.
placeholder() {
	printf 'token = "TODO"\n\n\n\nport = 1\n' >"${1:-.}/app.js"
	git -C "${1:-.}" add app.js
	git -C "${1:-.}" -c user.name=T -c user.email=t@example.invalid commit -qm Placeholder
}

fill_in() {
	sed -i "s/TODO/$token/" "${1:-.}/app.js"
}

# The pattern does not match itself, and git also looks into the copy's index.
sees_placeholder='grep TODO app.js; test -z "$(grep -rl "gh[p]_" .; git grep --cached "gh[p]_")"'

test_an_uncommitted_secret_in_a_tracked_file_stays_out() {
	project
	placeholder
	fill_in
	echo edited >>a.txt
	for hide in 'status' 'update-index --skip-worktree' 'update-index --assume-unchanged' 'add'; do
		# shellcheck disable=SC2086
		git $hide app.js >/dev/null
		rm -f "$(state_folder)"/git/snapshot-*
		passes "$sees_placeholder; grep edited a.txt"
		passes "$sees_placeholder"
		logged "$id" 'committed version of app.js, since yours holds a secret; to let yours in, name it in copyIgnored'
		git update-index --no-skip-worktree app.js
		git update-index --no-assume-unchanged app.js
	done
}

test_a_tracked_file_is_judged_again_when_it_or_head_changes() {
	project
	placeholder
	git update-index --skip-worktree app.js
	passes "$sees_placeholder"
	fill_in
	passes "$sees_placeholder"
	git update-index --no-skip-worktree app.js
	git commit -qm Token app.js
	# A file with an old time is not read again unless something else calls for it.
	touch -d 2020-01-01 app.js
	passes 'grep "gh[p]_" app.js'
	git reset -q --soft HEAD~
	passes "$sees_placeholder"
	git reset -q
	git mv app.js src/moved.js
	passes 'grep TODO src/moved.js'
	echo 'token = "mine"' >src/moved.js
	passes 'grep mine src/moved.js'
	lacks "$(dshboard log "$id")" 'committed version'
}

test_an_uncommitted_secret_stays_out_wherever_the_file_is_tracked() {
	project
	git init -q module
	git init -q --object-format=sha256 nested
	mkdir filtered
	git config filter.strip.clean "sed s/$token/TODO/"
	echo 'app.js filter=strip' >filtered/.gitattributes
	for folder in module nested filtered src; do
		placeholder "$folder"
		fill_in "$folder"
	done
	touch -d 2020-01-01 filtered/app.js
	git add module filtered 2>/dev/null
	passes 'for d in module nested filtered src; do grep TODO $d/app.js; done'
	mkdir src/.dsh
	cd src || die 'no folder'
	: >.dsh/config.yaml
	passes "$sees_placeholder"
}

test_a_file_with_a_committed_token_keeps_its_edits() {
	project
	echo "$token" >fixture
	printf '%070000d\n%s\n' 0 "$token" >long
	commit_all
	echo edited >>fixture
	printf '%s\nedited\n' "$token" >long
	passes 'grep edited fixture; grep edited long'
	echo "${token}2" >>fixture
	passes 'test "$(wc -l <fixture)" = 1'
}

test_a_result_names_what_was_checked_as_committed() {
	project
	placeholder
	fill_in
	git update-index --skip-worktree app.js
	writes 'echo more >>a.txt' 'verify: ["grep TODO app.js"]'
	for shown in "$id" "$plan"; do
		is "$(dshboard result "$shown" --json | jq -c '[.checkedAsCommitted, .uncommitted]')" '[["app.js"],[]]'
		has "$(dshboard result "$shown")" 'checked with the committed version of app.js, since yours holds a secret'
	done
	open_term 100 30 dshboard
	shows 'Press i to'
	keys i
	shows 'Checked with the committed version of app.js'
	exits 0 dshboard accept "$id"
	has "$said" 'it was checked with the committed version of app.js'
}

test_undo_and_redo_go_by_the_users_version_of_a_held_back_file() {
	project
	seq 30 >list
	commit_all
	writes 'sed -i 1s/1/new/ list'
	dshboard accept "$id"
	echo "$token" >>list
	git mv list moved
	dshboard undo
	is "$(head -n 1 moved)" 1
	exits 3 dshboard redo
	has "$said" 'it changes moved, in which you have a secret'
	git mv moved list
	exits 3 dshboard redo
	has "$said" 'it changes list, in which you have a secret'
	sed -i 1s/1/new/ list
	has "$(dshboard redo)" 'it changes nothing'
}

test_a_secret_that_hides_a_renamed_file_is_no_conflict() {
	project
	seq 30 >list
	commit_all
	writes 'mv list moved'
	dshboard accept "$id"
	echo "$token" >>moved
	dshboard undo
	exits 3 dshboard redo
	has "$said" 'it changes list, in which you have a secret'
	lacks "$said" resolve
	exits 1 dshboard resolve "$id"
	seq 30 >list
	dshboard redo
	is "$(echo list* moved*)" 'list* moved'
}

test_a_renamed_file_takes_no_new_secret_along() {
	project
	echo 'port: 80' >src/small
	seq 100 >src/long
	seq 200 300 >outside
	echo TODO >src/unlike
	seq 400 420 >src/config.yaml
	: >src/code.py
	commit_all
	mkdir src/.dsh
	: >src/.dsh/config.yaml
	cd src || die 'no folder'
	git mv small staged
	git mv ../outside inside
	mv long intended
	echo "$token" | tee -a staged inside >>intended
	git mv config.yaml notes.txt
	echo 'password: Xk29fjQ8zLp4' | tee -a notes.txt >>code.py
	git add -u .. ':!long'
	git add -N intended
	echo plain >new
	git add new
	echo "$token" >>new
	sees_none='test -z "$(grep -rl "gh[p]_" .; git grep --cached "gh[p]_")"'
	passes "$sees_none; grep port staged; grep 250 inside; grep 50 intended; test ! -e new
		test \"\$(tail -n 1 notes.txt)\" = 420; grep password code.py"
	git mv unlike replaced
	echo "$token" >replaced
	git add replaced
	passes "$sees_none"
	logged "$id" 'as secrets: new, replaced;'
}

test_a_tracked_hard_link_to_a_secret_stays_out() {
	project
	echo .env >.gitignore
	echo A=1 >.env.test
	commit_all
	echo hidden >.env
	ln -f .env a.txt
	# A second name elsewhere does not make a tracked file's edits secret.
	ln .env.test "$T/backup"
	echo B=2 >>.env.test
	passes 'test -z "$(grep -rl "hidde[n]" .)"; test -e a.txt; grep B=2 .env.test'
	logged "$id" 'committed version of a.txt,'
}

test_copy_ignored_lets_an_uncommitted_secret_in() {
	project
	placeholder
	fill_in
	touch -d 2020-01-01 app.js
	settings=$XDG_CONFIG_HOME/dshboard/config.yaml
	echo 'copyIgnored: [app.js]' | configure
	writes 'grep -q "gh[p]_" app.js && sed -i s/port.*/port=2/ app.js'
	cp -p app.js "$T/mine"
	sed -i /copyIgnored/d "$settings"
	writer_id=$id
	passes "$sees_placeholder"
	echo 'copyIgnored: [app.js]' | configure
	exits 0 dshboard accept "$writer_id"
	is "$(cat app.js)" "$(sed s/port.*/port=2/ "$T/mine")"
	lacks "$(git log -p)" "$token"
}

test_accepting_neither_loses_nor_commits_an_uncommitted_secret() {
	project
	placeholder
	fill_in
	for command in 'sed -i s/port.*/port=2/ app.js' 'rm app.js' 'chmod +x app.js'; do
		writes "$command; echo more >>a.txt" 'verify: ["true"]'
		before=$(fingerprint)
		dshboard accept "$id" --force >"$T/said" 2>&1 && die 'it was accepted'
		has "$(cat "$T/said")" 'it changes app.js, in which you have a secret that is not committed'
		is "$(fingerprint)" "$before"
		exits 0 dshboard drop "$id" app.js
		exits 0 dshboard accept "$id"
		has "$said" 'committed as'
		lacks "$said" 'your uncommitted'
	done
	has "$(cat app.js)" "$token"
	lacks "$(git log -p)" "$token"
}

test_undo_keeps_an_uncommitted_secret() {
	project
	placeholder
	writes 'sed -i s/port.*/port=2/ app.js'
	exits 0 dshboard accept "$id"
	fill_in
	exits 0 dshboard undo
	is "$(grep . app.js | xargs)" "token = $token port = 1"
	lacks "$(git log -p)" "$token"
}

test_undo_takes_back_a_token_that_landed_without_a_commit() {
	project
	placeholder
	echo mine >>app.js
	before=$(fingerprint)
	writes "sed -i s/TODO/gh''p_$filler/ app.js"
	exits 0 dshboard accept "$id"
	has "$(cat app.js)" "$token"
	exits 0 dshboard undo
	is "$(fingerprint)" "$before"
}

test_a_hard_link_to_a_secret_stays_out() {
	project
	printf '.env\nprivate\nbuild\n' >.gitignore
	mkdir -p private build "$HOME/.aws"
	echo hidden | tee .env token.json private/.npmrc >"$HOME/.aws/credentials"
	echo shown | tee plain >build/plain.o
	ln .env of-ignored
	ln token.json src/of-untracked
	ln private/.npmrc of-inner
	ln "$HOME/.aws/credentials" of-home
	ln .env build/of-ignored.o
	ln plain twin
	ln build/plain.o build/twin.o
	writes 'test -z "$(grep -rl "hidde[n]" .)" && cat plain twin build/twin.o >seen'
	logged "$id" 'as secrets: of-home, of-ignored, of-inner, src/of-untracked, token.json;'
}

test_local_settings_with_a_password_stay_out() {
	project
	echo 'DB_PASSWORD=changeme' >.env
	commit_all
	echo 'DB_PASSWORD=s3cr3tValue9' | tee .env env.sh local_settings.py >wp-config.php
	echo 'DB_PASSWORD = "s3cr3tValue9"' >test_login.py
	passes 'test "$(grep -rl "s3cr3[t]" .)" = ./test_login.py; grep changeme .env'
	logged "$id" 'as secrets: env.sh, local_settings.py, wp-config.php;'
}

# nest FOLDER: makes a repository there, with a file that each kind of rule ignores.
nest() {
	git init -q "$1"
	echo own >"$1/.gitignore"
	echo excluded >"$1/.git/info/exclude"
	(cd "$1" && echo x | tee own excluded outer.conf tracked.conf >new && git add -f tracked.conf &&
		git -c user.name=T -c user.email=t@example.invalid commit -qm First)
}

test_ignored_files_in_nested_repositories_are_left_out() {
	echo 'copyIgnored: []' | configure
	project
	echo '*.conf' >.gitignore
	for folder in nested nested/deeper module src; do
		nest "$folder"
	done
	git add module 2>/dev/null
	passes 'for d in nested nested/deeper module src; do
		test -e $d/new; test ! -e $d/own; test ! -e $d/excluded; test ! -e $d/outer.conf
	done; test -e module/tracked.conf'
	rm -rf .git src
	passes 'test -e nested/new; test ! -e nested/outer.conf'
}

# tool PATH: saves standard input as a script.
tool() {
	mkdir -p "$(dirname "$1")"
	{ echo '#!/bin/sh' && cat; } >"$1"
	chmod +x "$1"
}

test_a_tools_folder_does_not_show_its_secrets() {
	project
	mkdir -p "$HOME/lib/app/.ssh" "$HOME/lib/python3/site-packages"
	echo '. ~/lib/common.sh' | tool "$HOME/bin/get-token"
	echo 'echo works' >"$HOME/lib/common.sh"
	(cd "$HOME" && echo hidden | tee bin/.env lib/secrets.env lib/app/token.json >lib/app/.ssh/config)
	echo "hidden $token" >"$HOME/bin/notes"
	private_key >"$HOME/lib/python3/site-packages/test.key"
	PATH=$HOME/bin:$PATH
	passes 'get-token | grep works; test -z "$(grep -rs hidden ~/bin ~/lib)"; cat ~/lib/python3/*/test.key'
	echo 'sandboxRead: [~/bin/.env]' | configure
	passes 'grep hidden ~/bin/.env; test -z "$(cat ~/lib/secrets.env)"'
}

test_secrets_that_come_and_go_during_a_run() {
	project
	echo : | tool "$HOME/bin/tool"
	echo hidden >"$HOME/bin/.env"
	PATH=$HOME/bin:$PATH
	approved <<-'EOF'
	tasks:
	- { id: a, title: A, run: 'echo waiting; until test -e ~/bin/go; do sleep 0.02; done' }
	- { id: b, title: B, dependsOn: [a], run: '! grep -rs hidden ~/bin' }
	EOF
	background dshboard run >/dev/null 2>&1
	runner=$!
	eventually sh -c "dshboard log T-1 | grep -qx ' *waiting'"
	mv "$HOME/bin/.env" "$HOME/bin/new.env"
	: >"$HOME/bin/go"
	wait "$runner"
	in_state b passed
}

test_an_agents_folder_does_not_show_its_secrets() {
	project
	mkdir -p "$HOME/agent/lib"
	echo hidden >"$HOME/agent/lib/.env"
	echo shown >"$HOME/agent/lib/data"
	echo 'cat ~/agent/lib/data ~/agent/lib/.env' | tool "$HOME/agent/bin/it"
	echo "agents: { it: { command: [$HOME/agent/bin/it] } }" | configure
	task 'prompt: "Go", worker: "it"'
	dshboard run >/dev/null 2>&1 || :
	logged "$id" shown
	lacks "$(dshboard log "$id")" hidden
}

test_loopback_bypasses_the_proxy_in_the_sandbox() {
	project
	export http_proxy=http://127.0.0.1:9 no_proxy=intranet
	passes 'test "$no_proxy $NO_PROXY" = "intranet,localhost,127.0.0.1,::1 $no_proxy"' 'network: true'
}

run_tests "$@"
