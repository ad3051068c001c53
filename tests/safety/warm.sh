#!/bin/sh
# Warm copies: what is proposed and brought in, and that a check is never stale or forged.
# shellcheck disable=SC2016
# shellcheck source=tests/safety/warm_lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/warm_lib.sh"

draft() {
	plan=$(echo '{"summary": "Try", "tasks": [{"id": "t", "title": "Try", "run": "true"}]}' | dshboard plan --file -)
}

# proposed FILTER: what the approval of $plan would cover.
proposed() {
	dshboard status "$plan" --json | jq -r ".preparation | $1 | join(\", \")"
}

remembered() {
	jq -r '.warm | join(", ")' "$(state_folder)/preparation.json"
}

test_the_proposal_is_what_git_ignores() {
	make_project
	make -s >/dev/null
	mkdir -p web/node_modules/x venv data dumped
	touch web/node_modules/x/index.js venv/pyvenv.cfg data/a.json dumped/a.csv NOTES.md .env
	echo '*' >venv/.gitignore
	printf '%s\n' data/ dumped/ NOTES.md .env cache.bin .dsh >>.git/info/exclude
	draft
	is "$(proposed .warm)" '*.o, prog, venv/, web/node_modules/'
	is "$(proposed .leftOut)" '.env (secret), NOTES.md (private), data/ (data), dumped/ (data)'
	has "$(dshboard status "$plan")" 'data/ (data)'
	exits 0 dshboard approve "$plan"
	has "$said" '*.o, prog, venv/, web/node_modules/'
	has "$said" '.env (secret)'

	# A new kind waits for the next approval, and a new file of a known kind does not.
	task '' 'set -ex; test -e src/b.o; test -e web/node_modules/x/index.js; test ! -e cache.bin; test ! -e data; test ! -e .env'
	touch src/b.o cache.bin
	exits 0 dshboard run "$plan"
	draft
	is "$(proposed .warm)" '*.o, prog, venv/, web/node_modules/, cache.bin'
	exits 0 dshboard approve "$plan" --warm '*.o' --warm data/
	is "$(remembered)" '*.o, data/'
	draft
	is "$(proposed .warm)" '*.o, data/'
	passes 'test -e data/a.json; test ! -e prog'
}

test_explicit_settings_hold() {
	make_project
	make -s >/dev/null
	draft
	echo '{"copyIgnored": ["prog"]}' >"$(state_folder)/preparation.json"
	passes 'test -e prog; test ! -e a.o'
	rm "$(state_folder)/preparation.json"
	echo 'setup: "true"' | configure
	passes 'test ! -e prog'
}

rebuilds_only_the_change() {
	make -s >/dev/null
	fill build
	before=$(fingerprint)
	checked 'echo "gives more" >>c.c; echo mine >build/many/1; make >made' \
		'test "$(make)" = "compiling c.c" && test -e build/many/210 && test ! -s build/many/1'
	is "$(verdict) $(changes) $(result '.ignored // [] | length')" 'true M c.c, A made 0'
	is "$(saved made)" 'compiling c.c'
	is "$(fingerprint)" "$before"
}

test_only_the_change_is_rebuilt() {
	make_project
	rebuilds_only_the_change
}

test_the_same_without_overlays() {
	make_project
	without_overlays
	rebuilds_only_the_change
}

test_the_same_with_the_overlays_of_bubblewrap() {
	make_project
	without_own_overlays
	rebuilds_only_the_change
}

# An overlay that is not volatile flushes the whole disk when its command ends.
test_layers_flush_nothing_and_keep_what_commands_wrote() {
	make_project
	fill build
	task 'verify: ["grep \"/build .*volatile\" /proc/self/mountinfo && echo 1 >build/many/1", "test -s build/many/1"]' true
	exits 0 dshboard run "$plan"
	test ! -s build/many/1
}

