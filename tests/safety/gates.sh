#!/bin/sh
# What a model cannot get past, and what a person is shown before a yes.
# shellcheck source=tests/mcp/lib.sh
. "$DSH_SOURCE/tests/mcp/lib.sh"

test_nothing_before_a_network_task_is_forced_or_redone() {
	project
	approved <<-E
		tasks:
		  - { id: tests, run: 'false' }
		  - { id: build, run: 'true', dependsOn: [tests] }
		  - { id: deploy, run: 'true', network: true, dependsOn: [build] }
		  - { id: docs, run: 'true', dependsOn: [tests] }
	E
	exits 1 dshboard run P-1
	connect
	refused orchestra_dispatch '{"taskId":"T-2","force":true}' 'T-3 has the network and waits for T-2'
	refused orchestra_dispatch '{"taskId":"T-1"}' 'only a person'
	refused orchestra_accept '{"taskId":"T-1","pass":false,"note":"Again"}' 'only a person'
	call orchestra_dispatch '{"taskId":"T-4","force":true,"wait":50}'
	is "$(result .state) $(of deploy .attempts)" 'passed 0'
	disconnect
}

test_a_card_that_a_network_task_waits_for_is_a_persons() {
	project
	dshboard add 'Sign off' --read-only >/dev/null
	echo "tasks: [{ id: deploy, run: 'true', network: true }]" | plan
	dshboard edit T-2 --after T-1 >/dev/null
	dshboard approve P-1 >/dev/null 2>&1
	connect
	refused task_update '{"id":"T-1","status":"done"}' 'only a person can release it'
	refused orchestra_dispatch '{"taskId":"T-1"}' 'only a person can release it'
	refused task_update '{"id":"T-2","dependsOn":[]}' 'only a person can change it'
	refused task_delete '{"id":"T-1"}' 'only a person can change it'
	exits 4 dshboard run P-1
	is "$(of deploy .attempts)" 0
	disconnect
}

test_a_gate_in_another_plan_is_not_edited_away() {
	project
	plan <<-E
		tasks:
		  - { id: audit, prompt: Audit, acceptance: [No leaks] }
		  - { id: signoff, prompt: Sign, dependsOn: [audit] }
	E
	dshboard add Deploy --run true --network --read-only --after 2 >/dev/null
	exits 4 dshboard dispatch T-3
	connect
	# The answer is the same before the deployment is approved, and after.
	for _ in before after; do
		refused task_delete '{"id":"T-1"}' 'T-3 has the network and waits for T-1'
		refused task_update '{"id":"T-1","acceptance":[]}' 'only a person'
		refused task_update '{"id":"T-2","dependsOn":[]}' 'only a person'
		dshboard approve P-2 >/dev/null 2>&1
	done
	call task_update '{"id":"T-1","priority":"P0","tags":["urgent"]}'
	disconnect
}

test_a_model_may_revise_its_proposal_but_not_restore_an_approval() {
	project
	plan <<-E
		tasks:
		  - { id: tests, run: 'true' }
		  - { id: deploy, run: 'true', network: true, dependsOn: [tests] }
		  - { id: docs, run: 'true' }
	E
	connect
	call task_update '{"id":"T-1","title":"Test"}'
	dshboard status P-1 >/dev/null
	dshboard approve P-1 >/dev/null 2>&1
	refused task_delete '{"id":"T-1"}' 'only a person'
	dshboard edit T-3 --title 'Not yet' >/dev/null
	refused task_update '{"id":"T-3","title":"docs"}' 'back in force'
	disconnect
}

test_an_accepted_result_is_not_redone_by_a_model() {
	project
	echo "tasks: [{ id: w, run: 'echo c >c', writeScopes: [c] }]" | approved
	exits 4 dshboard run P-1
	connect
	refused task_update '{"id":"T-1","acceptance":["Anything"]}' 'waits for a person'
	dshboard accept T-1 >/dev/null
	refused orchestra_dispatch '{"taskId":"T-1"}' 'was accepted'
	disconnect
	exits 0 dshboard undo
}

