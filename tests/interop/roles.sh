#!/bin/sh
# A real agent is the whole set-up: it plans, writes, reviews, advises and chats, with no model entry.
# shellcheck source=tests/interop/lib.sh
. "$DSH_SOURCE/tests/interop/lib.sh"

need_npm claude @agentclientprotocol/claude-agent-acp@0.117.1
need_npm codex @zed-industries/codex-acp@0.16.0
isolate "$@"
DSH_PATIENCE=180

# scripted AGENT SHELL BOARD: the worker and its model, and sets $url. SHELL is a jq filter that makes
# a call of a command, and BOARD one that makes a call from { name, input } of a tool of the board.
scripted() {
	project
	echo "worker: $1" | configure
	mkdir "$T/model"
	jq -n "def shell: $2; def board: $3;"'
		def block($tag): "<\($tag)>\(tojson)</\($tag)>";
		def report($status): { status: $status, summary: "Seen",
			checks: [{ criterion: "It is loud", pass: true, evidence: "saw it" }] } | block("orchestra-result");
		[{ when: "You are the planner", call: ("cat a.txt" | shell),
		   text: ({ summary: "Shout", tasks: [{ id: "t", title: "Shout", prompt: "Make it loud",
			readOnly: false, writeScopes: ["src"], acceptance: ["It is loud"],
			verify: ["grep -q LOUD src/loud.txt"] }] } | block("orchestra-plan")) },
		 { when: "done|blocked", call: ("echo LOUD >src/loud.txt" | shell), text: report("done") },
		 { when: "approved|changes_requested", call: ("touch tried && cat src/loud.txt" | shell),
		   text: report("approved") },
		 { when: "Add a card", call: ({ name: "task_create", input: { title: "From Chat" } } | board),
		   text: "Added." },
		 { when: "Ask around", call: ({ name: "subagent", input: { prompt: "Where is it", wait: 50 } } | board),
		   text: "Asked." },
		 { when: "Where is it", text: "In a.txt" }]' >"$T/model/script.json"
	background node "$DSH_SOURCE/tests/interop/agent-model.js" "$T/model"
	eventually test -s "$T/model/port"
	url=http://127.0.0.1:$(cat "$T/model/port")
}

plans_writes_and_reviews() {
	dshboard plan 'Be loud' || die "$(dshboard log P-1)"
	dshboard approve P-1
	exits 4 dshboard run --quiet
	dshboard review T-1 >/dev/null
	dshboard log T-2
	is "$(dshboard result T-1 --json | jq -r '"\(.reviews[0].report.status) \(.advice.report.status)"')" \
		'approved approved'
	dshboard accept T-1
	is "$(git show HEAD:src/loud.txt) $(git show --format= --name-only)" 'LOUD src/loud.txt'
}

# Each message is a process of its own, which resumes the agent's session.
chats() {
	has "$(dshboard chat 'Add a card' || dshboard log chat)" Added.
	has "$(dshboard chat 'Ask around' || dshboard log chat)" Asked.
	dshboard log chat
	is "$(dshboard list --json | jq -r '.[] | select(.title == "From Chat").createdBy')" model
	is "$(dshboard log chat | grep -c task_create)" 1
	has "$(dshboard log A-1)" 'In a.txt'
	is "$(grep -c 'THE CONVERSATION SO FAR' "$T/model/requests")" 0
}

test_claude_code() {
	scripted claude '{ name: "Bash", input: { command: ., description: "Try" } }' \
		'.name |= "mcp__dshboard__" + .'
	export ANTHROPIC_BASE_URL="$url" ANTHROPIC_API_KEY=made-up-key
	mkdir ~/.claude
	jq -n '{ env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1", DISABLE_TELEMETRY: "1" } }' \
		>~/.claude/settings.json
	plans_writes_and_reviews
	chats
}

test_codex() {
	scripted codex '{ name: "exec_command", input: { cmd: ., sandbox_permissions: "require_escalated" } }' \
		'.namespace = "mcp__dshboard"'
	export OPENAI_API_KEY=made-up-key
	mkdir ~/.codex
	cat >~/.codex/config.toml <<-EOF
		model = "m"
		model_provider = "mock"
		check_for_update_on_startup = false
		web_search = "disabled"
		model_providers.mock = { name = "mock", base_url = "$url/v1", env_key = "OPENAI_API_KEY", wire_api = "responses" }
		analytics.enabled = false
		feedback.enabled = false
		otel.metrics_exporter = "none"
		features = { plugins = false, remote_plugin = false, apps = false }
	EOF
	plans_writes_and_reviews
	chats
}

run_tests "$@"
