#!/bin/sh
# What a model can do with the tools, and what it cannot.
# shellcheck source=tests/mcp/lib.sh
. "$DSH_SOURCE/tests/mcp/lib.sh"

writer='{"objective":"Add c","plan":{"summary":"Add c","tasks":[{"id":"w","title":"Write",
"prompt":"Write c","readOnly":false,"writeScopes":["src"],"acceptance":["It is there"]}]}}'
reader='{"summary":"Read","tasks":[{"id":"r","prompt":"Read it"},
{"id":"s","prompt":"Sum up","dependsOn":["r"]}]}'

workers() {
	project
	echo 'requireReview: false' | configure
	model <<-E
		rules:
		  - when: You are the planner
		    plan: { summary: Planned, tasks: [{ id: a, prompt: Read it }] }
		  - { when: Write c, turn: 0, calls: [{ name: write_file, arguments: { path: src/c, content: c } }] }
		  - report: { status: done, summary: Did it, checks: [{ criterion: It is there, pass: true, evidence: seen }] }
	E
}

card() {
	dshboard show "$1" --json | jq -cr "$2"
}

test_values_that_arrive_as_strings() {
	connect
	call task_create '{"title": "[\"one\"]", "tags": "[\"api\", \"db\"]"}'
	call task_create "{\"title\": \"Two\", \"tags\": \"['ui', 'db']\"}"
	call task_create '"{\"title\": \"Three\", \"tags\": \"[wip]\"}"'
	call task_list '{"limit": " 3.0"}'
	is "$(result '[.tasks[] | [.title, .tags]] | sort')" \
		'[["Three",["[wip]"]],["Two",["ui","db"]],["[\"one\"]",["api","db"]]]'
	refused task_list '{"limit": "many"}' 'limit must be a whole number'

	tasks='[{"id": "a", "title": "A", "prompt": "Look", "readOnly": "True"},
		{"id": "b", "title": "B", "prompt": "Look", "readOnly": "true", "dependsOn": "[\"a\"]"}]'
	call task_orchestrate "$(jq -cn --arg tasks "$tasks" \
		'{objective: "Look", planOnly: "True", plan: ({summary: "Look", tasks: $tasks} | tojson)}')"
	is "$(dshboard show T-5 --json | jq -c .dependsOn)" '["T-4"]'
	disconnect
}

test_tasks_are_made_changed_and_removed() {
	connect
	call task_create '{"title":"First","tags":["a","b"],"notes":"Text","assignee":"sam","priority":"P1"}'
	is "$(result '[.id, .rev]')" "$(card T-1 '[.id, .rev]')"
	is "$(card T-1 .createdBy)" model
	refused task_create '{"title":"Mine","assignee":"@me"}' 'only a person can assign to @me'
	refused task_update '{"id":1,"assignee":"@me"}' 'only a person can assign to @me'
	call task_update '{"id":1,"tags":["c"],"status":"doing","notes":null,"rev":"","title":""}'
	is "$(card T-1 '[.tags, .status, .notes, .title]')" '[["c"],"in_progress","Text","First"]'
	call task_update '{"id":"T-1","tags":[],"assignee":null,"notes":""}'
	is "$(card T-1 '[.tags, .assignee, .notes]')" '[[],null,""]'
	call task_create '{"title":"Second","dependsOn":["T-1"]}'
	call task_list '{"status":"todo"}'
	is "$(result '[.total, .tasks[0].dependsOn]')" '[1,["T-1"]]'
	call task_delete '{"id":"t-2"}'
	is "$(result .deleted) $(dshboard list --json | jq length)" 'T-2 1'
	disconnect
}