test_a_worker_has_its_layers_again_after_a_crash() {
	make_project
	fill build
	model <<-'EOF'
	rules:
	  - { turn: 0, calls: [{ name: run_command, arguments: { command: 'echo own >build/own; echo "is "up; sleep 999' } }] }
	  - { turn: 1, calls: [{ name: run_command, arguments: { command: 'cat build/own build/many/210 >seen' } }] }
	  - { report: { status: done, summary: Read } }
	EOF
	echo old >build/many/210
	task "$writer, prompt: \"Go\", verify: [\"test ! -e build/own\"]"
	background dshboard run "$plan" >/dev/null 2>&1
	eventually logged "$id" 'is up'
	kill -KILL $!
	wait $! || :
	exits 4 dshboard run "$plan"
	is "$(verdict) $(xargs <"$(dshboard open "$id" 2>/dev/null)/seen")" 'true own old'
}

test_secrets_among_outputs_stay_hidden() {
	make_project
	fill build
	mkdir -p node_modules/pkg small
	echo small/ >>.git/info/exclude
	touch build/many/.env node_modules/.npmrc node_modules/pkg/index.js small/id_rsa small/a small/b
	echo "ghp_$(seq -s '' 10 30)" | tee build/bundle.js >token.o
	passes 'test -e build/many/1; test -e node_modules/pkg/index.js; test -e small/a
		for secret in build/many/.env build/bundle.js node_modules/.npmrc small/id_rsa token.o; do test ! -e $secret; done'
	echo "ghp_$(seq -s '' 10 30)" >build/many/2
	passes 'test -e build/many/1; test ! -e build/many/2'
}

test_file_tools_read_installed_packages() {
	make_project
	mkdir node_modules && echo installed >node_modules/dep
	model <<-'EOF'
	rules:
	  - { turn: 0, calls: [{ name: read_file, arguments: { path: node_modules/dep } }] }
	  - { report: { status: done, summary: Read } }
	EOF
	task "$writer, prompt: \"Read\""
	exits 4 dshboard run "$plan"
	has "$(requests '.[-1]')" '→installed'
	is "$(cat "$(dshboard open "$id" 2>/dev/null)/node_modules/dep")" installed
}

test_a_worker_cannot_forge_a_check() {
	make_project
	make -s >/dev/null
	checked 'cp -p all.h /tmp/old; printf "bad!\n" 1<>all.h; touch -r /tmp/old all.h; touch -d tomorrow *.o prog'
	is "$(verdict) $(changes)" 'false M all.h'
	# Nothing of that is left in the files that the next copy reuses.
	checked 'echo "gives more" >>c.c'
	is "$(verdict)" true
}

test_old_outputs_hide_no_failure() {
	make_project
	make -s >/dev/null
	mkdir node_modules && touch node_modules/dep
	checked 'rm b.c'
	is "$(verdict)" false
	checked 'sed -i "1s/good/bad/" Makefile'
	is "$(verdict)" false
	checked 'mv b.c renamed.c' 'test -e node_modules/dep && make check'
	is "$(verdict)" true
	git rm -q b.c && git commit -qm 'Remove b.c'
	checked 'echo more >>a.txt'
	is "$(verdict)" false
}

test_a_header_that_the_makefile_forgets_hides_no_failure() {
	make_project
	sed -i 's/^%.o: %.c all.h/%.o: %.c/; s/cat - $^/cat - $< all.h/' Makefile
	git commit -qam 'Forget the header'
	make -s >/dev/null
	checked 'echo bad >all.h; echo >>a.txt' 'make b.o'
	is "$(verdict)" false
	checked 'touch new.h'
	lacks "$(dshboard log "$id")" 'dependency files'
	echo bad >all.h
	checked 'echo >>a.txt' 'make b.o'
	is "$(verdict)" false

	echo fine >all.h
	echo '*.d' >>.gitignore
	touch a.d
	checked 'echo better >all.h' true
	lacks "$(dshboard log "$id")" 'dependency files'
}

