#!/bin/sh
# Connecting a model, and limits that follow it.
# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"
# shellcheck source=tests/engine/try.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/try.sh"

DONE='{ report: { status: done, summary: ok } }'
CAPS='map(.body | .max_tokens // .max_output_tokens // .max_completion_tokens) | tojson'

# serve_routes ROUTES: a server that answers those, and finishes every task.
serve_routes() {
	printf 'get: { %s }\nrules: [%s]\n' "$1" "$DONE" >"$T/rules"
	serve <"$T/rules"
}

# run_with ENTRY: runs one task on that entry, and leaves only its requests.
run_with() {
	echo "models: { m: { baseUrl: '$url', apiKeyEnv: '', $1 } }" >"$T/entry"
	: >"$T/model/requests"
	dshboard --config "$T/entry" run --quiet "$(echo 'tasks: [{ id: a, prompt: x }]' | dshboard plan --file -)"
}

test_a_key_is_offered_and_used_only_after_a_yes() {
	project
	serve_routes ''
	export ANTHROPIC_API_KEY=sk-ant-0123456789 ANTHROPIC_BASE_URL="${url%/v1}"
	exits 2 dshboard setup
	has "$said" 'claude-sonnet-5-6 at 127.0.0.1, with ANTHROPIC_API_KEY'
	exits 4 dshboard chat Hello
	open_term 80 24 'dshboard setup'
	shows '  1  claude-sonnet-5-6'
	is "$(cat "$T/model/requests"; find "$T/model" -name probes)" ''
	keys y Enter
	shows '[exit 0]'
	try "$DONE"
	is "$said $(requests '.[0].path')" 'passed: null /v1/messages'
}

test_an_agent_is_offered() {
	project
	mkdir "$T/bin"
	ln -s /bin/false "$T/bin/qwen"
	export PATH="$T/bin:$PATH"
	exits 2 dshboard setup
	has "$said" 'dshboard setup --agent qwen'
	dshboard setup --agent qwen
	has "$(cat "$XDG_CONFIG_HOME/dshboard/config.yaml")" 'worker: "qwen"'
}

test_the_server_lists_its_models() {
	project
	serve_routes '/v1/models: { data: [{ id: small }, { id: text-embed }, { id: big }] }'
	exits 2 dshboard setup ollama --url "$url"
	is "$(dshboard setup vllm --url "$url" --list | xargs)" 'small big'
	echo 'get: { /v1/models: { data: [{ id: only }] } }' | script
	has "$(dshboard setup lmstudio --url "$url")" 'only is saved'
}

test_setup_changes_a_configuration_and_keeps_the_rest() {
	project
	own=$XDG_CONFIG_HOME/dshboard/config.yaml
	mkdir -p "${own%/*}"
	printf '\357\273\277# Mine\r\nworker: old # chosen\r\nmodels:\r\n  old: { baseUrl: "http://127.0.0.1:1" }\r\n' >"$own"
	serve_routes ''
	dshboard setup vllm --url "$url" --model mistyped
	dshboard setup vllm --url "$url" --model right
	try "$DONE"
	is "$(requests '.[0].body.model')" right
	dshboard setup lmstudio --url "$url" --model other
	try "$DONE"
	is "$(requests '.[0].body.model')" other
	is "$(grep -c 'Mine\|chosen\|old:\|right\|mistyped' "$own")" 4
	is "$(grep -vc "$(printf '\r')" "$own")" 0
}

test_limits_follow_the_model() {
	project
	serve_routes '/v1/models: { data: [{ id: v, max_model_len: 6000 },
		{ id: r, context_length: 200000, top_provider: { max_completion_tokens: 5000 } }] },
		/v1/models/c: { max_input_tokens: 200000, max_tokens: 7000 },
		/api/v1/models: { models: [{ key: l, loaded_instances: [{ config: { context_length: 8000 } }] }] }'
	for row in 'vllm v 1500' 'generic v 1500' 'openrouter r 5000' 'anthropic c 7000' 'lmstudio l 2000'; do
		# shellcheck disable=SC2086
		set -- $row
		run_with "preset: $1, model: $2"
		is "$1 $(requests "$CAPS")" "$1 [$3]"
	done
}

test_the_cap_rises_when_it_is_hit_and_falls_when_it_is_refused() {
	project
	model </dev/null
	try "{ times: 1, text: Long, finish: length },
		{ times: 1, status: 400, body: { error: { message: 'max_tokens is too large: 8192. At most 4096' } } }, $DONE"
	is "$said $(requests "$CAPS")" 'passed: null [2048,8192,4096]'
	is "$(requests '.[0].body.messages == .[2].body.messages')" true
	try '{ text: Long, finish: length }' 'contextBudget: 8192'
	is "$(requests 'map(.body.max_tokens) | max | . > 2048 and . < 8192 - 1024')" true
}

test_openai_reasons_in_responses_unless_the_server_has_only_chat() {
	project
	serve_routes ''
	run_with 'preset: openai'
	is "$(requests 'map(.path, .body.reasoning.effort) | join(" ")')" '/v1/responses medium'
	echo "rules: [{ times: 1, status: 404, body: Not found }, $DONE]" | script
	run_with 'preset: openai'
	is "$(requests '.[1] | .path + " " + .body.reasoning_effort')" '/v1/chat/completions none'
}

run_tests "$@"
