#!/bin/sh
# From a goal to an accepted change, by keys.
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-.}/tests/tui/lib.sh"

# The workspace becomes a clone of this project, or where that is no repository a copy of src/.
this_project() {
	if [ -e "$DSH_SOURCE/.git" ]; then
		git -c safe.directory='*' clone -q "$DSH_SOURCE" .
	else
		git init -q -b main
		cp -R "$DSH_SOURCE/src" .
		chmod -R u+w src
		git add .
	fi
	git config user.name Tester
	git config user.email tester@example.invalid
	git commit -q --allow-empty -m 'Start'
}

test_the_sheet_proposes_the_project_s_checks() {
	project
	printf 'test:\n\ttest -f y\n' >Makefile
	echo 'tasks: [{ id: t, run: touch y, writeScopes: [y] }]' | plan
	open_board
	shows 'Press i to approve'
	keys i
	shows 'verify    make test'
	approve_shown
	shows 'Press i to'
	eventually in_state t review
	dshboard result T-1 | grep -F 'make test (project)  fixed'
	echo 'tasks: [{ id: t, run: touch z, writeScopes: [z] }]' | plan
	is "$(dshboard status P-2 --json | jq -c .verify)" '["make test"]'
}

test_goal_to_checkout() {
	this_project
	model <<-'EOF'
	rules:
	- when: You are the planner
	  text: Thinking it over.
	  gate: planned
	  plan: { summary: Greet the reader, tasks: [
	    { id: one, title: Read main, prompt: Study main.c },
	    { id: two, title: Read ops, prompt: Study ops.h },
	    { id: edit, title: Add a greeting, prompt: Greet, dependsOn: [one, two], readOnly: false,
	      writeScopes: [src/main.c], acceptance: [It greets], verify: [grep -q Hello src/main.c] } ] }
	- { when: "Your role: reviewer", report: { status: approved, summary: Looks kind } }
	- { when: Study main.c, reasoning: Pondering main., text: First stream., gate: read, report: { status: done, summary: Read it } }
	- { when: Study ops.h, text: "Second \e[2Jstream.", gate: read, report: { status: done, summary: Read it } }
	- { turn: 0, calls: [{ name: edit_file, arguments: { path: src/main.c, old: "int main(", new: "/* Hello */\nint main(" } }] }
	- report: { status: done, summary: Greeted, changedFiles: [src/main.c], checks: [{ criterion: It greets, pass: true, evidence: I wrote Hello }] }
	EOF
	before=$(fingerprint)
	open_plans 100 40
	keys P 'Greet the reader' Enter
	shows 'Thinking it over.'
	is "$(term display -p '#{window_bell_flag}')" 0
	release planned
	shows 'Press i to approve P-1'
	is "$(term display -p '#{window_bell_flag}')" 1
	keys i
	shows 'verify    grep -q Hello src/main.c'
	approve_shown
	shows 'First stream.'
	shows 'Second stream.'
	shows 'Pondering main.'
	shows 'lanes 2/2'
	shows 'queued: T-3 waits on T-1'
	is "$(screen | grep -c 'T-1 Read main.*T-2 Read ops')" 1
	keys Enter
	hides 'Second stream.'
	keys l
	shows 'Second stream.'
	hides 'First stream.'
	keys Enter
	release read
	shows 'Press i to review T-3'
	keys i
	shows '+/* Hello */'
	shows '✓ the worker says: I wrote Hello'
	shows 'Looks kind'
	is "$(fingerprint)" "$before"
	keys a
	shows 'T-3: accepted'
	has "$(git show HEAD:src/main.c)" '/* Hello */'
	has "$(cat src/main.c)" '/* Hello */'
	shows 'P-1 completed'
	quit_board
}

# shellcheck disable=SC2016
test_demo() {
	no_model
	open_term 80 24 "TMPDIR='$T' dshboard demo"
	shows 'Press i to approve P-1'
	is "$(term display -p '#{pane_title}' | cut -c1-3)" '(1)'
	keys i
	shows '2 writers, in a stack'
	approve_shown
	shows 'T-2 Trace a run'
	shows 'on top of T-3'
	shows 'Press i to review P-1'
	cd "$T"/dshboard-demo-*
	exits 1 sh test.sh
	keys i
	shows '2 results wait to be accepted'
	shows 'sh test.sh · failed before T-3'
	shows 'a accept'
	keys ']'
	shows 'echo $((sum / $#))'
	keys a
	shows 'P-1 completed'
	shows 'accepted, 1/1 checks'
	hides 'waits to be accepted'
	exits 0 sh test.sh
	quit_board
}

two_writers() {
	plan <<-'EOF'
	summary: Two writers
	tasks:
	- { id: a, title: Write a, run: echo 1 >a.txt, readOnly: false, writeScopes: [a.txt] }
	- { id: b, title: Write b, run: echo 2 >src/b.txt, readOnly: false, writeScopes: [src] }
	EOF
}