test_what_a_makefile_reads_is_a_build_file() {
	project
	printf 'include $(D)flags.inc\nt: a.txt\n\techo $(F) >t\ncheck: t\n\ttest "$$(cat t)" = good\n' >Makefile
	echo 'include more.cfg' >flags.inc
	echo 'F := $(shell cat WORD)' >more.cfg
	echo good >WORD
	echo t >.gitignore
	git add . && git commit -qm Build
	make -s check
	for change in 'echo F=bad >flags.inc' 'echo F=bad >more.cfg' 'echo bad >WORD'; do
		checked "$change" 'make check'
		is "$(verdict)" false
	done
}

test_repositories_and_notes_among_outputs_stay_hidden() {
	make_project
	mkdir -p build/notes build/_deps
	touch build/out build/notes/diary.md build/customers.sqlite
	git clone -q . build/clone
	git clone -q --bare . build/mirror.git
	git clone -q . build/_deps/fetched-src
	git worktree add -q --detach build/worktree
	passes 'set -e; test -e build/out; test -e build/_deps/fetched-src/.git
		for hidden in notes customers.sqlite clone mirror.git worktree; do test ! -e build/$hidden; done'
}

test_data_among_outputs_is_listed_and_left_out() {
	make_project
	touch src/sample.csv
	fill build
	mkdir -p build/exports build/deep/er build/CMakeFiles
	data='customers.csv plans.md exports/a.json deep/er/more.csv'
	made='CMakeCache.txt CMakeFiles/x.csv deep/sample.csv deep/log.txt'
	# shellcheck disable=SC2086
	(cd build && touch $data $made)
	draft
	is "$(proposed '.leftOut | sort')" 'build/**/*.csv (data), build/**/*.md (private), build/exports/ (data)'
	passes "cd build; ls $made; for file in $data; do test ! -e \$file; done"
	draft
	exits 0 dshboard approve "$plan" --warm build/ --warm 'build/**/*.csv'
	passes 'test -e build/deep/er/more.csv; test ! -e build/plans.md'
}

test_a_hidden_file_that_the_build_makes_fails_no_check() {
	project
	printf 'check: build/stamp\n\tgrep good build/doc/help.md\nbuild/stamp: words\n' >Makefile
	printf '\tmkdir -p build/doc; cp words build/doc/help.md; touch $@\n' >>Makefile
	echo good >words
	echo build/ >.gitignore
	git add . && git commit -qm Build
	make -s >/dev/null
	echo mine >build/plans.md
	checked 'echo more >>a.txt'
	is "$(verdict) $(result '.checks[0].passedBefore')" 'true true'
	checked 'echo more >>a.txt' 'cat build/plans.md'
	is "$(verdict)" false
}

test_a_deleted_document_holds_up_no_later_task() {
	make_project
	echo words | tee OLD.md >USED.md
	echo 'see USED.md' >>c.c
	git add . && git commit -qm Documents
	mkdir build && echo 'exit 0' | tee build/config.mk >build/configured
	git rm -q OLD.md
	checked 'echo more >>a.txt' 'sh build/configured'
	is "$(verdict)" true
	git rm -q USED.md
	checked 'echo more >>a.txt' 'sh build/configured'
	is "$(verdict)" 'true doubt'
}

test_a_leftover_generated_file_passes_nothing_unwarned() {
	project
	mkdir tools
	printf '. tools/words.sh\necho "$word" >made.sh\n' >tools/emit.sh
	echo word=true >tools/words.sh
	printf 'check: made.sh\n\tsh -e main.sh && sh made.sh\nmade.sh:\n\tsh -e tools/emit.sh\n' >Makefile
	echo true | tee main.sh >forgotten.sh
	printf 'made.sh\nforgotten.sh\n' >.gitignore
	git add . && git commit -qm Generator
	make -s
	for change in 'echo word=false >tools/words.sh' 'echo ". ./forgotten.sh" >main.sh' 'sed -i 3,4d Makefile'; do
		checked "$change"
		is "$(verdict)" false
	done
	checked 'echo exit 1 >tools/emit.sh' 'sh made.sh'
	is "$(verdict)" 'true doubt'
	has "$(dshboard result "$id")" 'the change alters tools/emit.sh'
	exits 0 dshboard rm "$plan"
	checked 'echo true >>main.sh' 'sh main.sh && test -s made.*'
	is "$(verdict)" true
}

