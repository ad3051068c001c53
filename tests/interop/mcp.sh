#!/bin/sh
# Real clients, each configured by what 'mcp --setup' prints for it.
# shellcheck disable=SC2119
# shellcheck source=tests/interop/lib.sh
. "$DSH_SOURCE/tests/interop/lib.sh"

need_npm mcp-sdk @modelcontextprotocol/sdk@1.32.3 zod@4
need_npm opencode opencode-ai@1.19.5
need_npm qwen @qwen-code/qwen-code@0.24.4
need_dsh
isolate "$@"

test_the_sdk_lists_and_calls_every_tool() {
	project
	printf 'acceptance: all\nrequireReview: false\n' | configure
	model <<-E
		rules:
		  - when: You are the planner
		    plan: { summary: Look, tasks: [{ id: a, prompt: Read it }] }
		  - { when: Read it, report: { status: done, summary: Did it } }
		  - { last: slowly, text: Hmm, gate: never }
		  - { text: Answer. }
	E
	exits 0 env PACKAGES="$interop/mcp-sdk" SETUP="$(dshboard mcp --setup claude 2>/dev/null)" \
		node "$DSH_SOURCE/tests/interop/mcp-sdk.mjs"
	is "$(echo "$said" | wc -w)" 14
}

# The board is not where the client starts, and its folder's name needs quoting.
open_board() {
	board="$T/a \"b\": {env:HOME} #é"
	mkdir "$board"
	(cd "$board" && open_term 100 30 dshboard)
	shows 'To Do'
	serve <<-E
		rules:
		  - { turn: 0, calls: [{ name: $1, arguments: { title: By an agent, priority: P1 } }] }
		  - { text: Created. }
	E
}

setup() {
	dshboard -C "$board" mcp --setup "$1" 2>/dev/null
}

card_appears() {
	has "$said" Created.
	shows 'By an agent'
	is "$(dshboard -C "$board" show T-1 --json | jq -r '.createdBy + " " + .priority')" 'model P1'
}

test_deepseek_harness_creates_a_card_on_an_open_board() {
	open_board mcp__dshboard__task_create
	mkdir "$HOME/.dsh"
	{
		printf -- '- { id: %s, disabled: true }\n' session-title-llm tool-web
		setup dsh
	} >"$HOME/.dsh/cordis.patch.yml"
	exits 0 env -u DSH_HOME DEEPSEEK_API_KEY=dummy DEEPSEEK_BASE_URL="$url" \
		timeout 120 dsh --profile headless 'Make a card'
	card_appears
	is "$(requests '[.[0].body.tools[].function.name | select(startswith("mcp__dshboard"))] | length')" 14
}

test_opencode_creates_a_card_on_an_open_board() {
	open_board dshboard_task_create
	setup opencode >opencode.json
	settings=$(jq -n --arg url "$url" '{autoupdate: false, share: "disabled", model: "mock/m",
		small_model: "mock/m", enabled_providers: ["mock"], provider: {mock: {
		npm: "@ai-sdk/openai-compatible", options: {baseURL: $url, apiKey: "dummy"},
		models: {m: {limit: {context: 128000, output: 4096}}}}}}')
	exits 0 env OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_PURE=1 \
		OPENCODE_DISABLE_LSP_DOWNLOAD=1 OPENCODE_DISABLE_DEFAULT_PLUGINS=1 \
		OPENCODE_DISABLE_CLAUDE_CODE=1 npm_config_offline=true npm_config_registry="$url/npm/" \
		OPENCODE_CONFIG_CONTENT="$settings" timeout 120 \
		"$interop/opencode/node_modules/opencode-linux-x64/bin/opencode" run 'Make a card'
	card_appears
}

test_qwen_creates_a_card_on_an_open_board() {
	open_board mcp__dshboard__task_create
	mkdir "$HOME/.qwen"
	setup qwen | jq '. + {general: {enableAutoUpdate: false, preventSystemSleep: false},
		privacy: {usageStatisticsEnabled: false}, security: {auth: {selectedType: "openai"}},
		ui: {enableFollowupSuggestions: false}, memory: {enableManagedAutoMemory: false,
		enableManagedAutoDream: false, enableAutoSkill: false}}' >"$HOME/.qwen/settings.json"
	exits 0 env OPENAI_API_KEY=dummy OPENAI_BASE_URL="$url" OPENAI_MODEL=m \
		QWEN_USAGE_STATISTICS_ENABLED=0 QWEN_TELEMETRY_ENABLED=0 QWEN_CODE_DISABLE_PRECONNECT=1 \
		timeout 120 qwen --yolo 'Make a card'
	card_appears
}

run_tests "$@"