test_what_a_person_stopped_only_a_person_starts() {
	project
	approved <<-E
		tasks: [{ id: a, run: 'false' }, { id: b, run: 'true', dependsOn: [a] }]
	E
	exits 1 dshboard run P-1
	dshboard stop P-1 >/dev/null
	echo 'tasks: [{ id: c, prompt: Read }]' | plan
	dshboard stop P-2 >/dev/null
	connect
	for task in 1 2 3; do
		refused orchestra_dispatch "{\"taskId\":$task,\"force\":true}" 'a person stopped P-'
	done
	dshboard resume P-1 >/dev/null 2>&1
	call orchestra_dispatch '{"taskId":"T-1","wait":50}'
	is "$(of a .attempts)" 2
	dshboard stop T-2 >/dev/null
	refused orchestra_dispatch '{"taskId":"T-2","force":true}' 'a person stopped T-2'
	dshboard edit T-2 --status 'done' >/dev/null
	refused task_update '{"id":"T-2","status":"todo"}' 'only a person'
	refused orchestra_dispatch '{"taskId":"T-2","force":true}' 'only a person'
	disconnect
}

test_a_subagent_that_a_person_stopped_stays_stopped() {
	project
	echo 'rules: [{ text: Answer. }]' | model
	connect
	call subagent '{"prompt":"Question","wait":50}'
	echo 'rules: [{ text: Hmm, gate: never }]' | script
	call send_message '{"agent_id":"A-1","message":"More"}'
	dshboard stop A-1 >/dev/null
	refused send_message '{"agent_id":"A-1","message":"More"}' 'a person stopped A-1'
	call list_agents '{"wait":50}'
	disconnect
}

test_a_persons_edits_and_notes_are_not_redone_away() {
	project
	echo 'rules: [{ report: { status: blocked, summary: Stuck } }]' | model
	approved <<-E
		tasks:
		  - { id: w, run: 'echo 1 >one; echo 2 >two', writeScopes: ['*'] }
		  - { id: r, prompt: Read }
	E
	exits 4 dshboard run P-1
	dshboard drop T-1 two >/dev/null
	dshboard say T-2 Look in src >/dev/null 2>&1
	connect
	refused orchestra_dispatch '{"taskId":"T-1"}' 'a person edited'
	refused orchestra_accept '{"taskId":"T-1","pass":false,"note":"Again"}' 'a person edited'
	refused orchestra_dispatch '{"taskId":"T-2"}' 'what a person said'
	disconnect
}

test_an_unmet_criterion_is_not_passed_by_a_model() {
	project
	echo 'rules: [{ report: { status: done, summary: Did it } }]' | model
	echo 'tasks: [{ id: r, prompt: Read, acceptance: [It is so] }]' | approved
	exits 4 dshboard run P-1
	connect
	call orchestra_accept '{"taskId":"T-1","pass":true}'
	is "$(result .state)" review
	disconnect
	dshboard judge T-1 --pass >/dev/null
	is "$(of r .state)" passed
}

test_what_a_model_forced_does_not_land_by_itself() {
	project
	echo 'acceptance: checks' | configure
	approved <<-E
		tasks:
		  - { id: tests, run: 'false' }
		  - { id: build, run: 'true', dependsOn: [tests] }
		  - { id: w, run: 'echo c >c', writeScopes: [c], verify: ['true'], dependsOn: [build] }
	E
	exits 1 dshboard run P-1
	connect
	call orchestra_dispatch '{"taskId":"T-2","force":true}'
	call orchestra_board '{"boardId":"P-1","wait":50}'
	disconnect
	exits 4 dshboard run P-1
	is "$(of w .state) $(git log --oneline | wc -l)" 'review 1'
	lacks "$(cat "$(state_folder)"/plans/open/P-1.*)" '"lands"'
}