test_without_overlays_a_folder_is_kept_but_nothing_that_a_worker_touched() {
	make_project
	without_overlays
	fill build
	(cd build && echo good | tee edited swapped removed renewed >untouched)
	passes 'cd build; stat -c "kept %i %z" untouched; cp -p edited /tmp; printf bad! 1<>edited; touch -r /tmp/edited edited
		ln -sf edited swapped; rm removed; echo bad >added; mv many few; chmod 0 few'
	first=$(dshboard log "$id" | grep '^kept')
	echo new! >"$T/renewed" && touch -r build/renewed "$T/renewed" && cp -p "$T/renewed" build
	passes "cd build; test \"\$(stat -c 'kept %i %z' untouched)\" = '$first'
		test \"\$(cat edited swapped removed renewed | xargs) \$(ls | wc -l)\" = 'good good good new! 6'; test -e many/210"
}

built_later() {
	touch build/new.js && [ -n "$(find build/new.js -newercc .)" ]
}

test_the_output_of_a_long_deleted_source_is_hidden() {
	make_project
	mkdir build
	touch old.ts new.ts build/old.js
	git add . && git commit -qm Scripts
	git rm -q old.ts && git commit -qm 'Remove old.ts'
	dshboard add 'Makes the board' >/dev/null
	eventually built_later
	checked 'echo more >>a.txt' 'test -e build/new.js && test ! -e build/old.js'
	is "$(verdict)" true
}

test_a_check_that_needs_old_outputs_waits_for_a_person() {
	make_project
	echo 'acceptance: checks' | configure
	mkdir build && echo 'exit 0' >build/configured
	checked 'rm c.c' 'sh build/configured'
	is "$(verdict) $(state)" 'true doubt review'
	has "$(dshboard result "$id")" 'deletes or renames c.c'
	test -e c.c
	exits 0 dshboard accept "$id"
	test ! -e c.c
}

test_a_reading_command_in_doubt_releases_nothing() {
	make_project
	mkdir build && echo 'exit 0' >build/configured
	touch -d tomorrow build/configured
	task '' 'sh build/configured'
	exits 4 dshboard run "$plan"
	has "$(dshboard inbox)" 'needs a person'
	exits 0 dshboard accept "$id"
}

test_a_build_in_the_checkout_does_not_spoil_a_check() {
	make_project
	fill build
	mkdir "$T/gate"
	echo "sandboxRead: ['$T/gate']" | configure
	cp a.c build/a.out
	task "$writer, verify: [\"echo wai''ting; until test -e $T/gate/open; do sleep 0.02; done;
		test build/a.out -nt a.c || cp a.c build/a.out; ! grep bad build/a.out\"]" 'echo bad >a.c'
	background dshboard run "$plan" >/dev/null 2>&1
	eventually logged "$id" waiting
	touch build/a.out "$T/gate/open"
	wait $! || :
	is "$(verdict)" false
	logged "$id" 'changed meanwhile'
}

test_a_command_can_remove_a_large_folder() {
	make_project
	fill build
	checked 'echo more >>a.txt' 'rm -rf build && mkdir build'
	is "$(verdict)" true
	writes 'rm -rf build && mkdir build && echo more >>src/b.txt'
	test -e build/many/1
}

