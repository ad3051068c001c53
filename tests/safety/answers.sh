#!/bin/sh
# A draft is no answer, and an answer has a limit in size and in time.
# shellcheck source=tests/agents/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/agents/lib.sh"
# shellcheck source=tests/engine/try.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/try.sh"

REPORT='report: { status: done, summary: ok }'
PLAN='plan: { summary: s, tasks: [{ id: a, title: Look, prompt: x }] }'
END='data: {"choices":[{"delta":{"content":"{\"status\":\"done\",\"summary\":\"s\"}"}}]}

data: [DONE]

'

set_up() {
	project
	printf 'maxRetries: 0\noutageTimeoutMs: 0\n' | configure
	model </dev/null
}

# event JSON: as a string for a script.
event() {
	printf 'data: %s\n\n' "$1" | jq -Rs .
}

ending() {
	printf %s "$END" | jq -Rs .
}

test_a_report_that_was_cut_off_never_passes() {
	set_up
	for finish in length MAX_TOKENS model_length; do
		try "{ $REPORT, finish: $finish }"
		has "$said" 'failed: its answer was cut off'
		# The cap is raised twice before the model is told.
		is "$(requests length)" 4
	done
	dshboard resume P-1
	exits 1 dshboard run P-1
	try "{ turn: 0, $REPORT, finish: length }, { report: { status: blocked, summary: no } }"
	is "$said" 'blocked: blocked: no'
	try "{ turn: 0, text: Long, finish: length }, { $REPORT }"
	is "$said" 'passed: null'
}

test_a_report_in_thinking_never_passes() {
	set_up
	try "{ text: '<think>', $REPORT, finish: length }"
	has "$said" 'failed: its answer was cut off'
	try "{ text: ' <think>', $REPORT }"
	is "$said" 'review: the answer holds no readable report'
}

test_a_plan_that_is_a_draft_is_not_saved() {
	set_up
	garbled=$(printf 'data: %s\n\n' \
		'{"choices":[{"delta":{"content":"{\"tasks\":[{\"id\":\"a\",\"prompt\":\"x\"}]}"}}]}' \
		'{"error":{"code":500,"message":"Failed to parse input at pos 22: x"}}' | jq -Rs .)
	for rule in "$PLAN, finish: length" "text: ' <think>', $PLAN" "raw: $garbled"; do
		printf 'rules: [{ %s }]\n' "$rule" | script
		exits 1 dshboard plan 'Do it'
		is "$(dshboard list --json | jq length)" 0
	done
	echo "rules: [{ $PLAN }]" | script
	dshboard plan 'Do it' || :
	has "$(dshboard list)" Look
}

test_an_agent_that_ran_out_of_tokens_never_passes() {
	agent <<-'EOF'
		on_prompt() {
			say '{\"status\":\"done\",\"summary\":\"s\"}'
			finish max_tokens
		}
	EOF
	echo 'tasks: [{ id: a, prompt: x }]' | approved
	exits 4 dshboard run
	has "$(of a .reason)" 'its own limit'
	dshboard resume T-1
	exits 4 dshboard run
	is "$(of a .state)" blocked
}

test_a_call_that_was_cut_off_is_not_run() {
	set_up
	try "{ turn: 0, finish: length, calls: [{ name: read_file, arguments: { path: src/b.txt } },
		{ name: read_file, arguments: { path: a.txt } }] }, { $REPORT }"
	has "$(requests '.[-1].body.messages[3].content')" '→b'
	has "$(requests '.[-1].body.messages[4].content')" 'was not run'
}

test_the_cap_counts_all_bytes() {
	set_up
	filler=$(head -c 50000 /dev/zero | tr '\0' x)
	zeros=$(yes 0 | head -n 20000 | paste -sd,)
	for delta in "\"reasoning_details\":[{\"data\":\"$filler\"}]" "\"reasoning_details\":[[$zeros]]" \
		"\"content\":\"x\",\"unknown\":\"$filler\"" "\"tool_calls\":[{\"id\":\"$filler\"}]"; do
		try "{ raw: $(event "{\"choices\":[{\"delta\":{$delta}}]}"), repeat: 400, tail: $(ending) }"
		has "$said" 'more than 16 MiB'
	done
	try "{ raw: \": $filler\\n\", repeat: 400, tail: $(ending) }"
	has "$said" 'more than 16 MiB'
}

test_the_framing_of_tokens_does_not_count() {
	set_up
	id=$(head -c 440 /dev/zero | tr '\0' x)
	try "{ raw: $(event "{\"id\":\"$id\",\"choices\":[{\"delta\":{\"content\":\" \"}}]}"),
		repeat: 36000, tail: $(ending) }"
	is "$said" 'passed: null'
}

test_keep_alives_end() {
	set_up
	echo 'stallTimeoutMs: 300' | configure
	for raw in '": ping\n\n"' "$(event '{"choices":[{"delta":{"content":""}}]}')"; do
		try "{ raw: $raw, repeat: 100000, pace: 10000 }"
		# On a busy machine the server may fall silent for long enough, which ends it too.
		case $said in
		failed:*'sent only keep-alives'* | failed:*'silent for'*) ;;
		*) die "$said" ;;
		esac
	done
	try '{ status: 503, raw: " ", repeat: 100000, pace: 10000 }'
	has "$said" 'silent for 0.3 s'
}

test_doctor_does_not_wait_out_keep_alives() {
	set_up
	echo 'stallTimeoutMs: 300' | configure
	printf '%s\n' 'rules: [{ raw: ": ping\n\n", repeat: 100000, pace: 10000 }]' | script
	exits 1 dshboard doctor
	has "$said" 'sent only keep-alives for 0.3 s'
}

says_keep_alives() {
	dshboard status P-1 | grep -q 'm sends only keep-alives; waiting up to 15:00'
}

test_keep_alives_are_shown() {
	set_up
	printf '%s\n' 'rules: [{ raw: ": ping\n\n", repeat: 100000, pace: 50000 }]' | script
	echo 'tasks: [{ id: a, prompt: x }]' | approved
	background dshboard run
	eventually says_keep_alives
	has "$(dshboard log T-1)" 'only keep-alives'
	dshboard stop T-1
}

run_tests "$@"
