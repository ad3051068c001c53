#!/bin/sh
# The types in Anthropic's and OpenAI's own SDKs accept our requests.
# shellcheck source=tests/interop/lib.sh
. "$DSH_SOURCE/tests/interop/lib.sh"

need_npm model-sdks @anthropic-ai/sdk@1.25.0 openai@7.83.0 typescript@5 @types/node@24
isolate "$@"

# record API PRESET TURN: the task goes on with that model for one turn, and then fails.
record() {
	echo "models: { m: { preset: $2, baseUrl: '$url', api: $1, apiKeyEnv: '' } }" >"$T/model.yaml"
	printf '%s\n' 'provider: azure' "rules: [{ turn: $3, reasoning: Hmm, commentary: Looking, calls: [{ name: list_files },
		{ name: read_file, arguments: { path: a.txt } }] }, { status: 401, body: Later }]" | script
	dshboard resume P-1 >/dev/null 2>&1 || :
	exits 1 dshboard --config "$T/model.yaml" run P-1
	has "$said" Later
}

# declare_requests ROUTE TYPE: each request to that route as a constant of that type.
declare_requests() {
	requests "map(select(.path | endswith(\"$1\")))[] | \"{ const body: $2 = \(.body | tojson); }\""
}

# Type checking refuses an unknown member only in a literal, so the requests are written out.
type_check() {
	tsc --noEmit --strict --skipLibCheck --target es2022 --module nodenext "$1"
}

# One conversation goes through all formats, so each also gets turns that it did not make.
test_requests_have_the_makers_types() {
	project
	serve </dev/null
	echo "models: { m: { baseUrl: '$url', model: m } }" | configure
	echo 'tasks: [{ id: a, prompt: x, readOnly: false, writeScopes: [a.txt] }]' | approved
	record messages anthropic 0
	record responses openai 1
	record messages anthropic 2
	record chat openai 3
	is "$(requests length)" 8
	cd "$T"
	ln -s "$interop/model-sdks/node_modules" .
	{
		echo "import Anthropic from '@anthropic-ai/sdk'; import OpenAI from 'openai';"
		declare_requests /messages Anthropic.MessageCreateParamsStreaming
		declare_requests /responses OpenAI.Responses.ResponseCreateParamsStreaming
		declare_requests /completions OpenAI.ChatCompletionCreateParamsStreaming
	} >requests.mts
	type_check requests.mts
	sed 's/"input_schema"/"schema"/; s/"max_output_tokens"/"cap"/' requests.mts >wrong.mts
	exits 2 type_check wrong.mts
	has "$said" "'\"schema\"' does not exist"
	has "$said" "'\"cap\"' does not exist"
}

run_tests "$@"
