#!/bin/sh
# The main conversation and its subagents.
# shellcheck disable=SC2119
# shellcheck source=tests/engine/lib.sh
. "$DSH_SOURCE/tests/engine/lib.sh"

complex='Refactor the backend and the frontend, then add tests and docs: review the whole project.'

# said_to_model N: the texts of request N, from 0, after the system prompt.
said_to_model() {
	requests "[.[$1].body.messages[1:][].content] | join(\"|\")"
}

test_a_conversation_goes_on_until_it_is_begun_anew() {
	project
	model <<-E
		rules: [{ last: second, text: Two. }, { text: One. }]
	E
	is "$(dshboard chat first)" One.
	is "$(dshboard chat second)" Two.
	is "$(said_to_model 1)" 'first|One.|second'
	exits 0 dshboard chat --new
	is "$(dshboard chat third)" One.
	is "$(said_to_model 2)" third
	is "$(dshboard chat --new second --json | jq -r .report.summary)" Two.
	is "$(said_to_model 3)" second
	exits 0 dshboard say chat last
	exits 0 dshboard run
	is "$(said_to_model 4)" 'second|Two.|last'
	has "$(dshboard log chat)" 'new conversation'
	is "$(dshboard status --json 2>/dev/null)" '[]'
}

test_a_resting_conversation_is_put_away_and_comes_back() {
	project
	echo 'rules: [{ last: second, text: Two. }, { text: One. }]' | model
	is "$(dshboard chat first)" One.
	is "$(dshboard subagent Look)" One.
	is "$(ls "$(state_folder)/plans/open")" ''
	has "$(dshboard agents)" 'A-1    passed'
	has "$(dshboard log A-1)" One.
	is "$(dshboard chat second)" Two.
	is "$(said_to_model 2)" 'first|One.|second'
}

test_a_complex_message_is_planned() {
	project
	model <<-E
		rules:
		  - when: You are the planner
		    plan: { summary: Look, tasks: [{ id: a, role: reviewer, prompt: Look around }] }
		  - { when: Look around, report: { status: approved, summary: Fine } }
		  - { text: Answered. }
	E
	exits 0 dshboard chat "$complex"
	has "$said" 'P-1 completed'
	has "$(dshboard log chat)" "$complex"
	has "$(dshboard log chat)" 'planned as P-1'
	echo 'mode: "off"' | configure
	is "$(dshboard chat "$complex")" Answered.
}

test_what_cannot_be_answered_says_why() {
	project
	exits 2 dshboard chat ' '
	! dshboard chat hello 2>"$T/said" || die 'answered without a model'
	has "$(cat "$T/said")" model
	model <<-E
		rules: [{ status: 401, body: '{"error":{"message":"bad key"}}' }]
	E
	exits 1 dshboard chat hello
	has "$said" 'bad key'
}

test_an_answer_can_be_stopped_or_left_for_a_new_conversation() {
	project
	model <<-E
		rules: [{ last: slow, text: Hmm, gate: never }, { text: Quick. }]
	E
	background dshboard chat slow 2>"$T/said"
	eventually logged chat Hmm
	exits 0 dshboard stop chat
	status=0
	wait $! || status=$?
	is $status 4
	has "$(cat "$T/said")" stopped

	background dshboard chat slow again 2>/dev/null
	eventually requested 2
	is "$(dshboard chat --new fresh 2>/dev/null)" Quick.
	is "$(said_to_model 2)" fresh
}

test_a_subagent_is_asked_spoken_to_and_forked() {
	project
	model <<-E
		rules:
		  - { last: 'what is in a.txt', calls: [{ name: read_file, arguments: { path: a.txt } }] }
		  - { last: three, text: Three lines. }
		  - { text: Yes. }
	E
	is "$(dshboard subagent --title Count what is in a.txt)" 'Three lines.'
	is "$(requests '[.[0].body.tools[].function.name] | join(" ")')" 'read_file list_files search run_command'
	exits 0 dshboard say A-1 sure
	exits 4 dshboard wait A-1 --seconds 0
	exits 0 dshboard run
	is "$(dshboard wait A-1 --json | jq -r .report.summary)" Yes.
	has "$(dshboard log A-1)" 'Three lines.'
	is "$(dshboard subagent --from a-1 really)" Yes.
	has "$(said_to_model 3)" 'Three lines.|sure|Yes.|really'
	is "$(dshboard agents)" 'A-1    passed  Count
A-2    passed  really'
	exits 1 dshboard subagent --from A-9 hello
}

test_the_main_model_has_the_tools_within_the_default_budget() {
	project
	dshboard add Old >/dev/null
	model <<-E
		rules:
		  - { last: look, calls: [{ name: task_get, arguments: { id: T-1 } }] }
		  - { last: rename, calls: [{ name: task_update, arguments: { id: T-1, title: New } }] }
		  - { last: delegate, calls: [{ name: subagent_fork, arguments: { prompt: child, wait: 50 } }] }
		  - { last: A-1, text: Heard. }
		  - { last: child, text: Found. }
		  - { text: Fine. }
	E
	exits 0 dshboard chat look
	is "$(requests '.[0].body.tools | length')" 18
	dshboard edit T-1 --title Mine >/dev/null
	exits 0 dshboard chat rename
	has "$(requests '.[-1].body.messages[-1].content')" 'error: T-1 has changed'
	is "$(dshboard chat delegate)" Heard.
	has "$(requests '.[-1].body.messages[-1].content')" '"answer":"Found."'
	is "$(requests '.[-2].body | [(.tools | length), .messages[1].content] | join(" ")')" '4 look'
	lacks "$(dshboard log chat)" 'more context'
	[ ! -e "$(state_folder)/detached.log" ] || die 'it started a second scheduler'
}

test_full_pages_do_not_end_a_turn() {
	project
	jq -n '[range(400) | {title: ("修复登录" * 20)}]' | dshboard import - >/dev/null
	model <<-E
		rules:
		  - { times: 1, calls: [{ name: task_list, arguments: { limit: 400 } }] }
		  - { times: 1, calls: [{ name: task_list, arguments: { limit: 400, offset: 50 } }] }
		  - { times: 1, calls: [{ name: task_list, arguments: { limit: 400, offset: 100 } }] }
		  - { times: 1, calls: [{ name: task_list, arguments: { limit: 400, offset: 150 } }] }
		  - { text: Many. }
	E
	is "$(dshboard chat count)" Many.
	lacks "$(dshboard log chat)" 'more context'
}

run_tests "$@"
