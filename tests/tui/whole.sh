#!/bin/sh
# The sheet of a whole plan.
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-.}/tests/tui/lib.sh"

# stack VERDICT: three dependent writers and a reviewer, which wait for approval.
stack() {
	project
	model <<-EOF
	rules:
	- { when: "Your role: reviewer", report: { status: $1, summary: I have read it } }
	- { when: Make one, turn: 0, calls: [{ name: write_file, arguments: { path: one, content: "1\n" } }] }
	- { when: Make two, turn: 0, calls: [{ name: write_file, arguments: { path: two, content: "2\n" } }] }
	- { when: Make three, turn: 0, calls: [{ name: write_file, arguments: { path: three, content: "3\n" } }] }
	- report: { status: done, summary: Written }
	EOF
	plan <<-'EOF'
	summary: Count to three
	tasks:
	- { id: a, title: Add 1, prompt: Make one, writeScopes: [one], verify: [test -f one] }
	- { id: b, title: Add 2, prompt: Make two, writeScopes: [two], dependsOn: [a], verify: [cat one two] }
	- { id: c, title: Add 3, prompt: Make three, writeScopes: [three], dependsOn: [b], verify: [cat two three] }
	- { id: r, title: Review, prompt: Judge, role: reviewer, dependsOn: [c] }
	EOF
	open_plans
	keys i
	approve_shown
}

subjects() {
	git log --format=%s | paste -sd '|'
}

test_a_stack_finishes_unattended_and_one_key_lands_it() {
	stack approved
	shows 'Press i to review P-1'
	is "$(dshboard inbox --json | jq length) $(subjects)" '1 First'
	keys i
	shows '3 results wait to be accepted'
	shows '✓ T-4 Review: approved'
	shows 'Checks on the final tree'
	shows '✓ test -f one'
	shows 'a accept'
	keys a
	shows 'P-1 completed'
	is "$(subjects)" 'Add 3|Add 2|Add 1|First'
	keys u
	shows 'Press i to review P-1'
	exits 1 test -f one
}

test_a_plan_that_cannot_land_is_not_offered() {
	stack approved
	shows 'Press i to review P-1'
	keys i
	shows 'Press a to accept'
	keys x
	shows "discarded on its task's own sheet"
	dshboard rm T-1
	shows 'It cannot land'
	lacks "$(screen)" 'a accept'
	lacks "$(screen)" 'Press a'
	dshboard undo
	eventually off_screen 'It cannot land'
}

test_a_comment_goes_to_the_writer_of_its_file() {
	stack approved
	shows 'Press i to review P-1'
	keys i
	shows 'a accept'
	keys j j Enter
	shows 'round 1'
	shows 'T-2 Add 2'
	keys E
	shows '3 results wait'
	shows 'a accept'
	keys G c 'Spell it out' Enter r Enter
	eventually logged T-2 'Spell it out'
	exits 1 logged T-3 'Spell it out'
}

test_a_request_for_changes_is_asked_about() {
	stack changes_requested
	shows '2 need you'
	keys i
	shows 'E whole plan'
	keys E
	shows 'Not ready: T-4 asks for changes.'
	shows 'a accept'
	keys S
	shows 'T-4 asks for changes. Accept P-1 all the same?'
	is "$(subjects)" First
	keys y
	eventually test -f three
	hides 'Not ready'
	is "$(subjects)" 'Count to three|First'
}

run_tests "$@"
