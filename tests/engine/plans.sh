#!/bin/sh
# Making, refusing, approving and changing plans; briefs and rules.
# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"

# refused PLAN CAUSE
refused() {
	printf '%s\n' "$1" >"$T/plan"
	exits 1 dshboard plan --file "$T/plan"
	has "$said" "$2"
	is "$(dshboard list --json)" '[]'
}

test_an_unknown_key_gets_a_warning() {
	project
	echo '{ sumary: s, tasks: [{id: a, run: x, workdir: b, read_only: true}, {id: b, run: x, workdir: c}] }' >"$T/plan"
	exits 0 dshboard plan --file "$T/plan"
	has "$said" "unknown key 'sumary' has no effect; did you mean 'summary'?"
	has "$said" "task 'a': unknown key 'workdir' has no effect"
	is "$(echo "$said" | grep -c 'unknown key')" 2
}

test_faulty_plans_are_refused_whole() {
	project
	refused 'tasks: [{id: 1, run: x}, {id: "1", run: y}]' "task '1': duplicate id"
	refused 'tasks: [{id: a, run: x, dependsOn: [b]}]' "task 'a': it depends on unknown id 'b'"
	refused 'tasks: [{id: c, run: x, dependsOn: a}, {id: a, run: x, dependsOn: b}, {id: b, run: x, dependsOn: a}]' 'cycle: a -> b -> a'
	refused 'tasks: [{id: a, run: x, verfy: [y]}]' "did you mean 'verify'?"
	refused 'tasks: [{id: a, prompt: x, readOnly: false}]' 'no writeScopes'
	refused 'tasks: [{id: a, prompt: x, readOnly: false, writeScopes: [src/../../x]}]' 'outside the workspace'
	refused 'tasks: [{id: a, prompt: x, readOnly: false, writeScopes: [.git/hooks]}]' 'no task may write'
	refused 'tasks: [{id: a, prompt: x, contextBudget: 98305}]' 'could never be admitted'
	refused 'tasks: [{id: a, prompt: x, contextBudget: 8192, outputReserveTokens: 8192}]' 'no room'
	refused 'tasks: [{id: a, prompt: x, role: wizard}]' 'use one of researcher'
	refused 'tasks: [{id: a, prompt: x, worker: nobody}]' "unknown worker 'nobody'"
	refused 'tasks: [{id: a, prompt: x, rules: [R-99]}]' "unknown rule 'R-99'"
	refused 'tasks: [{id: a, run: x}, {id: b, run: x, dependson_: a, deps: [a]}]' "did you mean 'dependsOn'"
	refused 'tasks: [{id: a}]' 'needs a prompt'
	refused '{"tasks": [{"id": "a" "run": "x"}]}' 'line 1, column 23'
	refused 'tasks: []' 'at least one'
	exits 2 dshboard plan goal --max-workers 7
}

test_both_plugins_forms() {
	project
	echo '{"tasks": [{"id": 1, "run": "true"}, {"id": "2", "run": "true", "dependsOn": ["1", 1]}]}' | plan
	is "$(dshboard show T-2 --json | jq -c .dependsOn)" '["T-1"]'
	plan <<-'EOF'
		Here it is: <orchestra-plan>{"tasks": [{"title": "调研", "goal": "Look", "acceptance": ["Seen"]},
		{"title": "Write up", "goal": "Tell", "boundary": "Only docs", "dependsOn": ["调研"]}]}</orchestra-plan>
	EOF
	is "$(dshboard show T-4 --json | jq -c '[.dependsOn, .prompt, .plan]')" '[["T-3"],"Tell","P-2"]'
	has "$(dshboard show T-3 --json | jq -r .notes)" '- Seen'
	dshboard rm P-2
	is "$(dshboard status --json | jq -c 'map(.id)')" '["P-1"]'
	dshboard undo
	is "$(plan_status P-2)" plan-only
}

test_a_plan_in_a_code_fence() {
	project
	printf '\357\273\277\140\140\140yaml\r\ntasks:\r\n- { id: a, run: ls }\r\n\140\140\140\r\n' | plan
	is "$(of a .state)" draft
}

