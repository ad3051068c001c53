#!/bin/sh
# Real agents, by their presets, do a write task over ACP in our sandbox, against a scripted model.
# shellcheck source=tests/interop/lib.sh
. "$DSH_SOURCE/tests/interop/lib.sh"

need_dsh
need_npm qwen @qwen-code/qwen-code@0.24.4
need_npm opencode opencode-ai@1.19.5
need_conda ripgrep ripgrep
# The package's own link to the program is made by an install script.
PATH=$interop/opencode/node_modules/opencode-linux-$(node -p process.arch)/bin:$PATH
isolate "$@"
DSH_PATIENCE=180

# scripted AGENT WRITE PATH SHELL: the worker, and a model that knows its tools by these names.
# It writes a.txt, starts a command that never ends when told to hang, and answers a rejection.
scripted() {
	project
	echo "worker: $1" | configure
	hang="calls: [{ name: $4, arguments: { command: tail -f $PWD/src/b.txt, description: Hang } }]"
	add="calls: [{ name: $2, arguments: { $3: $PWD/src/more.txt, content: more } }]"
	# In a new session a note comes with the brief, and in a resumed one it comes last.
	serve model <<-EOF
		rules:
		- { when: title generator, text: A title }
		- { when: Add a file, turn: 0, $add }
		- { when: Hang now, turn: 0, $hang }
		- { last: Add a file, $add }
		- { last: Hang now, $hang }
		- { turn: 0, calls: [{ name: $2, arguments: { $3: $PWD/src/loud.txt, content: "LOUD\\n" } }] }
		- report: { status: done, summary: Written, checks: [{ criterion: It is loud, pass: true, evidence: saw it }] }
	EOF
}

hanging() {
	pgrep -fx "tail -f $PWD/src/b.txt" >/dev/null
}

finishes_round() {
	dshboard run --quiet >/dev/null 2>&1 || :
	in_state t review || die "$(dshboard log T-1)"
}

# through_to_acceptance RESUMED: a first round, a rejection, a stop in mid-command, and a commit.
through_to_acceptance() {
	approved P-1 <<-'EOF'
		{ summary: Shout, tasks: [{ id: t, title: Shout, prompt: Make it loud, readOnly: false,
		  writeScopes: [src], acceptance: [It is loud], verify: [grep -q LOUD src/loud.txt] }] }
	EOF
	before=$(fingerprint)
	settings=$(find "$HOME" "$XDG_CONFIG_HOME" -type f -exec cksum {} +)
	finishes_round
	has "$(dshboard result T-1)" 'pass  grep -q LOUD'

	dshboard reject T-1 'Hang now' >/dev/null 2>&1
	background dshboard run --quiet >/dev/null 2>&1
	eventually hanging
	dshboard stop T-1 >/dev/null
	eventually in_state t stopped
	exits 1 hanging

	dshboard say T-1 'Add a file' >/dev/null 2>&1
	finishes_round
	is "$(dshboard log T-1 | grep -c 'cannot be resumed')" "$1"
	is "$(fingerprint)" "$before"
	is "$(find "$HOME" "$XDG_CONFIG_HOME" -type f -exec cksum {} +)" "$settings"
	dshboard log T-1
	[ "$(of t .tokens)" -gt 0 ] || die 'its tokens were not counted'
	dshboard result T-1 >/dev/null
	dshboard accept T-1
	is "$(git show HEAD:src/loud.txt HEAD:src/more.txt | xargs) $(plan_status P-1)" 'LOUD more completed'
	is "$(ls "$(state_folder)/agents")" ''
}

# chats TOOL ARGUMENTS: the agent is Chat, and adds a card by that call.
chats() {
	script <<-EOF
		rules:
		- { when: title generator, text: A title }
		- { turn: 0, calls: [{ name: $1, arguments: $2 }] }
		- text: Added.
	EOF
	dshboard chat Hello >/dev/null || :
	dshboard log chat
	has "$(dshboard list)" 'From Chat'
}

test_deepseek_harness() {
	scripted dsh write file_path bash
	export DEEPSEEK_API_KEY=dummy DEEPSEEK_BASE_URL="$url"
	through_to_acceptance 2
}

test_opencode() {
	scripted opencode write filePath bash
	mkdir "$XDG_CONFIG_HOME/opencode"
	jq -n --arg url "$url" '{ autoupdate: false, share: "disabled", enabled_providers: ["mock"],
		model: "mock/m", small_model: "mock/m", permission: { edit: "ask", bash: "ask" },
		provider: { mock: { npm: "@ai-sdk/openai-compatible", options: { baseURL: $url, apiKey: "dummy" },
			models: { m: { limit: { context: 128000, output: 4096 } } } } } }' \
		>"$XDG_CONFIG_HOME/opencode/opencode.json"
	configure <<-EOF
		agents:
		  opencode:
		    env: [OPENCODE_DISABLE_MODELS_FETCH=1, OPENCODE_DISABLE_LSP_DOWNLOAD=1, OPENCODE_PURE=1,
		      OPENCODE_DISABLE_DEFAULT_PLUGINS=1, OPENCODE_DISABLE_CLAUDE_CODE=1,
		      npm_config_offline=true, "npm_config_registry=${url%v1}npm/"]
	EOF
	through_to_acceptance 0
	chats dshboard_task_create '{ title: From Chat }'
}

test_qwen_code() {
	scripted qwen write_file file_path run_shell_command
	export OPENAI_API_KEY=dummy OPENAI_BASE_URL="$url" OPENAI_MODEL=m
	mkdir ~/.qwen
	jq -n '{ general: { enableAutoUpdate: false, preventSystemSleep: false },
		privacy: { usageStatisticsEnabled: false }, security: { auth: { selectedType: "openai" } },
		ui: { enableFollowupSuggestions: false }, tools: { approvalMode: "default" },
		memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false } }' \
		>~/.qwen/settings.json
	echo 'agents: { qwen: { env: [QWEN_CODE_DISABLE_PRECONNECT=1] } }' | configure
	through_to_acceptance 0
	# Its variables also give dshboard a model.
	echo 'roles: { planner: qwen }' | configure
	chats tool_call '{ name: mcp__dshboard__task_create, arguments: { title: From Chat } }'
}

run_tests "$@"