test_a_symlink_in_place_of_a_folder_is_not_followed() {
	make_project
	mkdir -p web/node_modules "$T/outside"
	touch web/node_modules/dep web/index.js
	checked "mv web moved; ln -s $T/outside web" 'test ! -e web/node_modules'
	is "$(verdict) $(ls "$T/outside")" 'true '
}

# This npm installs the lockfile's one line, and finds only "cached" packages without the network.
npm_project() {
	make_project
	mkdir "$T/bin"
	PATH=$T/bin:$PATH
	cat >"$T/bin/npm" <<-'EOF'
	#!/bin/sh
	[ "$2" != --offline ] || grep -q cached package-lock.json || exit 1
	echo "ins""talling"; mkdir -p node_modules && cp package-lock.json node_modules/version
	EOF
	chmod +x "$T/bin/npm"
	echo one >package-lock.json
	npm ci >/dev/null
	git add . && git commit -qm Lockfile
	in_step='cmp package-lock.json node_modules/version'
}

test_a_changed_lockfile_is_installed_for_the_next_task_too() {
	npm_project
	writes 'echo two >package-lock.json' "network: true, verify: [\"$in_step\"]"
	is "$(verdict) $(changes)" 'true M package-lock.json'
	exits 0 dshboard accept "$id"
	checked 'echo more >>a.txt' "$in_step"
	is "$(verdict) $(cat node_modules/version)" 'true one'
	lacks "$(dshboard log "$id")" installing
}

test_a_manifest_stands_in_for_a_missing_lockfile() {
	npm_project
	git rm -q package-lock.json
	printf '#!/bin/sh\necho "ins""talling"; cp package.json node_modules/version\n' >"$T/bin/npm"
	echo '{ "version": "1", "dependencies": {} }' | tee node_modules/version >package.json
	git add . && git commit -qm Manifest
	checked 'sed -i s/1/2/ package.json' true
	lacks "$(dshboard log "$id")" installing
	writes 'sed -i "s/{}/{ \"left\": \"*\" }/" package.json' 'network: true, verify: ["grep left node_modules/version"]'
	exits 0 dshboard accept "$id"
	checked 'echo more >>a.txt' 'grep left node_modules/version'
	is "$(verdict) $(grep -c left node_modules/version)" 'true 0'
	lacks "$(dshboard log "$id")" installing
}

test_a_dependency_that_the_lockfile_lacks_is_a_doubt() {
	npm_project
	mkdir member example
	echo '{ "dependencies": {} }' | tee package.json member/package.json >example/package.json
	echo member >package-lock.json
	npm ci >/dev/null
	git add . && git commit -qm Manifests
	add='sed -i "s/{}/{ \"left\": \"*\" }/"'
	checked "$add example/package.json; sed -i 's/{}/{ }/' package.json" true
	is "$(verdict)" true
	checked "$add package.json; echo cached >package-lock.json" true
	is "$(verdict)" true
	for manifest in package.json member/package.json; do
		checked "$add $manifest" true
		has "$(result '.needsPerson[0].text')" "in $manifest have changed but package-lock.json has not"
	done
	exits 0 dshboard rm "$plan"
	echo 'setup: "true"' | configure
	checked "$add package.json" true
	has "$(result '.needsPerson[0].text')" 'but package-lock.json has not'
}

test_a_manifest_may_change_where_its_lockfile_would_not() {
	npm_project
	mkdir yarn python
	echo '{ "dependencies": { "b": "1", "a": "1" } }' | tee package.json >yarn/package.json
	printf '[project]\ndependencies = ["b", "a"]\n[tool.env]\ndependencies = ["c"]\n' >python/pyproject.toml
	touch yarn/yarn.lock python/uv.lock
	git add . && git commit -qm Manifests
	move='sed -i s/dependencies/devDependencies/'
	checked "$move yarn/package.json; sed -i 'y/ab/ba/' package.json
		sed -i 's/\"c\"/\"d\"/; s/\"b\", \"a\"/\"a\", # for \"x\"\\n\"b\"/' python/pyproject.toml" true
	is "$(verdict) $(result '.files | length')" 'true 3'
	checked "$move package.json" true
	has "$(result '.needsPerson[0].text')" 'but package-lock.json has not'
	checked "sed -i 's/\"b/&>=2/' python/pyproject.toml" true
	has "$(result '.needsPerson[0].text')" 'but python/uv.lock has not'
}

