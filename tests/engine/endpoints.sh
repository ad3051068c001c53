#!/bin/sh
# The built-in worker against servers that misbehave, and its spending.
# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"
# shellcheck source=tests/engine/try.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/try.sh"

DONE='{ report: { status: done, summary: ok } }'

test_faults_name_their_cause() {
	project
	echo 'maxRetries: 0' | configure
	model </dev/null
	try '{ status: 401, body: { error: { message: Bad key } } }'
	is "$said" "failed: $url/chat/completions answered HTTP 401: Bad key; it needs a key, so name its variable in apiKeyEnv"
	try '{ status: 200, body: "<html>Welcome</html>" }'
	has "$said" 'did not answer with a chat stream; check baseUrl. It said: <html>'
	try '{ raw: "data: {oops\n\n" }'
	has "$said" 'not JSON: {oops'
	try '{ text: half, report: { status: done, summary: ok }, cut: true }'
	has "$said" 'failed'
	has "$said" 'cut short'
	try '{ raw: "data: {\"error\":{\"message\":\"Boom\"}}\n\ndata: [DONE]\n\n" }'
	has "$said" 'in mid-stream: Boom'
	try '{ text: x, finish: insufficient_system_resource }'
	has "$said" "with 'insufficient_system_resource'"
	try '{ text: "" }'
	has "$said" 'empty answer'
	try '{ status: 429, body: { error: { code: insufficient_quota, message: No credit } } }'
	is "$(requests length)" 1
	try '{ status: 429, body: [{ error: { message: Spent., details: [{ quotaId: RequestsPerDayPerProject }] } }] }'
	has "$said" 'Spent; the account has no credit or quota left'
	try '{ status: 400, body: { error: { code: content_filter, message: Filtered } } }'
	has "$said" 'Filtered; reword the task'
	try '{ reasoning: Hmm, finish: length }'
	has "$said" 'raise contextBudget'
	try '{ calls: [{ name: list_files }] }'
	has "$said" 'same tool calls with the same results'
}

test_what_the_server_cannot_parse_waits_in_review() {
	project
	model </dev/null
	raw=$(printf 'data: %s\n\n' '{"choices":[{"delta":{"content":"{\"status\":\"done\",\"summary\":\"s\"}"}}]}' \
		'{"error":{"code":500,"message":"Failed to parse input at pos 22: x"}}' | jq -Rs .)
	try "{ raw: $raw }"
	is "$said $(requests length)" 'review: the answer holds no readable report 2'
	try "{ turn: 0, raw: $raw }, $DONE"
	is "$said" 'passed: null'
}

test_an_endpoint_that_is_down() {
	project
	echo 'maxRetries: 0' | configure
	model </dev/null
	kill "$!"
	wait "$!" || :
	try ''
	has "$said" "$url/chat/completions"
	has "$said" 'check that the server is running'
	is "$(of a .tokens)" 0
	exits 1 dshboard doctor
	has "$said" "$url/chat/completions"
}

test_retries_cost_no_attempt() {
	project
	echo 'maxRetries: 2' | configure
	model </dev/null
	try "{ times: 4, status: 429, header: 'retry-after-ms: 5', body: slow }, { times: 1, status: 503, header: 'Retry-After: 0.01', body: busy },
		{ times: 1, text: half, cut: true }, $DONE"
	is "$said $(of a .attempts) $(requests length)" 'passed: null 1 7'
	is "$(requests '.[0].body == .[6].body')" true
}

test_a_silent_request_is_closed_before_its_retry() {
	project
	printf 'stallTimeoutMs: 200\nmaxActiveGenerations: 1\nmaxRetries: 20\noutageTimeoutMs: 0\n' | configure
	echo "rules: [{ times: 1, wait: never }, $DONE]" | model
	echo 'tasks: [{ id: a, prompt: x }, { id: b, prompt: y }, { id: c, prompt: z }]' | plan
	dshboard run P-1
	is "$(dshboard status P-1 --json | jq -c '[.tasks[].attempts]')" '[1,1,1]'
	# On a busy machine, another request may take that long too.
	for id in 1 2 3; do dshboard log "$id"; done | grep -q 'silent for 0.2 s.*retry 1 ' || die 'no retry'
}

