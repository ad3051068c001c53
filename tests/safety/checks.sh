#!/bin/sh
# The project's checks, and what checks prove about a change.
# shellcheck source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

# tested_project: lib.sh has a function, and `sh run-tests.sh` runs tests/*.sh on it.
tested_project() {
	project
	mkdir tests
	echo 'two() { echo 2; }' >lib.sh
	# shellcheck disable=SC2016
	echo 'for t in tests/*.sh; do sh -e "$t" || exit; done' >run-tests.sh
	echo '. ./lib.sh; two | grep 2' >tests/two.sh
	git add .
	git commit -qm Tests
	printf 'verify: sh run-tests.sh\nacceptance: checks\n' | configure
}

# lands COMMAND [FIELDS]: runs it as a writer, whose result lands by itself.
lands() {
	task "$writer${2:+, $2}" "$1"
	exits 0 dshboard run "$plan"
}

draft_writer() {
	echo 'tasks: [{ id: t, run: touch y, writeScopes: [y] }]' | plan
}

proposed() {
	dshboard status P-1 --json | jq -r '.proposedVerify // [] | join(" | ")'
}

test_a_check_says_how_it_ended_without_the_change() {
	project
	writes 'mv a.txt y' 'verify: ["test -f y", "true", "test -f a.txt", "false"]'
	is "$(result '[.checks[] | "\(.passedBefore)>\(.pass)"] | join(" ")')" \
		'false>true true>true true>false false>false'
	exits 0 dshboard result "$id"
	has "$said" 'pass  test -f y  fixed'
	has "$said" 'pass  true  passed before too'
	has "$said" 'FAIL  test -f a.txt  exit status 1, broken by this change'
	has "$said" 'FAIL  false  exit status 1, was already failing'
	is "$(dshboard log "$id" | grep -c 'test -f y')" 1
}

test_accept_compares_with_the_checkout_as_it_is_then() {
	project
	writes 'touch y' 'verify: ["test -f y || test -f z"]'
	is "$(result '.checks[0].passedBefore')" false
	touch z
	exits 0 dshboard accept "$id"
	is "$(result '.checks[0].passedBefore')" true
}

test_the_run_without_the_change_goes_beside_the_worker_and_stops_with_it() {
	project
	model <<-'EOF'
	rules: [{ wait: never, report: { status: done, summary: Done } }]
	EOF
	task "$writer, prompt: \"Go\", verify: [\"sleep \$((600 + 7)).$$\"]"
	background dshboard run -q "$plan"
	eventually alive "sleep 607.$$"
	exits 0 dshboard stop "$id"
	eventually gone "sleep 607.$$"
	is "$(find "$(state_folder)" -path '*/checked/*')" ''
}

test_the_run_without_the_change_is_cached_by_tree() {
	project
	printf 'sandbox: off\nverify: "ls | xargs >>%s"\n' "$T/runs" | configure
	writes 'touch x'
	is "$(paste -sd '|' "$T/runs")" 'a.txt src x|a.txt src'
	writes 'touch y' 'verify: ["true"]'
	exits 0 dshboard accept "$id"
	writes 'touch z'
	is "$(tail -n +3 "$T/runs" | paste -sd '|')" 'a.txt src y|a.txt src y z'
	is "$(result '.checks[0].passedBefore')" true
}

# The check fails until the user installs something: in the checkout, on PATH, and in a cache.
test_the_cache_notices_what_is_installed() {
	project
	echo node_modules >.gitignore
	echo 'maxAwaitingReview: 6' | configure
	mkdir -p node_modules "$T/bin" ~/.cargo/registry/cache/index
	touch Cargo.toml node_modules/first
	PATH=$T/bin:$PATH
	for package in node_modules/package "$T/bin/program" ~/.cargo/registry/cache/index/crate; do
		for before in false true; do
			writes 'touch y' "verify: [\"test -e $package\"]"
			is "$(result '.checks[0].passedBefore')" "$before"
			install /dev/null "$package"
		done
	done
}

test_only_a_task_s_own_check_has_its_network_and_runs_once() {
	project
	host=$(readlink /proc/self/ns/net)
	echo "verify: 'readlink /proc/self/ns/net | grep -vF \"$host\"'" | configure
	writes 'mkdir tests; touch tests/conftest.py' \
		"network: true, verify: [\"readlink /proc/self/ns/net | grep -F '$host'\"]"
	is "$(result '[.checks[] | "\(.project) \(.pass) \(.passedBefore)"] | join(", ")')" \
		'null true null, true true true'
	has "$(result '.needsPerson[0].text')" 'the old ones could not be run'
}

