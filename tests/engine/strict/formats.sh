#!/bin/sh
# The built-in worker in each wire format, against servers that refuse what their makers refuse.
# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"

DONE='{ reasoning: Done, report: { status: done, summary: ok } }'
LOOK='{ turn: 0, reasoning: Look, commentary: Looking, calls: [{ name: read_file, arguments: { path: a.txt } }, { name: list_files }] }'

set_up() {
	project
	serve </dev/null
	: >"$T/model/refusals"
}

# use KIND [MORE]: the model is served in a wire format, or by a provider of chat completions.
use() {
	api=chat name=scripted provider="provider: $1"
	case $1 in
	responses | messages) api=$1 provider= ;;
	gemini) name=gemini-3-pro ;;
	openrouter) name=anthropic/claude-x ;;
	esac
	echo "models: { m: { baseUrl: '$url', api: $api, model: ${MODEL:-$name}, ${2:-} } }" >"$T/model.yaml"
}

# rules RULES [MORE]
rules() {
	printf '%s\n' "$provider" "${2:-}" "rules: [$1]" | script
	: >"$T/model/requests"
}

# go_on: runs the plan $id, leaving "STATE: REASON" in $said.
go_on() {
	dshboard --config "$T/model.yaml" run --quiet "$id" || :
	said=$(of a '"\(.state): \(.reason)"' "$id")
}

# try RULES [FIELDS]: runs a new plan of one reader.
try() {
	rules "$1"
	id=$(echo "tasks: [{ id: a, prompt: x, ${2:-} }]" | dshboard --config "$T/model.yaml" plan --file -)
	go_on
}

# resume RULES [MORE]: the task that failed goes on, in another process.
resume() {
	rules "$@"
	dshboard --config "$T/model.yaml" resume "$id" >/dev/null
	go_on
}

refusals() {
	cat "$T/model/refusals"
}

# signed: for each request, how many of its turns have their signed reasoning.
signed() {
	requests 'map([.body | .. | objects | select(.signature or .encrypted_content or
		(.thought_signature // "skip" | startswith("skip") | not))] | length) | join(" ")'
}

# reads NAME FIRST LAST: rules that read those pages of big.txt, one a turn, with a long argument.
# Each is used once, since old turns may be dropped and so cannot be counted.
reads() {
	why=$(seq -s, 150)
	for page in $(seq "$2" "$3"); do
		echo "{ times: 1, reasoning: $1 $page, calls: [{ name: read_file,
			arguments: { path: big.txt, offset: ${page}001, limit: 250, why: '$why' } }] },"
	done
}

test_reasoning_goes_back_as_it_came() {
	set_up
	for kind in responses messages gemini openrouter; do
		use $kind
		try "$LOOK, { turn: 1, calls: [{ name: list_files }] }, $DONE"
		is "$kind $said $(signed) $(refusals)" "$kind passed: null 0 1 2 "
		case $kind in
		responses) is "$(requests '[.[].body | [.store, .prompt_cache_key]] | unique | map(.[0], (.[1] | length)) | tojson')
			$(requests '.[1].body.input[2].phase')" '[false,32]
			commentary' ;;
		messages | openrouter) is "$(requests '.[2].body.cache_control.type')" ephemeral ;;
		esac
	done
	for kind in kimi minimax; do
		use $kind
		try "$LOOK, $DONE"
		is "$said $(requests 'length, .[1].body.messages[2].reasoning_content' | xargs)" 'passed: null 2 Look'
	done
}

test_azure_gets_its_query_and_its_key() {
	set_up
	url="$url?api-version=preview"
	export AZURE_OPENAI_API_KEY=k-0123456789
	use azure 'preset: azure'
	try "$LOOK, $DONE"
	is "$said $(requests '.[1] | "\(.path) \(.authorization)"')" 'passed: null /v1/chat/completions?api-version=preview null'
	has "$(requests '.[1].head')" 'api-key: k-0123456789'
}

test_a_shortened_history_stays_valid_across_a_restart() {
	set_up
	seq 1000000 1010000 >big.txt
	for kind in responses messages openrouter; do
		use $kind
		try "$(reads $kind 1 6) { status: 401, body: Later }" 'contextBudget: 8192, outputReserveTokens: 1024'
		has "$(requests '.[-1].body | tojson')" 'dropped to save room'
		resume "$(reads $kind 7 8) $DONE"
		is "$kind $said $(refusals)" "$kind passed: null "
		is "$(signed | awk '{ print ($2 + $3 > 0) }')" 1
	done
}

test_a_secret_in_reasoning_leaves_no_broken_signature() {
	set_up
	export KEY=sk-0123456789abcdef
	for kind in responses messages; do
		use $kind 'apiKeyEnv: KEY'
		try "{ turn: 0, reasoning: 'It is $KEY', calls: [{ name: list_files }] },
			{ turn: 1, calls: [{ name: search, arguments: { pattern: one } }] }, $DONE"
		is "$kind $said $(signed) $(refusals)" "$kind passed: null 0 0 1 "
	done
	exits 1 grep -r "$KEY" "$XDG_STATE_HOME"
}

