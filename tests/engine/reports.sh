#!/bin/sh
# What reports lead to, and what a person can do about a task.
# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"

# outcome TASK REPORT: the state and reason of a task whose worker answers with that report.
outcome() {
	echo "rules: [{ report: { summary: words, $2 } }]" | script
	id=$(echo "tasks: [{ id: a, prompt: x, $1 }]" | dshboard plan --file -)
	dshboard approve "$id" >/dev/null 2>&1
	dshboard run --quiet "$id" || :
	of a '"\(.state): \(.reason)"' "$id"
}

test_verdicts() {
	project
	model </dev/null
	is "$(outcome '' 'status: completed')" 'passed: null'
	is "$(outcome '' 'status: failed')" 'failed: words'
	is "$(outcome '' 'status: blocked, blockers: [no map]')" 'blocked: blocked: no map'
	is "$(outcome '' 'status: maybe')" 'review: the answer holds no readable report'
	is "$(outcome 'acceptance: [A]' 'status: done')" 'review: criterion 1 is not answered: A'
	is "$(outcome 'acceptance: [A]' 'status: done, checks: [{criterion: A, pass: true}]')" 'review: criterion 1 has no evidence: A'
	is "$(outcome 'acceptance: [A, B]' 'status: done, checks: [{criterion: "1. a.", pass: true, evidence: e}, {criterion: 2, pass: "no", evidence: e}]')" \
		'review: criterion 2 is not met: B'
	is "$(outcome 'acceptance: [A], verify: [ls]' 'status: done, checks: [{criterion: A, pass: true, evidence: e}]')" 'passed: null'
	is "$(outcome 'verify: [ls nothing]' 'status: done')" 'review: verify failed: ls nothing'
	is "$(outcome 'role: reviewer' 'status: done')" 'review: the reviewer neither approved nor asked for changes'
	for kind in NEED_FILE NEED_HISTORY NEED_DEPENDENCY NEED_BUDGET NEED_TOOL_RESULT NEED_COFFEE; do
		is "$(outcome '' "status: done, needs: [{kind: $kind, reason: why}]")" "blocked: $kind: why"
	done
}

test_acceptance_policies() {
	project
	model </dev/null
	writer='readOnly: false, writeScopes: [a.txt]'
	is "$(outcome "$writer, verify: [ls]" 'status: done')" 'review: waits to be accepted'
	echo 'acceptance: checks' | configure
	is "$(outcome "$writer" 'status: done')" 'review: waits to be accepted'
	is "$(outcome "$writer, verify: [ls]" 'status: maybe')" 'review: the answer holds no readable report'
	has "$(outcome "$writer, verify: [ls]" 'status: done')" 'passed: accepted'
	sed -i 's/acceptance: checks/acceptance: all/' "$XDG_CONFIG_HOME/dshboard/config.yaml"
	is "$(outcome '' 'status: done')" 'review: waits to be accepted'
}

test_an_answer_resumes_the_conversation() {
	project
	model <<-'EOF'
		rules:
		- { last: It is in src, report: { status: done, summary: Found } }
		- { report: { status: blocked, summary: Lost, needs: [{ kind: NEED_FILE, reason: the schema }] } }
	EOF
	echo 'tasks: [{ id: a, prompt: x }]' | approved
	exits 4 dshboard run
	is "$(dshboard inbox) $(dshboard list --status blocked | wc -l)" 'T-1 a: NEED_FILE: the schema 1'
	dshboard say T-1 It is in src
	dshboard run
	is "$(requests '.[1].body.messages | map(.role) | join(" ")')" 'system user assistant user'
	is "$(requests '.[0].body.messages == .[1].body.messages[:2]')" true
}

test_more_context_is_given_once() {
	project
	model <<-'EOF'
		rules: [{ report: { status: needs_more_context, summary: Cramped, needs: [{ kind: NEED_MORE_CONTEXT, requestedContextTokens: 40000 }] } }]
	EOF
	echo 'tasks: [{ id: a, prompt: x, contextBudget: 8192 }]' | approved
	exits 4 dshboard run
	is "$(of a '"\(.state) \(.attempts)"') $(requests 'map(.body.messages | length) | tojson')" 'blocked 2 [2,2]'
	has "$(requests '.[1].body.messages[1].content')" Cramped
	logged T-1 'with 49152 tokens' || die 'not the tier that was asked for'
}

test_a_join_waits_for_all_and_review_cannot_be_skipped() {
	project
	approved <<-'EOF'
		tasks:
		- { id: a, run: "true" }
		- { id: b, run: echo new >>a.txt, readOnly: false, writeScopes: [a.txt] }
		- { id: c, run: grep new a.txt, dependsOn: [a, b], network: true }
	EOF
	exits 4 dshboard run
	has "$(plan_status): $(of c .reason)" 'waiting: waits on T-2 (review)'
	exits 4 dshboard edit T-2 --status 'done'
	exits 1 dshboard accept T-3
	exits 4 dshboard dispatch T-3
	has "$said" 'accept T-2 first'
	dshboard reject T-2 again
	exits 4 dshboard run
	is "$(of b .attempts) $(of c .attempts)" '2 0'
	dshboard dispatch T-3 --force
	exits 4 dshboard run
	is "$(of c .state)" failed
	dshboard accept T-2
	dshboard dispatch T-3
	dshboard run
}

