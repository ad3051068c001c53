#!/bin/sh
# The sheet of a result, and of a job that is stuck.
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-.}/tests/tui/lib.sh"
# shellcheck source=tests/agents/lib.sh
. "${DSH_SOURCE:-.}/tests/agents/lib.sh"

test_comments_advice_and_rounds() {
	project
	model <<-'EOF'
	rules:
	- { when: Judge the result, report: { status: done, summary: Too loud, checks: [{ criterion: It is loud, pass: false, evidence: It shouts }] } }
	- { turn: 0, calls: [{ name: edit_file, arguments: { path: a.txt, old: two, new: TWO } }] }
	- { last: was sent back, wait: again, calls: [{ name: edit_file, arguments: { path: a.txt, old: one, new: ONE } }] }
	- report: { status: done, summary: Loud now, changedFiles: [a.txt, z.txt] }
	EOF
	approved <<-'EOF'
	summary: Shout
	tasks: [{ id: a, title: Shout, prompt: Shout, readOnly: false, writeScopes: [a.txt], acceptance: [It is loud] }]
	EOF
	open_plans 160 45
	shows 'Press i to review'
	keys 4
	shows '+TWO'
	shows 'z.txt reported, but not changed'
	shows '? the worker says: no answer'
	keys v
	shows '✗ the advice is: It shouts'
	keys ']' j j j j c 'Too much' Enter
	shows '● Too much'
	keys g
	shows 'a.txt:2 Too much'
	keys r Enter
	shows 'sent T-1 back'
	eventually logged T-1 'Too much'
	has "$(dshboard log T-1)" "$(printf 'a.txt:2\n>> > +TWO\n>> Too much')"
	eventually logged T-1 'round 2'
	hides 'Press i to review'
	release again
	shows 'Press i to review'
	hides 'sent T-1 back'
	keys i
	shows '+ONE'
	hides 'Too much'
	keys L
	shows 'since the last round'
	shows '2  TWO'
	keys m C-a 'Really: ' C-s
	shows 'a accept'
	keys a
	shows 'T-1: accepted'
	has "$(git log -1 --format=%B)" 'Really: '
	keys u
	eventually in_state a review
	eventually grep -qx one a.txt
}

test_scopes_editor_and_shell() {
	project
	approved <<-'EOF'
	summary: Spill
	tasks: [{ id: a, title: Spill, run: 'echo 1 >a.txt; echo 2 >"b é.txt"; echo 3 >c.txt', readOnly: false, writeScopes: [a.txt] }]
	EOF
	no_model
	open_term 160 45 "EDITOR='sed -i s/1/edited/' SHELL=/bin/sh dshboard"
	shows 'Press i to review'
	keys i
	shows '+3'
	shows 'Press W to widen'
	keys a
	shows 'drop them, or widen'
	keys ']' ']' D
	shows 'Drop b é.txt from'
	keys y
	hides '+2'
	shows '+3'
	keys W y
	saved T-1 writeScopes a.txt,c.txt
	shows 'a accept'
	keys g ']' e
	shows '+edited'
	shows 'a accept'
	shows '▌a.txt'
	keys O
	shows 'has all your rights?'
	keys y
	shows 'files of the result'
	keys 'echo shell >c.txt; exit' Enter
	shows '+shell'
	shows 'a accept'

	dshboard drop T-1 c.txt >/dev/null
	shows 'It changed while shown'
	keys a
	shows 'not accepted'
	keys R
	shows 'a accept'
	keys a
	shows 'T-1: accepted'
	is "$(cat a.txt) $(ls)" "$(printf 'edited a.txt\nsrc')"
}

test_the_sheet_hides_nothing_and_counts_as_a_look() {
	project
	echo true >helper.sh
	approved <<-'EOF'
	summary: Hide it
	tasks: [{ id: a, title: Hide it, run: 'printf "a\000b\n" >c.txt; echo d >d.txt', readOnly: false, writeScopes: ['*.txt'], verify: [sh helper.sh] }]
	EOF
	open_board
	shows 'Press i to'
	keys i
	shows 'Checked with your uncommitted helper.sh'
	shows 'a accept'
	keys ']'
	shows '+a\u0000b'

	# Following the change is no look at it.
	dshboard dispatch T-1 >/dev/null 2>&1 || :
	shows 'It changed while shown'
	exits 3 dshboard accept T-1
	keys R
	eventually dshboard accept T-1 2>/dev/null
}