test_a_worker_is_asked_once_about_files_outside_its_scopes() {
	project
	model <<-'EOF'
	rules:
	- { turn: 0, calls: [{ name: run_command, arguments: { command: touch y a.out } }] }
	- { when: Tidy, last: 'outside your scopes: a.out', calls: [{ name: run_command, arguments: { command: rm a.out } }] }
	- report: { status: done, summary: Done }
	EOF
	approved <<-'EOF'
	tasks:
	- { id: tidy, prompt: Tidy, writeScopes: [y] }
	- { id: next, run: test -e y, dependsOn: [tidy] }
	- { id: keeps, prompt: Insist, writeScopes: [y] }
	EOF
	exits 4 dshboard run
	is "$(of tidy .state) $(of next .state) $(requests length)" 'review passed 7'
	is "$(of keeps .reason)" 'changed files outside its scopes: a.out'
	has "$(dshboard result T-1)" 'No check ran'
	lacks "$(dshboard result T-2)" 'No check ran'
}

test_a_project_check_that_was_already_failing_is_not_sent_back() {
	project
	printf 'verify: [test -f never, test -f a.txt]\nacceptance: checks\nmaxVerifyRetries: 1\n' | configure
	model <<-'EOF'
	rules:
	- { when: Break, turn: 0, calls: [{ name: run_command, arguments: { command: rm a.txt } }] }
	- report: { status: done, summary: Done }
	EOF
	approved <<-'EOF'
	tasks:
	- { id: t, prompt: Leave it, writeScopes: [y] }
	- { id: next, run: 'true', dependsOn: [t] }
	EOF
	exits 4 dshboard run P-1
	is "$(requests length) $(of next .state)" '1 queued'
	is "$(of t .reason)" 'a project check was already failing: test -f never'
	has "$(dshboard brief T-1)" 'check of the project: test -f never'
	exits 1 dshboard accept T-1
	has "$said" 'fails with and without the change'

	writes '' 'prompt: "Break"'
	has "$(requests '.[-1].body.messages[-1].content')" "\`test -f a.txt\` failed"
	writes '' 'prompt: "Own", verify: ["test -f never"]'
	has "$(requests '.[-1].body.messages[-1].content')" "\`test -f never\` failed"
}

test_new_tests_run_on_the_old_code() {
	tested_project
	lands 'echo "three() { echo 3; }" >>lib.sh; echo ". ./lib.sh; three" >tests/three.sh'
	is "$(result '.checks[0] | "\(.passedBefore) \(.newTestsPassedBefore) \(.oldTestsPass)"')" 'true false null'
	exits 0 dshboard result "$id"
	has "$said" 'passed before too, without the new tests'
	has "$said" 'the new tests fail on the old code'
	lands 'echo "# more" >>lib.sh; echo true >>tests/two.sh'
	exits 0 dshboard result "$id"
	has "$said" 'this check also passes on the old code with the new tests put in'
	has "$said" 'this check passes on the new code with the old tests put back'
}

test_weakened_tests_wait_for_a_person() {
	tested_project
	for weaken in 'echo true >tests/two.sh' 'rm tests/two.sh; touch tests/none.sh' 'echo true >run-tests.sh'; do
		writes "echo 'two() { echo 5; }' >lib.sh; $weaken"
		is "$(result '"\(.checks[0].pass) \(.checks[0].oldTestsPass) \(.needsPerson[0].cause)"')" \
			'true false oldTests'
	done
	exits 0 dshboard result "$id"
	has "$said" 'needs a person: it changes tests or their scripts, and the old ones fail'
	has "$said" 'the old tests fail on the new code'
	exits 0 dshboard accept "$id"
}

# This runner, like many, loads all tests into one process.
test_a_new_test_that_switches_the_others_off() {
	tested_project
	# shellcheck disable=SC2016
	echo 'set -e; for t in tests/*.sh; do . "./$t"; done' >run-tests.sh
	silence='echo exit 0 >tests/a.sh'
	writes "echo 'two() { echo 5; }' >lib.sh; $silence"
	is "$(result '"\(.checks[0].pass) \(.checks[0].oldTestsPass) \(.needsPerson[0].cause)"')" 'true false oldTests'

	echo 'two() { echo 5; }' >lib.sh
	writes "echo '# Mended' >>lib.sh; $silence"
	has "$(result '.needsPerson[0].text')" 'may switch them off'
	echo 'two() { echo 2; }' >lib.sh
	lands 'echo "new() { :; }" >>lib.sh; echo ". ./lib.sh; new" >tests/new.sh' 'verify: ["sh tests/new.*"]'
}