test_a_failed_command_is_told_once_with_its_progress_apart() {
	project
	approved <<-'EOF'
	tasks: [{ id: a, run: 'printf "1\r2\r3\r\n4"; exit 3' }]
	EOF
	exits 1 dshboard run
	is "$(of a '.report.evidence[0]')" "$(seq 4)"
	is "$(dshboard log T-1 | grep -c 'exit status 3')" 1
}

test_done_by_hand_releases_dependents() {
	project
	echo 'tasks: [{ id: a, run: exit 3 }, { id: b, run: "true", dependsOn: a }]' | approved
	exits 1 dshboard run
	is "$(of a .reason) $(plan_status)" 'exit status 3 failed'
	dshboard edit T-1 --status 'done'
	dshboard run
	is "$(plan_status) $(of a .attempts)" 'completed 1'
}

test_a_reviewer_sends_findings_to_the_writer_and_looks_again() {
	project
	model <<-'EOF'
		rules:
		- { when: +better, report: { status: approved, summary: Good } }
		- { when: "role: reviewer", report: { status: changes_requested, summary: Weak, findings: [Say better] } }
		- { last: Say better, calls: [{ name: write_file, arguments: { path: a.txt, content: better } }] }
		- { turn: 0, calls: [{ name: write_file, arguments: { path: a.txt, content: weak } }] }
		- { report: { status: done, summary: Written } }
	EOF
	approved <<-'EOF'
		tasks:
		- { id: w, prompt: x, readOnly: false, writeScopes: [a.txt] }
		- { id: r, prompt: x, role: reviewer, dependsOn: w }
		- { id: after, run: grep better a.txt, dependsOn: r }
	EOF
	exits 4 dshboard run
	is "$(dshboard inbox --json | jq -c 'map([.id, .unblocks])')" '[["T-1",2]]'
	is "$(of w .state) $(of r .state) $(of r .attempts) $(of after .state)" 'review passed 2 passed'
	dshboard accept T-1
	dshboard run
}

test_advice_decides_nothing() {
	project
	model <<-'EOF'
		rules:
		- { when: You advise, report: { status: changes_requested, summary: Thin, checks: [{ criterion: A, pass: false, evidence: No test }] } }
		- { report: { status: done, summary: ok } }
	EOF
	echo 'tasks: [{ id: a, prompt: x, acceptance: [A] }, { id: b, run: ls }]' | approved
	exits 4 dshboard run
	dshboard dispatch T-2
	has "$(dshboard review T-1)" 'advice: FAIL: No test'
	is "$(of a .state) $(of b .state)" 'review queued'
	dshboard accept T-1
	dshboard run
}

test_say_stop_resume_and_dispatch() {
	project
	model <<-'EOF'
		rules:
		- { last: Be brief, report: { status: done, summary: Brief } }
		- { text: musing, gate: go, calls: [{ name: list_files }] }
	EOF
	echo 'tasks: [{ id: a, prompt: x }]' | approved
	background dshboard run --quiet
	runner=$!
	eventually logged T-1 musing
	exits 3 dshboard rm T-1
	dshboard stop T-1
	wait "$runner" || :
	is "$(of a .state)" stopped
	dshboard resume T-1
	background dshboard run --quiet
	runner=$!
	eventually requested 2
	dshboard log -f T-1 >"$T/followed" &
	follower=$!
	dshboard say T-1 Be brief
	release go
	wait "$runner" "$follower"
	is "$(cat "$T/followed")" "$(dshboard log T-1)"
	is "$(of a .attempts) $(requests '.[2].body.messages | map(.role) | join(" ")')" '1 system user assistant tool user'
	echo 'rules: [{ report: { status: done, summary: Anew } }]' | script
	dshboard dispatch T-1
	dshboard run
	is "$(of a .report.summary) $(requests '.[3].body.messages | length')" 'Anew 2'
	logged T-1 musing || die 'an earlier round is gone'
}

test_a_plain_card_becomes_a_plan_of_one() {
	project
	model <<-'EOF'
		rules:
		- { turn: 0, calls: [{ name: write_file, arguments: { path: new/c.txt, content: c } }] }
		- { report: { status: done, summary: ok } }
	EOF
	dshboard add First
	dshboard add Add a file --notes 'Call it c' --after 1
	exits 4 dshboard dispatch 2
	has "$said" 'writes: **'
	dshboard approve P-1
	exits 4 dshboard run
	is "$(of T-2 .reason)" 'waits on T-1'
	dshboard edit 1 --status 'done'
	exits 4 dshboard run
	has "$(requests '.[0].body.messages[1].content')" "$(printf 'Add a file\nCall it c')"
	dshboard accept 2
	is "$(cat new/c.txt)" c
}

test_notify_announces_each_thing_once() {
	project
	echo "notify: 'echo \"\$DSHBOARD_ID|\$DSHBOARD_MESSAGE\" >>$T/told'" | configure
	# shellcheck disable=SC2016
	echo 'tasks: [{ id: a, title: "$(touch pwned)", run: exit 1 }]' | approved
	exits 1 dshboard run
	exits 1 dshboard run
	eventually test -s "$T/told"
	# shellcheck disable=SC2016
	is "$(cat "$T/told")" 'T-1|T-1 $(touch pwned): exit status 1'
	[ ! -e pwned ] || die 'a title was run'
}

run_tests "$@"