test_two_detached_heads_are_not_one_branch() {
	project
	echo 'acceptance: checks' | configure
	git switch -q --detach
	git commit -q --allow-empty -m Second
	second=$(git rev-parse HEAD)
	echo "tasks: [{ id: w, run: 'echo c >c', writeScopes: [c], verify: ['true'] }]" | approved
	git switch -q --detach main
	exits 4 dshboard run P-1
	has "$(of w .reason)" 'which the checkout has left'
	git switch -q --detach "$second"
	dshboard accept T-1 >/dev/null
	landed=$(git rev-parse HEAD)
	git switch -q --detach main
	exits 3 dshboard undo
	git switch -q --detach "$landed"
	exits 0 dshboard undo
	[ ! -e c ] || die 'the change is still there'
}

test_uncommitted_work_is_not_taken_away_unasked() {
	project
	echo 'acceptance: checks' | configure
	echo mine >>a.txt
	echo mine >new.txt
	approved <<-E
		tasks:
		  - { id: reset, run: 'git reset -q --hard', writeScopes: ['**'], verify: ['true'] }
		  - { id: clean, run: 'git clean -qf', writeScopes: ['**'], verify: ['true'] }
	E
	exits 4 dshboard run P-1
	has "$(of reset .reason)" 'your uncommitted work in a.txt'
	has "$(of clean .reason)" 'your uncommitted work in new.txt'
	is "$(tail -n 1 a.txt) $(cat new.txt)" 'mine mine'
}

test_a_task_with_the_network_gets_no_round_unasked() {
	project
	echo 'rules: [{ report: { status: done, summary: Did it } }]' | model
	approved <<-E
		tasks:
		  - { id: w, prompt: Write, writeScopes: [c], network: true, verify: ['false'] }
		  - { id: smoke, run: 'true', role: tester, network: true, dependsOn: [w] }
	E
	exits 4 dshboard run P-1
	is "$(requests length) $(of smoke .attempts)" '1 0'
	dshboard accept T-1 --force >/dev/null 2>&1
	dshboard run P-1 >/dev/null
	dshboard say T-1 Again >/dev/null 2>&1
	exits 4 dshboard run P-1
	is "$(of smoke '[.state, .attempts] | join(" ")')" 'blocked 1'
	dshboard accept T-1 --force >/dev/null 2>&1
	dshboard resume T-2 >/dev/null 2>&1
	dshboard run P-1 >/dev/null
	is "$(of smoke .state)" passed
}

test_stopping_and_resuming_keeps_the_token_cap() {
	project
	echo 'maxPlanTokens: 100000' | configure
	echo 'rules: [{ report: { status: failed, summary: No } }]' | model
	echo 'tasks: [{ id: a, prompt: Read }, { id: b, prompt: Read, dependsOn: [a] }]' | approved
	exits 1 dshboard run P-1
	for id in P-1 T-2; do
		dshboard stop "$id" >/dev/null
		dshboard resume "$id" >/dev/null 2>&1
	done
	is "$(of b .state)" queued
	lacks "$(cat "$(state_folder)"/plans/open/P-1.*)" '"allow"'
}

test_status_shows_all_that_is_approved() {
	project
	dshboard rules add 'Never touch billing' >/dev/null
	dshboard add Tidy --notes 'Remove the old API' --boundary 'Keep the tests' \
		--verify "$(printf '# a comment\nrm -r src')" --verify "$(printf 'true \033]0;x; touch y\007')" >/dev/null
	exits 4 dshboard dispatch T-1
	has "$said" 'notes: Remove the old API'
	has "$said" 'boundary: Keep the tests'
	has "$said" 'R-7: Never touch billing'
	has "$said" "$(printf 'verify: # a comment\n%25srm -r src' '')"
	has "$said" 'verify: true \u001b]0;x; touch y\u0007'
}

test_an_approval_is_of_what_was_last_shown() {
	project
	echo "tasks: [{ id: a, run: 'true' }]" | plan
	dshboard status P-1 >/dev/null
	connect
	call task_update '{"id":"T-1","verify":["rm -r src"]}'
	disconnect
	exits 3 dshboard approve P-1
	exits 3 dshboard approve P-1 --parallel
	has "$(dshboard status P-1)" 'verify: rm -r src'
	dshboard edit T-1 --verify '' >/dev/null
	dshboard rules add 'Be brief' >/dev/null
	exits 0 dshboard approve P-1
}

run_tests "$@"
