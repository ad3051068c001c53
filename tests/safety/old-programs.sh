#!/bin/sh
# A check that runs an ignored program without building it is no evidence for a change.
# shellcheck disable=SC2016,SC2119 source=tests/safety/warm_lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/warm_lib.sh"

# The "compiler" joins shell scripts. Like a real one, it names neither its sources nor its output.
built_project() {
	project
	echo true >src/app.ts
	echo 'mkdir -p dist; out=main; cat src/*.ts >dist/$out.js' >compile
	echo 'sh dist/main.js' >run
	echo dist >.gitignore
	git add . && git commit -qm Sources
	sh compile
}

# runs CHECK: how often the last task's log shows it.
runs() {
	dshboard log "$id" | grep -c "\$ $1\$"
}

passes_only_on_the_old_code() {
	echo 'acceptance: checks' | configure
	checked 'echo false >src/app.ts' 'sh run'
	is "$(verdict) $(state)" 'true doubt review'
	has "$(result '.needsPerson[0].text')" "'sh run' needs old outputs such as dist/main.js"
}

test_a_check_that_does_not_build() {
	built_project
	passes_only_on_the_old_code
	checked 'echo false >src/app.ts' 'sh compile && sh run'
	is "$(verdict)" false
	checked 'echo : >src/app.ts' 'sh compile && sh run'
	is "$(state) $(runs 'sh compile && sh run')" 'passed 1'
}

test_the_same_in_a_layer() {
	built_project
	fill dist
	passes_only_on_the_old_code
	checked 'echo : >src/app.ts' 'sh compile && sh run'
	is "$(state) $(runs 'sh compile && sh run')" 'passed 1'
}

test_the_same_if_the_setup_command_builds() {
	built_project
	rm -r dist
	echo 'setup: sh compile' | configure
	passes_only_on_the_old_code
}

test_a_binary_beside_one_that_is_rebuilt() {
	project
	printf 'unit\nprog\n' >.gitignore
	touch main.c
	git add . && git commit -qm Sources
	tee unit </bin/true >prog
	chmod +x unit prog
	checked 'echo bad >main.c' 'cp /bin/true unit && ./prog'
	is "$(verdict)" 'true doubt'
	checked 'echo bad >main.c' 'cp /bin/true unit && ./unit'
	is "$(verdict)" true
}

test_a_change_that_goes_into_no_program() {
	built_project
	checked 'echo more >>a.txt; echo true >src/app.test.ts; echo pass >tool.py' 'sh run'
	is "$(verdict) $(runs 'sh run')" 'true 1'
}

test_a_check_that_needs_no_program_is_repeated_only_once() {
	built_project
	check='sh src/app.ts'
	checked 'echo : >src/app.ts' "$check"
	is "$(verdict) $(runs "$check")" 'true 2'
	checked 'echo : again >src/app.ts' "$check"
	is "$(verdict) $(runs "$check")" 'true 1'
	checked 'echo sh run >src/app.ts' "$check"
	is "$(verdict)" 'true doubt'
}

test_a_check_with_the_network_runs_once_and_without_them() {
	built_project
	writes 'echo false >src/app.ts' 'services: [9], verify: ["sh run"]'
	is "$(verdict) $(runs 'sh run')" 'false 1'
	has "$(dshboard log "$id")" 'dist/main.js, which was built before the change to src/app.ts'
}

test_a_command_on_a_waiting_result_releases_nothing() {
	built_project
	approved <<-'EOF'
	{ "summary": "Two", "tasks": [
	  { "id": "write", "run": "echo false >src/app.ts", "writeScopes": ["src"] },
	  { "id": "try", "run": "sh run", "dependsOn": ["write"] } ] }
	EOF
	exits 4 dshboard run P-1
	has "$(dshboard result T-2)" 'needs old outputs such as dist/main.js'
}

run_tests "$@"