test_a_missing_key_waits_for_a_scheduler_that_has_it() {
	project
	echo "rules: [{ times: 1, status: 401, body: 'Wrong key sk-0123456789' }, $DONE]" | model 'apiKeyEnv: MY_MODEL'
	echo 'tasks: [{ id: a, prompt: x }]' | plan
	exits 4 dshboard run P-1
	has "$said" 'MY_MODEL is not set'
	is "$(of a .state) $(requests length)" 'queued 0'
	export MY_MODEL=sk-0123456789
	exits 1 dshboard run P-1
	has "$said" 'Wrong key [secret]; check the key in MY_MODEL'
	dshboard resume P-1
	dshboard run
	is "$(requests '.[1].authorization')" 'Bearer sk-0123456789'
	exits 1 grep -r sk-0123456789 "$XDG_STATE_HOME" .dsh
}

test_the_environment_is_enough() {
	project
	echo "rules: [$DONE]" >"$T/rules"
	serve <"$T/rules"
	for base in "$url" "$url/" "${url%/v1}" "$url/chat/completions"; do
		export OPENAI_BASE_URL="$base" OPENAI_MODEL=mine
		try "$DONE"
		is "$said $(requests '.[0].body.model')" 'passed: null mine'
	done
	has "$(dshboard doctor)" 'env answers'
}

test_a_card_names_the_model_of_the_environment() {
	project
	echo 'rules: [{ gate: go, report: { status: done, summary: Read } }]' >"$T/rules"
	serve <"$T/rules"
	export OPENAI_BASE_URL="$url" OPENAI_MODEL=mine
	echo 'maxActiveGenerations: 1' | configure
	echo '{ tasks: [{ id: a, prompt: Read }, { id: b, prompt: Read }] }' | approved
	background dshboard run P-1 --quiet
	eventually waits_on mine
	release go
	wait $! || true
}

waits_on() {
	of b .reason | grep -q " on $1"
}

test_setup() {
	project
	echo "rules: [$DONE]" >"$T/rules"
	serve <"$T/rules"
	exits 2 dshboard setup generic --url "$url" --key-env sk-a-real-key
	dshboard setup vllm --url "$url" --model big
	try "$DONE"
	is "$said $(requests '.[0].body.model')" 'passed: null big'
	exits 0 dshboard setup llama.cpp --url "$url"
	has "$said" "it is the worker now, as 'main-2'"
}

# sent PRESET: the cap's name, and what goes back of an assistant's turn.
sent() {
	echo "models: { m: { baseUrl: '$url', preset: $1, apiKeyEnv: '' } }" >"$T/preset"
	: >"$T/model/requests"
	dshboard --config "$T/preset" run --quiet "$(echo 'tasks: [{ id: a, prompt: x }]' | dshboard plan --file -)"
	requests '.[1].body | [(keys[] | select(startswith("max"))), (.messages[2] | del(.tool_calls, .role, .content) | tojson)] | join(" ")'
}

test_presets() {
	project
	model <<-EOF
		get: { /api/ps: { models: [{ name: "default:latest", context_length: 32768 }] } }
		rules: [{ turn: 0, reasoning: Hmm, calls: [{ name: list_files }] }, $DONE]
	EOF
	is "$(sent deepseek)" 'max_tokens {"reasoning_content":"Hmm"}'
	is "$(sent 'openai, body: { seed: 1 }')" 'max_completion_tokens {"reasoning_content":"Hmm"}'
	is "$(requests '.[0].body.reasoning_effort')" none
	is "$(sent llama.cpp)" 'max_tokens {"reasoning_content":"Hmm"}'
	for preset in ollama vllm openrouter; do
		is "$(sent $preset)" 'max_tokens {"reasoning":"Hmm"}'
	done
}