test_the_manifests_of_cargo_poetry_and_composer() {
	make_project
	mkdir -p crates/member target vendor && touch target/x vendor/x
	printf 'target/\nvendor/\n' >>.gitignore
	printf '[package]\nversion = "1"\n[dependencies]\none = "1"\n' | tee Cargo.toml >crates/member/Cargo.toml
	printf '[tool.poetry]\nversion = "1"\n[tool.poetry.group.dev.dependencies]\none = "1"\n' >pyproject.toml
	echo '{ "version": "1", "require": { "one": "1" } }' >composer.json
	echo 'name = "member"' | tee Cargo.lock poetry.lock >composer.lock
	git add . && git commit -qm Manifests
	checked 'sed -i "s/\(version\W*\)1/\12/" pyproject.toml composer.json; sed -i s/1/2/ Cargo.toml
		printf "[dev-dependencies.one]\nversion = \"2\"\n" >>Cargo.toml' true
	is "$(verdict) $(result '.files | length')" 'true 3'
	for manifest in Cargo.toml crates/member/Cargo.toml pyproject.toml composer.json; do
		checked "sed -i s/one/two/ $manifest" true
		has "$(result '.needsPerson[0].text')" "in $manifest have changed but"
		exits 0 dshboard rm "$plan"
	done
}

# The first task has no checks, and the last changes the lockfile again without the network.
test_what_was_fetched_stays_in_the_caches_of_later_tasks() {
	npm_project
	mkdir ~/.npm
	cat >"$T/bin/npm" <<-'EOF'
	#!/bin/sh -e
	read -r package _ <package-lock.json
	[ "$2" = --offline ] || touch ~/.npm/$package
	test -e ~/.npm/$package
	mkdir -p node_modules && cp package-lock.json node_modules/version
	EOF
	writes 'echo two >package-lock.json' 'network: true'
	exits 0 dshboard accept "$id"
	checked 'echo more >>a.txt' "$in_step && npm ci --offline"
	is "$(verdict)" true
	checked 'echo two again >package-lock.json' "$in_step"
	is "$(verdict) $(ls ~/.npm)" 'true '
}

test_nothing_is_fetched_without_the_network() {
	npm_project
	checked 'echo cached >package-lock.json' "$in_step"
	is "$(verdict)" true
	checked 'echo two >package-lock.json' 'grep one node_modules/version'
	is "$(verdict)" 'true doubt'
	has "$(dshboard result "$id")" 'network: [registries]'
	exits 0 dshboard accept "$id"
	checked 'echo more >>a.txt' true
	is "$(verdict)" 'true doubt'
	npm ci >/dev/null
	checked 'echo more >>src/b.txt' "$in_step"
	is "$(verdict)" true
}

# pip only adds to an environment, so the check cannot show that the code still needs the package.
test_a_python_package_that_is_no_longer_required_is_a_doubt() {
	make_project
	mkdir -p .venv/bin
	printf '#!/bin/sh\n' >.venv/bin/python
	chmod +x .venv/bin/python
	touch .venv/pyvenv.cfg
	echo '*' >.venv/.gitignore
	printf '# pinned\nMy_Lib==1\nother>=2\n' >requirements.txt
	git add . && git commit -qm Requirements
	checked '{ echo other==3; echo my-lib==2; echo new; } >requirements.txt' true
	is "$(verdict)" true
	checked 'echo My_Lib==1 >requirements.txt' true
	is "$(verdict)" 'true doubt'
	has "$(result '.needsPerson[0].text')" 'requirements.txt no longer names other'
}

run_tests "$@"
