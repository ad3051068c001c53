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
	release planned
	shows 'Press i to approve P-1'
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
	shows 'accepted T-3'
	has "$(git show HEAD:src/main.c)" '/* Hello */'
	has "$(cat src/main.c)" '/* Hello */'
	shows 'P-1 completed'
	quit_board
}

test_demo() {
	no_model
	open_term 80 24 "TMPDIR='$T' dshboard demo"
	shows 'Press i to approve P-1'
	is "$(term display -p '#{pane_title}' | cut -c1-3)" '(1)'
	keys i
	approve_shown
	shows 'T-2 Check syntax'
	shows 'Press i to review T-3'
	cd "$T"/dshboard-demo-*
	exits 1 sh test.sh
	keys i
	shows 'a accept'
	keys a
	shows 'P-1 completed'
	exits 0 sh test.sh
	quit_board
}

run_tests "$@"