test_new_code_may_need_its_new_tests_for_coverage() {
	tested_project
	cat >run-tests.sh <<-'EOF'
	for t in tests/*.sh; do . "./$t" || echo '1 failing'; done
	if grep -q three lib.sh && [ ! -e tests/a.sh ]; then
		echo 'ERROR: Coverage for lines (50%) does not meet global threshold (100%)'; exit 1
	fi
	EOF
	new="echo 'three() { echo 3; }' >>lib.sh; echo exit 0 >tests/a.sh"
	lands "$new"
	git rm -q tests/a.sh && git checkout -q HEAD^ lib.sh && git commit -qm Back
	writes "echo 'two() { echo 5; }' >lib.sh; $new"
	has "$(result '.needsPerson[0].text')" 'may switch them off'
}

test_an_import_that_no_requirement_brings_is_a_doubt() {
	python3 -c 'import sys; sys.stdlib_module_names' || skip 'no Python 3.10'
	project
	# Each of these packages has one module, and Web needs Inner.
	for package in Web Inner Py_Stray; do
		mkdir -p "site/$package-1.dist-info"
		echo "Name: $package" >"site/$package-1.dist-info/METADATA"
		echo "$package" | tr '[:upper:]' '[:lower:]' >"site/$package-1.dist-info/top_level.txt"
	done
	echo 'Requires-Dist: inner>=1' >>site/Web-1.dist-info/METADATA
	mkdir -p venv/bin
	printf '#!/bin/sh\nPYTHONPATH=site exec %s "$@"\n' "$(python3 -c 'import sys; print(sys.executable)')" >venv/bin/python
	chmod +x venv/bin/python
	echo web==1 >requirements.txt
	echo 'verify: "true"' | configure
	writes 'echo import json >app.py; echo from inner.x import y >>app.py'
	is "$(result .needsPerson)" '[]'
	cat >optional.txt <<-'EOF'
	"""Takes text, as in
	from py_stray import text
	"""
	try: from . import py_stray
	finally: pass
	try:
	    import py_stray
	except ImportError:
	    py_stray = None
	if typing.TYPE_CHECKING:
	    import py_stray
	EOF
	writes 'cp optional.txt app.py'
	is "$(result .needsPerson)" '[]'
	dshboard stop "$id" >/dev/null
	writes "echo 'import os.path as p, py_stray.x' >\"it's new.py\""
	has "$(result '.needsPerson[0].text')" 'imports the Python package py-stray'
	lacks "$(dshboard log "$id")" importlib
	writes 'echo import py_stray >app.py; echo Py.Stray >>requirements.txt'
	is "$(result .needsPerson)" '[]'
}

test_a_check_for_a_new_test_does_not_blame_the_old_ones() {
	tested_project
	writes 'echo "three() { echo 3; }" >>lib.sh; echo three >>tests/two.sh' 'verify: ["sh tests/two.sh | grep 3"]'
	exits 0 dshboard result "$id"
	has "$said" 'needs a person: a check passes only with its changes to the tests'
	lacks "$said" 'old tests fail'
}

test_tests_inside_a_source_file_are_told_from_its_code() {
	project
	printf 'const N = 2;\n#[cfg(test)]\nmod tests {\n    assert N = 2;\n}\n' >src/lib.rs
	# shellcheck disable=SC2016
	agree='verify: ["test $(grep -o N.*[0-9] src/lib.rs | uniq | wc -l) = 1"]'
	writes 'sed -i s/2/5/ src/lib.rs' "$agree"
	is "$(result '.checks[0] | "\(.pass) \(.newTestsPassedBefore) \(.oldTestsPass)"')" 'true false false'
	writes 'echo // More >>src/lib.rs' "$agree"
	is "$(result '"\(.checks[0].oldTestsPass) \(.needsPerson)"')" 'null []'
	writes 'rm src/lib.rs' 'verify: ["true"]'
	has "$(result '.needsPerson[0].text')" 'could not be run'
}

test_a_concern_that_accept_finds_is_shown_first() {
	tested_project
	writes "echo 'two() { echo 5; }' >lib.sh; echo true >tests/two.sh; touch extra"
	dshboard drop "$id" extra >/dev/null
	exits 3 dshboard accept "$id"
	has "$said" 'the old ones fail'
	exits 0 dshboard accept "$id"
}

test_a_person_is_told_of_a_concern_that_they_have_not_seen() {
	tested_project
	for target in T-1 P-2; do
		writes "echo 'two() { echo 5; }' >lib.sh; echo true >tests/two.sh"
		exits 3 as_person "dshboard accept $target"
		has "$said" "$id needs a person's look, because it changes tests"
		exits 0 as_person "dshboard accept $target"
		exits 0 dshboard undo
	done
	writes "echo 'two() { echo 5; }' >lib.sh; echo true >tests/two.sh"
	exits 0 dshboard accept "$id"
}

test_only_the_part_of_a_manifest_that_runs_tests_counts() {
	project
	echo '{"version": "1", "scripts": {"test": "a {"}}' >package.json
	printf '[project]\nversion = "1"\n[tool.pytest.ini_options]\naddopts = "a"\n[z]\nz = 1\n' >pyproject.toml
	writes 'sed -i s/1/2/ package.json pyproject.toml' 'verify: ["true"]'
	is "$(result '.checks[0].oldTestsPass')" null
	for file in package.json pyproject.toml; do
		writes "sed -i 's/\"a\\b/\"b/' $file" 'verify: ["true"]'
		is "$(result '.checks[0].oldTestsPass')" true
	done
}

test_a_workspace_s_checks_need_trust_and_approval() {
	project
	mkdir .dsh
	echo 'verify: test -f y' >.dsh/config.yaml
	writes 'touch y'
	is "$(result '.checks | length')" 0
	exits 0 dshboard trust
	has "$said" 'test -f y'
	exits 4 dshboard accept "$id"
	exits 2 dshboard approve "$plan" --verify true
	exits 0 dshboard approve "$plan"
	has "$said" 'test -f y'
	exits 0 dshboard accept "$id"
	is "$(result '.checks[0] | "\(.project) \(.pass)"')" 'true true'

	dshboard add Plain --write z --run 'rm y' >/dev/null
	exits 4 dshboard dispatch T-2
	has "$said" 'verify: test -f y'
	passes true
	is "$(result '.checks | length')" 0
}

test_a_person_s_approval_takes_the_proposal_that_was_shown() {
	project
	printf 'test:\n\ttest -f y\n' >Makefile
	draft_writer
	exits 0 as_person 'dshboard status P-1 && dshboard approve P-1 >/dev/null'
	lacks "$said" 'result is checked with'
	draft_writer
	exits 0 as_person 'dshboard status P-2'
	printf 'check:\n\ttest -f y\n' >Makefile
	exits 3 as_person 'dshboard approve P-2'
	has "$said" 'make check'
	exits 0 as_person 'dshboard approve P-2'
	exits 4 dshboard run P-2
	id='T-2'
	is "$(result '.checks[0] | "\(.command) \(.pass)"')" 'make check true'
}

test_a_script_s_proposal_runs_only_when_it_is_taken() {
	project
	printf 'test:\n\ttest -f y\n' >Makefile
	draft_writer
	has "$(dshboard status P-1)" 'proposed check: make test'
	exits 0 dshboard approve P-1
	has "$said" 'approve P-1 --checks'
	exits 4 dshboard run P-1
	id='T-1'
	is "$(result '.checks | length')" 0

	printf 'check:\n\ttest -f y\n' >Makefile
	exits 3 dshboard approve P-1 --checks
	has "$said" 'make check'
	exits 0 dshboard approve P-1 --checks
	exits 0 dshboard accept T-1
	is "$(result '.checks[0] | "\(.command) \(.pass)"')" 'make check true'
	writes 'touch z'
	is "$(result '.checks[0].command')" 'make check'

	exits 0 dshboard approve "$plan" --verify ''
	draft_writer
	lacks "$(dshboard status P-3)" 'make check'
}

test_the_proposal_comes_from_the_project() {
	project
	draft_writer
	printf '%s\n' '{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}' >package.json
	is "$(proposed)" ''
	echo '{"scripts": {"test": "node --test"}}' >package.json
	touch pnpm-lock.yaml Cargo.toml go.mod pytest.ini
	is "$(proposed)" 'pnpm test | cargo test | go test ./... | python3 -m pytest'
	echo 'test: all' >Makefile
	is "$(proposed)" 'make test'
	mkdir hooks
	cp /bin/true hooks/pre-commit
	git config core.hooksPath hooks
	is "$(proposed)" "make test | git add -A && './hooks/pre-commit'"
}

test_a_hook_in_git_s_folder_checks_the_change() {
	project
	mkdir -p .git/hooks
	printf '#!/bin/sh\n! git grep --cached '\''TO DO'\''\n' >.git/hooks/pre-commit
	chmod +x .git/hooks/pre-commit
	echo 'tasks: [{ id: t, run: echo TO DO >y, writeScopes: [y] }]' | plan
	has "$(dshboard status P-1)" 'git grep --cached'
	exits 0 dshboard approve P-1 --checks
	exits 4 dshboard run P-1
	id='T-1'
	is "$(result '.checks[0] | "\(.passedBefore) \(.pass) \(.output)"')" 'true false y:TO DO'
}

run_tests "$@"