test_status_says_when_an_agent_has_the_network() {
	project
	echo 'agents: { near: { command: [cat] }, far: { command: [cat], network: true } }' | configure
	echo 'tasks: [{ id: a, prompt: x, worker: near }, { id: b, prompt: x, worker: far }]' | plan
	is "$(dshboard status P-1 | grep -e worker: -e network | tr -s ' ' | paste -sd,)" " worker: near, worker: far, network: the host's whole network, through its agent"
}

test_scopes_alone_make_a_writer() {
	project
	echo 'tasks: [{ id: a, run: touch x, writeScopes: [x] }, { id: b, run: touch x, writeScopes: [x], readOnly: true }]' | approved
	exits 4 dshboard run
	is "$(of a .state) $(of b .state)" 'review passed'
}

test_the_fixed_plan() {
	project
	dshboard plan 'Refactor the API, with tests' 2>/dev/null
	is "$(dshboard status P-1 --json | jq -r '[.tasks[].key] | join(" ")')" 'researcher architect backend tester reviewer'
	dshboard plan --no-model --max-workers 2 'Refactor the API, with tests'
	is "$(dshboard status P-2 --json | jq -r '[.tasks[].key] | join(" ")')" 'researcher reviewer'
	exits 4 dshboard run P-2
	has "$(of researcher .reason P-2)" 'no model is set up'
}

test_a_faulty_model_plan_goes_back_once() {
	project
	model <<-'EOF'
		rules:
		- { when: mendable, last: needs a criterion, plan: { tasks: [{ id: a, prompt: Look }] } }
		- { text: RAW WORDS, plan: { tasks: [{ id: a, prompt: x, readOnly: false, writeScopes: [a.txt] }] } }
	EOF
	exits 1 dshboard plan hopeless
	has "$said" 'needs a criterion'
	has "$said" 'RAW WORDS'
	is "$(requests length) $(dshboard list --json) $(plan_status)" '2 [] failed'
	is "$(dshboard plan mendable)" P-2
	is "$(dshboard status P-2 --json | jq -r '[.status, .tasks[].key] | join(" ")')" 'plan-only a reviewer'
	is "$(requests length)" 4
}

test_a_note_revises_the_plan() {
	project
	echo 'requireReview: false' | configure
	model <<-'EOF'
		rules:
		- { last: shorter, plan: { tasks: [{ id: b, prompt: Only this }] } }
		- { plan: { tasks: [{ id: a, run: 'true' }, { id: b, prompt: Two, dependsOn: [a] }] } }
	EOF
	dshboard plan goal
	dshboard reject P-1 shorter, please
	exits 4 dshboard run P-1
	is "$(dshboard list --json | jq -c 'map([.id, .prompt, .dependsOn])')" '[["T-2","Only this",null]]'
	is "$(requests '.[1].body.messages | length')" 4
}

test_planning_pauses_at_its_time_limit() {
	project
	printf 'planTimeoutMs: 300\nrequireReview: false\n' | configure
	model <<-'EOF'
		rules: [{ text: Let me see, gate: never }]
	EOF
	exits 4 dshboard plan goal
	has "$said" planTimeoutMs
	echo 'rules: [{ plan: { tasks: [{ id: a, run: "true" }] } }]' | script
	dshboard resume P-1
	echo 'planTimeoutMs: 60000' >"$T/patient"
	exits 4 dshboard --config "$T/patient" run P-1
	is "$(of a .state)" draft
}

# starts CONFIG TASK: whether a plan of that task starts unasked under that config.
starts() {
	echo "$1" >"$T/mode"
	id=$(echo "tasks: [{ id: a, $2 }]" | dshboard plan --file -)
	dshboard --config "$T/mode" run "$id" >/dev/null 2>&1 || :
	[ "$(plan_status "$id")" = plan-only ] && echo no || echo yes
}

