#!/bin/sh
# What the planner is told, its questions and answers, and what returns to Chat.

# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"

asking_model() {
	model <<-'EOF'
		rules:
		- { when: You are the planner, last: SQLite, plan: { summary: Store it, tasks: [{ id: a, title: Look, prompt: Look }] } }
		- { when: You are the planner, last: no answer, plan: { answer: Nothing to do. } }
		- { when: You are the planner, plan: { question: 'Which database?' } }
		- { when: You are the main model, text: Noted as 42. }
		- { report: { status: done, summary: Looked at it } }
	EOF
	echo 'requireReview: false' | configure
}

test_the_planner_knows_the_workers_and_the_checks() {
	project
	serve <<-'EOF'
		rules: [{ plan: { answer: Fine. } }]
	EOF
	configure <<-EOF
		models: { m: { baseUrl: '$url', model: small }, big: { baseUrl: '$url', model: large } }
		agents: { it: { command: [sh, -c, 'true'] }, gone: { command: [no-such-program] } }
		roles: { reviewer: big }
		verify: [make check]
	EOF
	dshboard plan Tidy up
	brief=$(requests 'last.body.messages[1].content')
	has "$brief" 'Tasks are done by "m", the model small'
	has "$brief" 'The role reviewer is done by "big"'
	has "$brief" '"it", a coding agent'
	lacks "$brief" gone
	has "$brief" '- make check'
}

test_the_planner_is_told_which_ignored_paths_it_lacks() {
	project
	printf 'node_modules\n.env\n' >>.gitignore
	mkdir node_modules
	touch node_modules/jest .env
	model <<-'EOF'
		rules: [{ plan: { answer: Fine. } }]
	EOF
	dshboard plan Tidy up
	lacking=$(requests 'last.body.messages[0].content' | grep 'your copy lacks')
	has "$lacking" 'Approved tasks will have them: node_modules'
	lacks "$lacking" .env
	echo 'tasks: [{ id: w, run: touch y, writeScopes: [y] }]' | plan
	dshboard approve P-2
	dshboard plan Tidy up again
	lacks "$(requests 'last.body.messages[0].content')" 'your copy lacks'
}

test_a_question_waits_in_the_inbox_and_planning_goes_on() {
	project
	asking_model
	exits 4 dshboard plan Store the users
	has "$said" 'Which database?'
	is "$(dshboard inbox) $(plan_status)" 'P-1 asks: Which database? waiting'
	exits 4 dshboard run
	has "$said" 'dshboard say P-1'
	dshboard say P-1 SQLite
	dshboard run P-1
	is "$(requests '.[1].body.messages | map(.role) | join(" ")')" 'system user assistant user'
	is "$(plan_status)$(dshboard inbox)" completed
}

test_an_agent_asks_too() {
	project
	cat >planner.sh <<-'EOF'
		case $(cat) in
		*'Which database?'*SQLite*) echo '<orchestra-plan>{"tasks": [{"id": "a", "run": "true"}]}</orchestra-plan>' ;;
		*) echo '<orchestra-plan>{"question": "Which database?"}</orchestra-plan>' ;;
		esac
	EOF
	printf 'worker: it\nagents: { it: { command: [sh, planner.sh] } }\n' | configure
	exits 4 dshboard plan Store the users
	dshboard say P-1 SQLite
	exits 4 dshboard run P-1
	has "$(dshboard inbox)" 'P-1 waits for approval'
}

test_a_question_can_be_passed_over_or_dropped() {
	project
	asking_model
	exits 4 dshboard run --goal 'Store the users'
	dshboard resume P-1
	exits 0 dshboard run P-1
	has "$said" 'answer: Nothing to do.'
	exits 4 dshboard plan Store the orders
	dshboard stop P-2
	is "$(dshboard inbox)" ''
}

test_a_goal_that_is_a_question_is_answered() {
	project
	model <<-'EOF'
		rules:
		- { last: Why that, plan: { answer: It is small. } }
		- { text: Three lines. }
	EOF
	is "$(dshboard plan 'How long is a.txt?')" 'Three lines.'
	is "$(dshboard status P-1 --json | jq -c '[.status, .answer, .tasks]')" '["completed","Three lines.",[]]'
	is "$(dshboard inbox)$(dshboard list --json)" '[]'
	dshboard say P-1 Why that
	exits 0 dshboard run P-1
	has "$said" 'It is small.'
}

test_an_answer_about_a_plan_leaves_it_waiting() {
	project
	model <<-'EOF'
		rules: [{ plan: { answer: It is small. } }]
	EOF
	echo 'tasks: [{ id: a, run: "true" }]' | plan
	dshboard reject P-1 'Why one task?'
	exits 4 dshboard run
	has "$said" 'answer: It is small.'
	has "$(dshboard inbox)" 'P-1 waits for approval'
}

test_chat_gives_the_conversation_and_gets_the_outcome() {
	project
	asking_model
	echo 'minComplexityScore: 10' | configure
	dshboard chat Forget me
	dshboard chat --new We have few users
	exits 4 dshboard chat 'Store the users, and add tests'
	brief=$(requests 'last.body.messages[1].content')
	has "$brief" "$(printf 'User: We have few users\nAssistant: Noted as 42.')"
	lacks "$brief" 'Forget me'
	logged chat 'Which database?'
	exits 0 dshboard chat SQLite
	dshboard status P-1
	dshboard chat How did it go
	heard=$(requests 'last.body.messages | map(.content) | join(" ")')
	for text in 'Which database?' SQLite 'P-1 is completed' 'Looked at it'; do
		has "$heard" "$text"
		is "$text $(dshboard log chat | grep -cF "$text")" "$text 1"
	done
}

test_the_end_of_a_plan_of_chats_model_returns_when_it_is_accepted() {
	project
	model <<-'EOF'
		rules:
		- when: You are the main model
		  turn: 0
		  calls:
		  - name: task_orchestrate
		    arguments: { objective: Add, plan: { summary: Add a line, tasks: [{ id: a, run: echo x >>a.txt, writeScopes: [a.txt] }] } }
		- { text: Approve it. }
	EOF
	echo 'requireReview: false' | configure
	dshboard chat Add
	dshboard approve P-1
	exits 4 dshboard run
	dshboard accept T-1
	has "$(dshboard log chat)" "$(printf 'P-1 is completed:\nAdd a line\n- T-1')"
}

run_tests "$@"