test_odd_tool_calls() {
	project
	model </dev/null
	chunk() {
		printf 'data: {"choices":[{"delta":{"tool_calls":[%s]}}]}\r\n\r\n' "$1"
	}
	raw=$({
		chunk '{"id":"x","function":{"name":"","arguments":"{\"path\":"}}'
		chunk '{"id":"","function":{"name":"read_file","arguments":"\"src/b.txt\"}"}}'
		chunk '{"id":"y","function":{"name":"read_file","arguments":"{\"path"}}'
		chunk '{"id":"z","function":{"name":"write_file","arguments":{"path":"a.txt"}}}'
		printf 'data: [DONE]'
	} | jq -Rs .)
	try "{ turn: 0, raw: $raw }, $DONE"
	is "$(requests '.[1].body.messages[2].tool_calls[1].function.arguments')" '{}'
	is "$(requests '.[1].body.messages[3] | .tool_call_id + .content')" 'x1→b'
	has "$(requests '.[1].body.messages[4].content')" 'not valid JSON'
	has "$(requests '.[1].body.messages[5].content')" "no tool 'write_file' in this read-only task"
}

test_old_results_are_dropped_before_the_tier_overflows() {
	project
	seq 100000 >big.txt
	model </dev/null
	reads=$(for turn in 0 1 2 3 4 5 6 7; do
		echo "{ turn: $turn, calls: [{ name: read_file, arguments: { path: big.txt, offset: ${turn}001 } }] },"
	done)
	try "$reads $DONE" 'contextBudget: 8192'
	is "$said $(requests 'map(.body | tojson | length / 4) | max < 8192 - 2048')" 'passed: null true'
	has "$(requests '.[-1].body.messages[3].content')" 'dropped to save room'
	has "$(requests '.[-1].body.messages[-1].content')" 'give offset for more'
	try "{ turn: 3, times: 1, status: 400, body: { error: { message: This model has a maximum context length of less } } }, $reads $DONE"
	is "$said $(requests '(.[4].body | tojson | length) < (.[3].body | tojson | length)')" 'passed: null true'
}

test_ollama_is_never_sent_more_than_it_holds() {
	project
	model 'preset: ollama' <<-EOF
		get: { /api/ps: { models: [{ name: scripted, context_length: 4096 }] } }
		rules: [$DONE]
	EOF
	echo "tasks: [{ id: long, prompt: '$(seq -s ' ' 4000)' }, { id: short, prompt: x }]" | plan
	exits 4 dshboard run P-1
	has "$(of long .reason)" OLLAMA_CONTEXT_LENGTH
	is "$(of short .state) $(requests 'map(.body.max_tokens) | tojson')" 'passed [1024]'
}

test_spending() {
	project
	model 'price: { input: 2, cached: 1, output: 10 }' </dev/null
	usage='usage: { prompt_tokens: 1000, completion_tokens: 100, prompt_tokens_details: { cached_tokens: 400 } }'
	try "{ turn: 0, $usage, calls: [{ name: list_files }] }, { $usage, report: { status: done, summary: ok } }"
	is "$(dshboard status P-1 --json | jq -c '[.tokens, (.usage | .prompt, .cached, .output, .estimated, (.cost * 1e6 | round))]')" '[2200,2000,800,200,false,5200]'
	try '{ usage: false, report: { status: done, summary: ok } }'
	is "$(of a '.usage | .estimated and .prompt > 300 and .output > 5' P-2)" true
}

test_the_token_cap_holds_in_mid_stream_and_across_restarts() {
	project
	echo 'maxPlanTokens: 3000' | configure
	model </dev/null
	try '{ text: "word ", repeat: 100000, gate: never }'
	has "$said" 'blocked: paused: the plan has reached maxPlanTokens'
	is "$(of a '.tokens >= 3000 and .tokens < 3010')" true
	dshboard say T-1 go on
	exits 4 dshboard run
	is "$(requests length)" 1
	echo "rules: [$DONE]" | script
	dshboard resume P-1
	dshboard run
}

test_turns_are_capped() {
	project
	echo 'maxTurns: 2' | configure
	model </dev/null
	try "{ turn: 3, report: { status: done, summary: ok } }, { calls: [{ name: list_files }] }"
	has "$said" 'made 2 requests (maxTurns)'
	dshboard resume T-1
	dshboard run
	is "$(requests length)" 4
}

run_tests "$@"
