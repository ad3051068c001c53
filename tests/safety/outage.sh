#!/bin/sh
# An endpoint that has answered before and is down pauses its tasks.
# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"

DONE='{ report: { status: done, summary: ok } }'

# answered_before [MORE]: in another process. The plan P-2, with T-2, is then approved.
answered_before() {
	project
	echo 'maxRetries: 0' | configure
	echo "rules: [$DONE]" >"$T/rules"
	model "${1:-}" <"$T/rules"
	serving=$!
	echo 'tasks: [{ id: a, prompt: x }]' | approved
	dshboard run --quiet
	echo 'tasks: [{ id: a, prompt: y }]' | approved P-2
}

go_down() {
	kill "$serving"
	wait "$serving" || :
}

come_back() {
	background chat-server "$T/model" "$(cat "$T/model/port")"
}

is_paused() {
	dshboard status P-2 | grep -q 'paused: m is down'
}

run_until_paused() {
	background dshboard run P-2 >"$T/out" 2>&1
	running=$!
	eventually is_paused
}

passes_at_its_first_attempt() {
	wait "$running"
	is "$(of a '"\(.state) \(.attempts)"' P-2)" 'passed 1'
	has "$(dshboard log T-2)" 'm answers again'
}

test_a_refused_connection() {
	answered_before
	go_down
	run_until_paused
	has "$(of a .reason P-2)" 'waiting up to 1:00:00'
	eventually grep -q 'paused: m is down' "$T/out"
	has "$(dshboard log T-2)" 'paused: m is down'
	is "$(dshboard inbox --json | jq length)" 0
	come_back
	passes_at_its_first_attempt
}

test_the_card_says_so() {
	answered_before
	go_down
	open_term 160 24 dshboard
	shows 'paused: m is down'
	come_back
	eventually in_state a passed P-2
}

test_a_cut_stream_and_then_server_errors() {
	answered_before
	echo 'rules: [{ times: 1, text: half, cut: true }, { status: 502, body: gone }]' | script
	run_until_paused
	eventually requested 3
	script <"$T/rules"
	passes_at_its_first_attempt
}

test_a_stall() {
	answered_before
	echo 'stallTimeoutMs: 500' | configure
	echo 'rules: [{ wait: never }]' | script
	run_until_paused
	script <"$T/rules"
	passes_at_its_first_attempt
}

test_other_work_has_its_slot_meanwhile() {
	answered_before
	echo 'concurrency: 1' | configure
	echo 'tasks: [{ id: first, prompt: x }, { id: second, prompt: y }, { id: command, run: "true", priority: low }]' | approved P-3
	dshboard stop P-2
	go_down
	background dshboard run P-3 >"$T/out" 2>&1
	running=$!
	eventually in_state command passed P-3
	eventually second_waits
	come_back
	wait "$running"
}

second_waits() {
	[ "$(of second '"\(.state): \(.reason)"' P-3)" = 'queued: waits for m, which is down' ]
}

test_stopping_meanwhile() {
	answered_before
	go_down
	run_until_paused
	dshboard stop T-2
	wait "$running" || :
	is "$(of a .state P-2)" stopped
}

test_the_wait_has_a_limit_and_is_not_repeated_by_the_next_task() {
	answered_before
	echo 'outageTimeoutMs: 100' | configure
	go_down
	exits 1 dshboard run P-2
	has "$(of a .reason P-2)" 'm has been down for 0.1 s (outageTimeoutMs)'
	echo 'tasks: [{ id: a, prompt: z }]' | approved P-3
	exits 1 dshboard run P-3
	lacks "$(dshboard log T-3)" paused
}

test_another_model_has_not_answered() {
	answered_before
	go_down
	sed -i 's/model: scripted/model: other/' "$XDG_CONFIG_HOME/dshboard/config.yaml"
	exits 1 dshboard run P-2
	lacks "$(dshboard log T-2)" paused
}

test_a_request_that_always_breaks_is_no_outage() {
	answered_before
	echo 'rules: [{ text: half, cut: true }]' | script
	exits 1 dshboard run P-2
	is "$(requests length)" 3
}

test_a_server_that_was_down_is_asked_for_its_size_again() {
	answered_before 'preset: ollama'
	go_down
	run_until_paused
	script <<-EOF
		get: { /api/ps: { models: [{ name: scripted, context_length: 8192 }] } }
		rules: [{ turn: 0, calls: [{ name: list_files }] }, $DONE]
	EOF
	come_back
	passes_at_its_first_attempt
	is "$(requests '.[-1].body.max_tokens')" 2048
}

run_tests "$@"