test_only_what_was_seen_is_approved() {
	project
	two_writers
	open_board
	keys i
	shows 'a approve'
	dshboard edit T-2 --run 'echo surprise' >/dev/null
	shows 'It changed while shown'
	keys a
	shows 'not approved'
	is "$(plan_status)" plan-only
	keys R
	shows 'echo surprise'

	# One's own edits need no second look.
	keys Enter j j j j j j j Enter 'test -s a.txt' Enter 'true' C-s
	saved T-1 verify 'test -s a.txt,true'
	keys j j j j Enter lots Enter
	shows 'a number of tokens'
	keys C-u 16384 Enter
	saved T-1 contextBudget 16384
	keys Enter C-u Enter j Enter a.test Enter
	saved T-1 network a.test
	keys Enter C-u true Enter
	saved T-1 network true
	is "$(field T-1 contextBudget)" ''
	keys q j W
	saved T-2 readOnly true
	keys W
	saved T-2 writeScopes '**'
	shows 'writes    **'
	keys p
	shows 'one at a time'
	shows 'a approve'
	keys S 'echo prepared' C-s
	shows 'setup     echo prepared'
	approve_shown
	eventually in_state a review
	is "$(jq -r '.plans[0].parallelWrites' .dsh/tasks.json)" false
	has "$(cat "$(state_folder)/preparation.json")" 'echo prepared'
}

test_failed_plan_revision_and_discarding() {
	project
	model <<-'EOF'
	rules:
	- { last: Revise the plan, plan: { summary: Second try, requiresConfirmation: true, tasks: [{ id: a, title: Look again, prompt: Look }] } }
	- { last: Use JSON, plan: { summary: First try, requiresConfirmation: true, tasks: [{ id: a, title: Look, prompt: Look }] } }
	- text: I would rather write a poem.
	EOF
	open_plans
	keys P 'Do it' Enter
	shows 'Press i to help P-1'
	keys i
	shows "The model's answer"
	shows 'I would rather write a poem.'
	keys s 'Use JSON' Enter
	eventually in_state a draft
	shows 'Press i to approve P-1'
	keys i
	shows 'a approve'
	keys r 'Look twice' Enter
	shows 'Press i to approve P-1: Second try'
	keys i x y
	hides 'needs you'
	is "$(of a .attempts)" 0
}

test_setting_up_a_model() {
	project
	serve <<-'EOF'
	rules: [{ plan: { summary: From the model, requiresConfirmation: true, tasks: [{ id: a, title: Look, prompt: Look }] } }]
	EOF
	open_plans
	keys P 'First goal' Enter
	shows 'A local Ollama server'
	keys q P
	shows 'Goal: First goal'
	keys Enter
	shows 'A local Ollama server'
	keys j j j j j j j j j j e
	shows 'vllm'
	keys j Enter "$url" Enter j Enter scripted Enter C-s
	shows 'Press i to approve P-1: From the model'
}

test_the_fixed_plan() {
	project
	open_plans
	keys P 'Map the code' Enter f
	shows 'queued: T-1'
	is "$(of researcher .state)" queued
}

test_dispatch_stop_and_quit() {
	project
	model <<-'EOF'
	rules: [{ text: Working on it., gate: finish, report: { status: done, summary: Did it } }]
	EOF
	dshboard add 'Plain card' >/dev/null
	open_plans
	keys d
	shows 'writes    **'
	approve_shown
	shows 'Working on it.'
	keys x
	eventually in_state T-1 stopped
	shows 'R resume'
	hides 'lanes 1/'
	keys R
	hides 'R resume'
	shows 'lanes 1/'
	keys C-r
	shows 'changed settings apply by themselves'
	keys q
	shows 'Keep them going'
	keys n q k
	shows '[exit 0]'
	release finish
	eventually in_state T-1 review
}

test_the_network_of_an_agent_is_shown() {
	project
	no_model
	echo 'agents: { near: { command: [cat] }, far: { command: [cat], network: true } }' | configure
	plan <<-'END'
	summary: Near and far
	tasks:
	- { id: a, title: Go far, prompt: Look, worker: far }
	- { id: b, title: Stay near, prompt: Look, worker: near }
	END
	open_plans 100 30
	keys i
	shows '1 with the network'
	shows 'Stay near'
	is "$(screen | grep -c "network   the host's whole network")" 1
	keys Enter
	shows 'criteria  none'
	hides 'network   none'
}

test_a_proposed_setup_is_approved_with_the_reach_that_was_shown() {
	project
	: >composer.lock
	echo '{ tasks: [{ id: a, run: "true" }] }' | plan
	open_plans 100 30
	keys i
	shows "the setup runs first, with the project's registries"
	mkdir vendor
	approve_shown
	eventually test -s "$(state_folder)/preparation.json"
	is "$(jq -c '[.setup, .setupIsProposed]' "$(state_folder)/preparation.json")" '["composer install",true]'
}

test_trust_asks() {
	mkdir .dsh
	echo 'setup: make prepare' >.dsh/config.yaml
	open_board
	keys : trust Enter
	shows 'Put them in effect?'
	shows 'make prepare'
	keys q
	hides 'Put them in effect?'
	has "$(dshboard doctor 2>&1 || :)" 'dshboard trust'
	keys : trust Enter
	shows 'y yes'
	keys y
	shows 'trusted in'
}

test_the_planner_asks_and_answers() {
	project
	model <<-'EOF'
	rules:
	- { last: SQLite, plan: { answer: It is **there** already. } }
	- { plan: { question: 'Which database?' } }
	EOF
	open_plans
	keys P 'Store the users' Enter
	shows 'Press i to answer P-1: Which database?'
	keys i
	shows 'Press s to answer'
	keys s SQLite Enter
	hides 'The planner asks'
	shows 'It is there already.'
	shows 'P-1 completed'
}

run_tests "$@"