test_a_rejected_signature_is_left_out_from_then_on() {
	set_up
	for kind in responses messages gemini; do
		use $kind
		try "$LOOK, { status: 401, body: Later }"
		: >"$T/model/refusals"
		resume "{ turn: 1, calls: [{ name: list_files }] }, $DONE" 'signingKey: other'
		is "$kind $said $(signed)" "$kind passed: null 1 0 1"
		has "$(dshboard log "$(of a .id "$id")")" "$(refusals | sed 's/[.]$//')"
	done
}

test_another_model_gets_no_reasoning() {
	set_up
	use responses
	try "$LOOK, { status: 401, body: Later }"
	turn=0
	for kind in responses messages gemini; do
		turn=$((turn + 1))
		MODEL=gemini-$turn use $kind
		resume "{ turn: $turn, calls: [{ name: search, arguments: { pattern: a$turn } }] }, { status: 401, body: Later }"
		is "$kind $(signed) $(refusals)" "$kind 0 1 "
	done
}

# The lines are as release 0.1 stored them, with ids that only chat servers take.
test_a_conversation_without_origins_goes_on() {
	set_up
	for kind in responses messages gemini; do
		use $kind
		try '{ status: 401, body: Later }'
		file=$(grep -rl '^{"role":"system"' "$XDG_STATE_HOME" | grep "/${id}[.]")
		for _ in 1 2; do
			echo '{"role":"assistant","content":"","reasoning":"Hmm","tool_calls":[{"id":"functions.x:0","type":"function","function":{"name":"list_files","arguments":""}}]}'
			echo '{"role":"tool","tool_call_id":"functions.x:0","content":"a.txt"}'
		done >>"$file"
		resume "{ turn: 2, report: { status: done, summary: ok } }"
		is "$kind $said $(refusals)" "$kind passed: null "
	done
}

test_commentary_is_not_the_report() {
	set_up
	use responses
	draft='<orchestra-result>{"status":"done","summary":"draft"}</orchestra-result>'
	try "{ turn: 0, commentary: '$draft' }, { commentary: '$draft', report: { status: blocked, summary: no } }"
	is "$said $(requests length)" 'blocked: blocked: no 2'
}

test_the_cache_is_counted_and_priced() {
	set_up
	for case in 'messages input_tokens: 100, cache_read_input_tokens: 500, cache_creation_input_tokens: 400' \
		'responses input_tokens: 1000, input_tokens_details: { cached_tokens: 500, cache_write_tokens: 400 }' \
		'openrouter prompt_tokens: 1000, prompt_tokens_details: { cached_tokens: 500, cache_write_tokens: 400 }'; do
		use "${case%% *}" 'price: { input: 4, cached: 0.4, output: 20 }'
		try "{ usage: { ${case#* } }, report: { status: done, summary: ok } }"
		is "$(of a '.usage | [.prompt, .cached, .cacheWritten, .output, (.cost * 1e6 | round)] | tojson' "$id")" '[1000,500,400,10,2800]'
	done
}

test_a_refusal_is_named_and_not_retried() {
	set_up
	for kind in responses messages gemini; do
		use $kind
		try '{ refusal: I will not }'
		has "$said $(requests length)" 'refused to answer: I will not; reword the task, or give it to another model 1'
	done
}

test_an_overflow_in_any_words() {
	set_up
	seq 1000000 1010000 >big.txt
	use messages
	odd='status: 400, body: { error: { message: Zu viele Zeichen } }'
	try "{ turn: 4, times: 1, $odd }, $(reads first 1 4) $DONE"
	is "$said $(requests '(.[5].body | tojson | length) < (.[4].body | tojson | length)')" 'passed: null true'
	try "$(reads second 1 4) { $odd }"
	has "$said" "failed: $url/messages answered HTTP 400: Zu viele Zeichen"
	whole=$(requests '.[4].body.messages | tojson | length')
	is "$(requests ".[5].body.messages | tojson | length < $whole")" true
	resume "$DONE"
	is "$said $(requests ".[0].body.messages | tojson | length >= $whole")" 'passed: null true'
	try "{ $odd }"
	is "$(requests length)" 1
}

test_the_server_may_forbid_or_ask_for_a_retry() {
	set_up
	use messages
	try "{ status: 500, header: 'x-should-retry: false', body: No }"
	is "$(requests length)" 1
	try "{ times: 1, status: 400, header: \"x-should-retry: true\\r\\nretry-after-ms: 1\", body: Again }, $DONE"
	is "$said $(requests length)" 'passed: null 2'
}

run_tests "$@"