test_a_failed_check_is_forced_only_on_request() {
	project
	approved <<-'EOF'
	summary: Break it
	tasks: [{ id: a, title: Break it, run: echo 1 >a.txt, readOnly: false, writeScopes: [a.txt], verify: ['echo no two; grep -q two a.txt'] }]
	EOF
	open_board
	shows 'Press i to'
	keys i
	screen_is <<'END'
 dshboard   Board  List  Graph  Streams  Rules  Chat  › Result    ! 1 needs you
┏ T-1 Break it ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┓
┃ ◆ review · P-1 · round 1                                                     ┃
┃ verify failed: echo no two; grep -q two a.txt                                ┃
┃                                                                              ┃
┃ Checks that dshboard ran                                                     ┃
┃ ✗ echo no two; grep -q two a.txt · exit status 1, broken by this change      ┃
┃   no two                                                                     ┃
┃                                                                              ┃
┃ Changes                                                                      ┃
┃ M a.txt +1 -3                                                                ┃
┃ branch    main                                                               ┃
┃ message   Break it                                                           ┃
┃                                                                              ┃
┃ a.txt +1 -3 ──────────────────────────────────────────────────────────────── ┃
┃ ··· hunk 1 of 1 ···························································· ┃
┃   1 -one                                                                     ┃
┃   2 -two                                                                     ┃
┃   3 -three                                                                   ┃
┃   1 +1                                                                       ┃
┃                                                                              ┃
┗ Press a to accept; your files are untouched so far ━━━━━━━━━━━━━━━━━━━━━━━━━━┛

 a accept  r send back  v advice  b to branch  p pull request  ? help
END
	resize 40 12
	keys ']'
	screen_is <<'END'
  Board  › Result     ! 1 needs you  ws
┏ T-1 Break it ━━━━━━━━━━━━━━━━━━━━━━━━┓

▌a.txt +1 -3 ──────────────────────────
 ··· hunk 1 of 1 ······················
   1 -one
   2 -two
   3 -three                            │
   1 +1                                │
┗━━━━━ a.txt · 1 of 1 · f ticks it off ┛

 a accept  r send back  ? help
END
	resize 80 24
	keys a
	shows 'A check failed'
	keys Enter
	is "$(of a .state)" review
	keys a y
	shows 'T-1: accepted'
	is "$(cat a.txt)" 1
}

test_a_failed_tester_is_on_the_first_screen() {
	project
	approved <<-'EOF'
	tasks:
	- { id: a, run: seq 40 | tee a.txt, writeScopes: [a.txt] }
	- { id: b, title: Try it, run: "false", role: tester, dependsOn: a }
	EOF
	open_board
	shows '2 need you'
	keys i
	shows 'T-2 Try it has not passed it: failed'
}

test_a_discard_is_told_on_the_board_and_undone_by_key() {
	project
	approved <<-'EOF'
		tasks:
		- { id: low, title: Lower, run: echo 1 >low, writeScopes: [low] }
		- { id: high, title: Upper, run: cp low high, writeScopes: [high], dependsOn: low }
	EOF
	no_model
	exits 4 dshboard run
	open_term 80 24 dshboard
	shows 'on top of T-1'
	keys x
	shows 'Discard the result of T-1?'
	keys y
	shows 'T-1 stopped: its result was discarded'
	has "$(screen)" 'To Do'
	keys u
	shows 'undid stop T-1'
	shows 'on top of T-1: waits to be accepted'
}

test_an_open_sheet_tells_that_its_task_was_removed() {
	project
	echo 'tasks: [{ id: a, run: echo 1 >a.txt, writeScopes: [a.txt] }]' | approved
	open_board
	shows 'Press i to'
	keys i
	shows 'Press a to accept'
	dshboard rm T-1
	shows 'Its task has left the board'
	lacks "$(screen)" 'a accept'
	dshboard undo
	shows 'Press a to accept'
}

test_stuck_jobs() {
	project
	model <<-'EOF'
	rules:
	- { when: "Your role: reviewer", report: { status: changes_requested, summary: Thin, findings: [Say more] } }
	- { turn: 0, report: { status: blocked, summary: Lost, needs: [{ kind: NEED_FILE, reason: Which schema }] } }
	- report: { status: done, summary: Found it }
	EOF
	approved <<-'EOF'
	summary: Look
	tasks: [{ id: a, title: Look, prompt: Look }, { id: b, title: Judge, prompt: Judge, role: reviewer, dependsOn: [a] }]
	EOF
	open_plans
	shows 'Press i to help T-1'
	keys i
	shows 'NEED_FILE Which schema'
	keys s 'The new one' Enter q
	shows 'Press i to help T-2'
	logged T-1 'The new one'
	keys i
	shows 'findings  Say more'
	keys r Enter
	eventually logged T-1 'Say more'
}

test_another_branch_and_ignored_files_are_pointed_out() {
	project
	echo '*.o' >.gitignore
	git add .gitignore
	git commit -qm Ignore
	approved <<-'EOF'
	summary: Build
	tasks: [{ id: a, title: Build, run: 'echo 1 >a.txt; echo 2 >a.o; printf "1%%\r  all  built\n"', readOnly: false, writeScopes: [a.txt] }]
	EOF
	exits 4 dshboard run
	git checkout -q -b other
	open_board
	keys i
	shows 'It was approved on main, and the checkout is now on other.'
	shows 'a.o ignored, so it does not land'
	shows '  all  built'
	keys w
	shows '┃   all  built'
}

test_an_agent_is_answered_by_key() {
	agent <<-'EOF'
		on_prompt() {
			ask '"toolCallId":"1","kind":"other","title":"Fetch the first"'
			first=$granted
			ask '"toolCallId":"2","kind":"other","title":"Fetch the second"'
			report "$first then $granted"
		}
	EOF
	reader
	open_plans 120 24
	shows 'Press i to help T-1: it asks to: Fetch the first'
	keys i
	shows 'y allow  n deny'
	# The second lands on the board, not on the next question.
	keys y y
	shows 'Press i to help T-1: it asks to: Fetch the second'
	keys i n
	eventually in_state t passed
	is "$(of t .report.summary)" 'yes then no'
}

test_the_cost_is_on_the_sheet_and_not_on_the_card() {
	agent <<-'EOF'
		on_prompt() {
			echo LOUD >a.txt
			update usage_update '"cost":{"amount":0.25,"currency":"USD"}'
			report Done '"usage":{"inputTokens":150,"outputTokens":10}'
		}
	EOF
	writer
	open_plans 120 24
	shows 'waits to be accepted 160'
	off_screen '160 cost'
	keys i
	shows 'tokens 160 cost 0.2500'
}

run_tests "$@"