test_the_gate() {
	project
	echo 'rules: [{ report: { status: done, summary: ok } }]' | model
	writer='prompt: x, readOnly: false, writeScopes: [a.txt]'
	is "$(starts 'mode: hybrid' 'prompt: x') $(starts 'mode: off' 'prompt: x') $(starts 'mode: suggest' 'prompt: x')" 'yes yes no'
	is "$(starts '' 'run: ls') $(starts '' 'prompt: x, verify: [ls]') $(starts '' 'prompt: x, network: true')" 'no no no'
	is "$(starts 'allowWrites: true' "$writer") $(starts 'mode: auto' "$writer")" 'no no'
	is "$(starts '{mode: auto, allowWrites: true}' "$writer, network: true")" no
	is "$(starts '{mode: auto, allowWrites: true}' "$writer")" yes
	id=$(echo '{requiresConfirmation: true, tasks: [{id: a, prompt: x}]}' | dshboard plan --file -)
	exits 4 dshboard run "$id"
	exits 4 dshboard dispatch "$(of a .id "$id")" --force
	echo 'unattended: false' >"$T/mode"
	exits 4 dshboard --config "$T/mode" approve "$id"
	has "$said" 'needs a terminal'
}

test_approval_is_of_the_content() {
	project
	echo 'tasks: [{ id: a, run: echo first }]' | approved
	rev=$(dshboard status P-1 --json | jq -r .rev)
	dshboard edit T-1 --priority P0 --tag x --assignee me --status blocked
	is "$(of a .state)" queued
	sed -i 's/"run": "echo first"/"run": "echo second"/' .dsh/tasks.json
	exits 4 dshboard run
	is "$(plan_status) $(of a .attempts)" 'plan-only 0'
	exits 3 dshboard approve P-1 --if-rev "$rev"
	dshboard approve P-1
	dshboard run
	has "$(dshboard log T-1)" second
}

test_a_change_stops_what_has_not_started() {
	project
	model <<-'EOF'
		rules: [{ text: working, gate: go, report: { status: done, summary: ok } }]
	EOF
	echo 'tasks: [{ id: a, prompt: One }, { id: b, prompt: Two, dependsOn: a }]' | approved
	background dshboard run --quiet
	runner=$!
	eventually logged T-1 working
	dshboard edit T-2 --prompt Changed
	release go
	wait "$runner" || :
	is "$(of a .state) $(of b .state) $(requests length)" 'passed draft 1'
}

test_a_clone_keeps_its_statuses() {
	project
	echo 'tasks: [{ id: a, run: exit 1 }, { id: b, run: "true", dependsOn: a }]' | plan
	dshboard edit T-1 --status 'done'
	cp -r . "$T/clone"
	cd "$T/clone"
	dshboard run
	is "$(of a .state) $(of b .state)" 'passed draft'
	dshboard approve P-1
	dshboard run P-1
	is "$(of a .attempts) $(of b .attempts)" '0 1'
}

test_a_shared_board_runs_a_plan_only_where_it_was_made() {
	project
	echo "storePath: $T/shared.json" | configure
	echo 'tasks: [{ id: a, run: "true" }]' | plan
	mkdir "$T/other"
	exits 1 dshboard -C "$T/other" approve P-1
	has "$said" 'only runs there'
	dshboard approve P-1
}

test_rules() {
	project
	is "$(dshboard rules --json | jq -c 'map(.level)')" '[1,1,1,1,2,2]'
	exits 1 dshboard rules rm R-1
	exits 1 dshboard rules edit R-1 --level 2
	exits 1 dshboard rules edit R-1 --disable
	exits 2 dshboard rules add --level 5 x
	dshboard rules edit R-1 Make nothing up
	dshboard rules rm R-5
	is "$(dshboard rules add --level 1 Mine) $(dshboard rules add --level 3 Chosen)" 'U-1 R-7'
	dshboard rules add --level 3 Unchosen
	dshboard rules add --level 4 Reference
	echo 'tasks: [{ id: a, prompt: x, rules: [R-7, R-9] }, { id: b, prompt: x, kbLevels: [3] }]' | plan
	said=$(dshboard brief T-1)
	is "$(echo "$said" | grep -c -e '^- Make nothing up' -e '^- Mine')" 2
	has "$said" "$(printf 'RULES FOR THIS TASK\n- Chosen\n\n## RELEVANT CONTEXT\n- Reference')"
	lacks "$said" Unchosen
	lacks "$said" 'Stay inside'
	has "$(dshboard brief T-2)" Unchosen
	mkdir "$T/other"
	is "$(dshboard -C "$T/other" rules --json | jq -r 'map(.id) | join(" ")')" 'R-1 R-2 R-3 R-4 U-1 R-5 R-6'
}