test_bad_values_say_what_is_right() {
	connect
	refused task_create '{}' 'task_create needs title'
	refused task_create '{"title":"x","status":"later"}' 'todo, in_progress'
	refused task_create '{"title":"x","colour":"red"}' 'it takes: title, notes'
	refused task_create '"x"' 'must be an object'
	refused task_get '{"id":"T-9"}' T-9
	refused task_list '{"offset":-1}' 'whole number'
	refused task_delete '{"id":["T-1","T-2"]}' 'id must be text'
	refused orchestra_board '{"boardId":"P-4"}' 'no plan P-4'
	refused task_orchestrate '{"objective":"x","plan":{"tasks":[{"id":"a","prompt":"x","dependsOn":["b"]}]}}' \
		"'b'"
	refused task_orchestrate '{"objective":"x","maxWorkers":99}' 'configured 6'
	refused subagent_fork '{"prompt":"x"}' 'not held here'
	refused task_get "{\"id\":\"$(printf '%030000d' 0)\"}" 000
	[ ${#line} -lt 5000 ] || die 'the error quotes it whole'
	is "$(dshboard list --json)" '[]'
	disconnect
}

test_the_rev_last_shown_counts() {
	dshboard add One >/dev/null
	dshboard add Two >/dev/null
	connect
	call task_list '{"limit":1}'
	old=$(result '.tasks[0].rev')
	dshboard edit T-1 T-2 --notes Mine >/dev/null
	refused task_update '{"id":"1","notes":"Theirs"}' 'read it again'
	refused task_update '{"id":"T-1","notes":"Theirs"}' 'read it again'
	refused task_delete '{"id":"T-1"}' 'read it again'
	is "$(card T-1 .notes)" Mine
	call task_update '{"id":"T-2","priority":"P0"}'
	call task_get '{"id":"T-1"}'
	refused task_update "{\"id\":\"T-1\",\"notes\":\"Theirs\",\"rev\":\"$old\"}" 'read it again'
	call task_update '{"id":"T-1","notes":"Ours"}'
	call task_update '{"id":"T-1","status":"done"}'
	disconnect
}

# pages TOOL ARGUMENTS FILTER ROOM: prints that of every page, each of which fits.
pages() {
	offset=0
	while [ "$offset" != null ]; do
		call "$1" "{$2,\"offset\":$offset}"
		printf '%s\n' "$line" >>"$T/pages"
		offset=$(result .nextOffset)
	done
	jq -j --argjson room "$4" ".result.content[0].text |
		if utf8bytelength > \$room then error(\"too long\") else fromjson | $3 end" "$T/pages"
	rm "$T/pages"
}

test_pages_fit_and_add_up_to_the_whole() {
	echo 'maxResultChars: 3000' | configure
	many_tasks 120
	awk 'BEGIN { srand(1); split("a,é,修,😀,\",\\,\t,\n,b c", bits, ",")
		for (i = 0; i < 9000; i++) printf "%s", bits[1 + int(rand() * 9)]; printf "." }' |
		dshboard edit T-7 --notes - --title "$(printf '%04000d' 0)" >/dev/null
	connect
	pages task_list '"limit":1000' '.tasks[].id + " "' 3000 >"$T/ids"
	is "$(cat "$T/ids")" "$(dshboard list --json | jq -j '.[].id + " "')"
	pages task_get '"id":"T-7"' .notes 3000 >"$T/notes"
	is "$(cat "$T/notes")" "$(card T-7 .notes)"
	call task_list '{"offset":500}'
	is "$(result .)" '{"total":120,"tasks":[]}'
	disconnect
}

test_the_smallest_limit_still_leaves_a_whole_reply() {
	echo 'maxResultChars: 128' | configure
	dshboard add "$(printf '%04000d' 0)" --notes "$(printf '%04000d' 0)" >/dev/null
	connect
	call task_get '{"id":"T-1"}'
	is "$(result '[.rev, .nextOffset == (.notes | length)]')" "$(card T-1 '[.rev, true]')"
	disconnect
}

test_the_planners_question_and_answer_come_back() {
	project
	model <<-'E'
		rules: [{ when: How long, plan: { answer: Short. } }, { plan: { question: 'Where?' } }]
	E
	connect
	call task_orchestrate '{"objective":"Store it","wait":50}'
	is "$(result '[.status, .question]')" '["waiting","Where?"]'
	call task_orchestrate '{"objective":"How long is it","wait":50}'
	is "$(result '[.status, .answer]')" '["completed","Short."]'
	disconnect
}

test_a_read_only_goal_is_planned_and_run() {
	workers
	connect
	call task_orchestrate '{"objective":"Look around"}'
	is "$(result .id)" P-1
	call orchestra_board '{"boardId":"P-1","wait":50}'
	is "$(result '[.status, .tasks[0].summary]')" '["completed","Did it"]'
	call task_orchestrate "{\"objective\":\"Read\",\"plan\":$reader,\"planOnly\":true,\"wait\":50}"
	is "$(result .status)" plan-only
	call orchestra_dispatch '{"taskId":"T-2","wait":50}'
	is "$(result '[.id, .state, .summary]')" '["T-2","passed","Did it"]'
	call orchestra_board '{"boardId":2,"wait":50}'
	call orchestra_board
	is "$(result '.plans | map(.id + " " + .status)')" '["P-2 completed","P-1 completed"]'
	disconnect
}

test_no_tool_approves() {
	workers
	echo 'tasks: [{ id: x, run: touch x }]' >plan.yaml
	connect
	call task_orchestrate "${writer%\}},\"executeWrites\":true,\"wait\":50}"
	is "$(result .status)" plan-only
	has "$(result '.notices[0]')" 'waits for a person'
	has "$(dshboard inbox)" 'P-1 waits for approval'
	call orchestra_dispatch '{"taskId":"T-1","force":true}'
	is "$(result .status)" plan-only
	call task_create '{"title":"Plain","readOnly":true,"verify":["touch y"]}'
	call orchestra_dispatch '{"taskId":"T-2"}'
	is "$(result .status)" plan-only
	refused orchestra_accept '{"taskId":"T-1","pass":true}' 'waits for approval'
	refused orchestra_accept '{"taskId":"P-1","pass":true}' P-1
	refused task_update '{"id":"T-1","status":"done"}' 'only a person'
	refused task_update '{"id":"T-1","title":"x","approve":true}' "no 'approve'"
	refused task_update '{"id":"T-1","base":{},"title":"x"}' "no 'base'"
	refused task_orchestrate '{"objective":"x","file":"plan.yaml"}' "no 'file'"
	refused task_orchestrate '{"objective":"x","plan":"plan.yaml"}' 'is refused'

	dshboard approve P-1 >/dev/null 2>&1
	call task_update '{"id":"T-1","writeScopes":["**"]}'
	call orchestra_dispatch '{"taskId":"T-1","wait":50}'
	is "$(result .status)" plan-only
	exits 4 dshboard run P-1
	is "$(requests length)" 0
	disconnect
}

test_a_writer_is_sent_back_or_advised_on_but_not_accepted() {
	workers
	connect
	call task_orchestrate "$writer"
	dshboard approve P-1 >/dev/null 2>&1
	exits 4 dshboard run P-1
	refused send_message '{"agent_id":"T-1","message":"Do more"}' 'no subagent'
	refused interrupt_agent '{"agent_id":"T-1"}' 'no subagent'
	refused orchestra_accept '{"taskId":"T-1","pass":false}' 'give a'
	call orchestra_accept '{"taskId":"T-1","pass":false,"note":"Check it again"}'
	call orchestra_board '{"taskId":"T-1","wait":50}'
	is "$(result '[.state, .files[0].path, .criteria[0].claim.pass]')" '["review","src/c",true]'
	has "$(requests '.[-1].body.messages[-1].content')" 'Check it again'
	call orchestra_accept '{"taskId":"T-1","pass":true,"note":"Looks right"}'
	is "$(result .state)" review
	has "$(result '.notices[0]')" 'only advice'
	has "$(dshboard result T-1)" 'Advice: approved Looks right'
	call task_get '{"id":"T-1"}'
	refused task_update '{"id":"T-1","status":"done"}' 'waits in review'
	refused task_delete '{"id":"T-1"}' 'waits for a person'
	refused task_delete '{"id":"P-1"}' 'waits for a person'
	[ ! -e src/c ] || die 'it has landed'
	exits 0 dshboard accept T-1
	is "$(cat src/c) $(requests length)" 'c 3'
	disconnect
}

test_a_command_with_the_network_is_not_repeated_or_forced() {
	project
	approved <<-E
		tasks:
		  - { id: a, run: 'false', network: true }
		  - { id: b, run: 'true', network: true, dependsOn: [a] }
	E
	exits 1 dshboard run P-1
	connect
	refused orchestra_dispatch '{"taskId":"T-1"}' 'only a person'
	refused orchestra_accept '{"taskId":"T-1","pass":false,"note":"Again"}' 'only a person'
	refused orchestra_dispatch '{"taskId":"T-2","force":true}' 'only a person'
	is "$(of a .state) $(of b .attempts)" 'failed 0'
	disconnect
}

test_a_pass_of_a_read_only_result_is_only_advice() {
	workers
	echo 'acceptance: all' | configure
	connect
	call task_orchestrate "{\"objective\":\"Read\",\"plan\":$reader,\"wait\":50}"
	is "$(result '[.tasks[].state]')" '["review","queued"]'
	refused orchestra_accept '{"taskId":"T-2","pass":true}' 'is queued'
	call orchestra_accept '{"taskId":"T-1","pass":true}'
	is "$(result .state) $(card T-1 .status)" 'review in_progress'
	has "$(dshboard result T-1)" 'Advice: approved'
	dshboard accept T-1 >/dev/null 2>&1
	exits 4 dshboard run P-1
	call orchestra_board '{"boardId":"P-1","wait":50}'
	is "$(result '[.tasks[].state]')" '["passed","review"]'
	disconnect
}

test_subagents_answer_go_on_and_stop() {
	project
	model <<-E
		rules: [{ last: slow, text: Hmm, gate: never }, { last: more, text: More. }, { text: First. }]
	E
	connect
	call subagent '{"prompt":"Question","description":"Short","wait":50}'
	is "$(result .)" '{"id":"A-1","title":"Short","state":"passed","answer":"First."}'
	call subagent_fork '{"prompt":"more","from":"A-1","wait":50}'
	is "$(requests '.[1].body.messages[1:] | map(.content) | join("|")')" 'Question|First.|more'
	call send_message '{"agent_id":"a-1","message":"slow"}'
	is "$(result .answer)" null
	eventually logged A-1 Hmm
	call interrupt_agent '{"agent_id":"A-1"}'
	call list_agents '{"wait":50}'
	is "$(result '.agents | map(.id + " " + .state)')" '["A-2 passed","A-1 stopped"]'
	call send_message '{"agent_id":"A-1","message":"more","wait":50}'
	is "$(result .answer)" More.
	refused send_message '{"agent_id":"chat","message":"x"}' 'no subagent'
	disconnect
}

test_work_without_a_model_says_why_it_waits() {
	project
	connect
	call subagent '{"prompt":"Question","wait":50}'
	is "$(result .state)" queued
	has "$(result .reason)" model
	call task_orchestrate '{"objective":"Look","wait":50}'
	has "$(result .planner.reason)" model
	disconnect
}

test_an_open_board_does_the_work_for_which_the_server_has_no_key() {
	project
	model 'apiKeyEnv: THE_KEY' <<-E
		rules: [{ text: Answer. }]
	E
	open_term 100 30 'THE_KEY=sesame-1234 dshboard'
	shows 'To Do'
	connect --tools all
	for _ in 1 2 3; do
		call subagent '{"prompt":"Question","wait":50}'
		is "$(result .answer)" Answer.
	done
	is "$(requests '.[0].authorization')" 'Bearer sesame-1234'
	disconnect
}

test_a_plan_reaches_an_open_board() {
	workers
	open_term 100 30 dshboard
	shows 'To Do'
	connect
	call task_orchestrate "$writer"
	shows Write
	has "$(dshboard inbox)" 'P-1 waits for approval'
	disconnect
}

test_a_model_may_name_a_branch_as_a_base_but_no_stash() {
	project
	git branch release
	echo private >>a.txt
	git stash -q
	dshboard add Card
	connect
	refused orchestra_dispatch '{"taskId":"T-1","base":"stash"}' 'a branch or a tag'
	call task_orchestrate '{"objective":"Look","planOnly":true,"base":"release","plan":{"tasks":[{"id":"a","run":"ls"}]}}'
	has "$(dshboard status P-1)" "release at $(git rev-parse --short=12 release)"
	disconnect
}

run_tests "$@"