test_the_brief_is_what_is_sent() {
	project
	echo 'Use tabs.' >AGENTS.md
	echo 'contextCompactionChars: 400' | configure
	model <<-EOF
		rules: [{ report: { status: done, summary: $(printf '长%.0s' $(seq 900)), evidence: [seen] } }]
	EOF
	plan <<-'EOF'
		summary: The goal
		tasks:
		- { id: a, prompt: First }
		- { id: b, prompt: Second, dependsOn: a, boundary: Not there, deliverables: A note,
		    taskPackage: { relevantContext: [ctx], constraints: [con], knownFacts: [fact], files: [a.txt], expectedOutput: out, doNot: [shout] } }
	EOF
	before=$(dshboard brief T-1 --json | jq -c '[.system, .brief]')
	dshboard run P-1
	is "$(requests '.[0].body.messages | map(.content) | tojson')" "$before"
	is "$(requests '.[1].body.messages | map(.content) | tojson')" "$(dshboard brief T-2 --json | jq -c '[.system, .brief]')"
	is "$(dshboard brief T-2 | sed -n 's/^## //p' | paste -sd,)" \
		'RULES,PROJECT NOTES,GOAL,TASK,RELEVANT CONTEXT,CONSTRAINTS,KNOWN FACTS,FILES / CODE,DEPENDENCIES,EXPECTED OUTPUT,DO NOT'
	is "$(dshboard brief T-1 | sed '/^## TASK/q')" "$(dshboard brief T-2 | sed '/^## TASK/q')"
	relayed=$(dshboard brief T-2 | sed -n 's/^- T-1 a: //p')
	is "$(echo "$relayed" | jq -r .status)" 'done'
	[ "$(printf %s "$relayed" | wc -c)" -le 400 ] || die "not compacted: $relayed"
}

test_a_brief_says_only_what_applies() {
	project
	printf 'test:\n\ttrue\n' >Makefile
	dshboard add 'Mend the sum' --notes 'Mend the sum. It is off by one.' --write src
	exits 4 dshboard dispatch T-1
	said=$(dshboard brief T-1)
	is "$(echo "$said" | grep -c 'Mend the sum')" 1
	has "$said" 'probably tested with: make test'
	has "$said" 'mend the cause'
	lacks "$said" 'each criterion'
	has "$said" '"blockers": []}'
	echo 'tasks: [{ id: a, prompt: x, acceptance: [Found] }, { id: b, prompt: x, writeScopes: [src], verify: ["true"] }]' | plan
	said=$(dshboard brief T-2)
	has "$said" '"blockers": [], "checks": [{"criterion"'
	has "$said" 'Give one check for each criterion'
	lacks "$said" 'mend the cause'
	lacks "$said$(dshboard brief T-3)" 'probably tested'
}

test_a_comment_in_a_json_plan_is_named() {
	printf '// mine\n{"tasks": [{"id": "a", "run": "true"}]}\n' >plan.json
	exits 1 dshboard plan --file plan.json
	has "$said" 'JSON has no comments'
}

test_show_has_a_planned_tasks_work_once() {
	model </dev/null
	plan <<-'EOF'
		tasks:
		- { id: a, title: Look, prompt: "Read it all\n", acceptance: [It is read] }
		- { id: b, title: Count, run: wc a.txt }
	EOF
	is "$(dshboard show T-1 | grep -c -e 'Read it all' -e 'It is read')" 2
	is "$(dshboard show T-2 | grep -c 'wc a.txt')" 1
	dshboard edit T-1 --prompt 'Read it' >/dev/null
	has "$(dshboard show T-1 | tr -s ' ')" 'prompt Read it'
}

run_tests "$@"
