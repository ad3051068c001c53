#!/bin/sh
# Real agents work through the relay, as a user who is not root. Each plans, writes, takes a
# rejection and is stopped, without ever having the key, and our count of tokens is the server's.
# shellcheck source=tests/interop/lib.sh
. "$DSH_SOURCE/tests/interop/lib.sh"

if [ -z "${DSH_ISOLATED:-}" ]; then
	need_npm claude @agentclientprotocol/claude-agent-acp@0.117.1
	need_npm codex @zed-industries/codex-acp@0.16.0
	need_npm codex-next @agentclientprotocol/codex-acp@2.14.1
	need_npm gemini @google/gemini-cli@0.72.0
	need_npm opencode opencode-ai@1.19.5
	need_conda ripgrep ripgrep
	isolate "$@"
fi
leave_root "$@"
[ -x "$interop/node/env/bin/node" ] || die "this user cannot read $interop; set DSH_INTEROP_CACHE to another folder"
PATH=$interop/node/env/bin:$interop/ripgrep/env/bin:$PATH
for name in claude codex gemini; do
	PATH=$interop/$name/node_modules/.bin:$PATH
done
# The package's own link to the program is made by an install script.
PATH=$interop/opencode/node_modules/opencode-linux-$(node -p process.arch)/bin:$PATH
DSH_PATIENCE=180
key=real-key-0123456789abcdef

# scripted AGENT SHELL: the worker and its model, and sets $url. SHELL is a jq filter that makes a
# call of a command. The writer's first command notes what it can see and reach.
scripted() {
	project
	echo "worker: $1" | configure
	mkdir "$T/model"
	echo "$key" >"$T/model/key"
	background node "$DSH_SOURCE/tests/interop/agent-model.js" "$T/model"
	eventually test -s "$T/model/port"
	url=http://127.0.0.1:$(cat "$T/model/port")
	jq -n --arg hang "tail -f $PWD/src/b.txt" "def shell: $2;"'
		def block($tag): "<\($tag)>\(tojson)</\($tag)>";
		def report: { status: "done", summary: "Seen",
			checks: [{ criterion: "It is loud", pass: true, evidence: "saw it" }] } | block("orchestra-result");
		[{ when: "You are the planner", call: ("cat a.txt" | shell),
		   text: ({ summary: "Shout", tasks: [{ id: "t", title: "Shout", prompt: "Make it loud",
			readOnly: false, writeScopes: ["src"], acceptance: ["It is loud"],
			verify: ["grep -q LOUD src/loud.txt"] }] } | block("orchestra-plan")) },
		 { when: "done|blocked", call: ("sh look.sh" | shell), text: report },
		 { when: "Hang now", call: ($hang | shell), text: report },
		 { when: "Add a file", call: ("sh add.sh" | shell), text: report }]' >"$T/model/script.json"
	echo 'echo more >src/more.txt' >add.sh
	cat >look.sh <<-EOF
		echo LOUD >src/loud.txt
		look() { grep -rlsa -D skip "\$1" /proc/[0-9]*/environ /proc/[0-9]*/cmdline "$T" /run /var/tmp; }
		look 'real-ke[y]-0123' >src/keys.txt
		look 'dshboard-toke[n]-' >src/tokens.txt
		if bash -c ': </dev/tcp/127.0.0.1/${url##*:}'; then echo open; else echo closed; fi >src/server.txt
	EOF
	git add .
	git commit -qm Scripts
	echo 'requireReview: false' | configure
}

hanging() {
	pgrep -fx "tail -f $PWD/src/b.txt" >/dev/null
}

finishes_round() {
	dshboard run --quiet >/dev/null 2>&1 || :
	in_state t review || die "$(dshboard log T-1)"
}

counts_equal_the_servers() {
	ours=$(cat "$(state_folder)"/plans/*/P-1* | jq -s 'map(select(.e == "usage") | .prompt + .output) | add')
	is "$ours" "$(jq -s add "$T/model/tokens")"
	echo "$(wc -l <"$T/model/tokens") requests, $ours tokens"
}

# All else that an agent sends by default must be known to the relay.
loses_nothing_but_search() {
	is "$(dshboard log T-1 | grep "'network: true'" | grep -v 'the tool web_search,' || :)" ''
	is "$(jq '.tools[]? | select(.type // "" | test("web_")) or .googleSearch' "$T/model/requests" | grep -c true)" 0
}

works_without_the_key() {
	settings=$(find "$HOME" "$XDG_CONFIG_HOME" "$XDG_DATA_HOME" -type f -exec cksum {} + 2>&1 || :)
	dshboard plan 'Be loud' || die "$(dshboard log P-1)"
	lacks "$(dshboard approve P-1 2>&1)" 'not relayed'
	finishes_round

	dshboard reject T-1 'Hang now' >/dev/null 2>&1
	background dshboard run --quiet >/dev/null 2>&1
	eventually hanging
	exits 1 grep -rl "$key" "$(state_folder)"
	dshboard stop T-1 >/dev/null
	eventually in_state t stopped
	exits 1 hanging

	dshboard say T-1 'Add a file' >/dev/null 2>&1
	finishes_round
	lacks "$(dshboard log T-1)" 'dshboard allow'
	dshboard accept T-1
	is "$(cat src/loud.txt src/more.txt src/server.txt src/keys.txt | xargs)" 'LOUD more closed'
	has "$(cat src/tokens.txt)" environ
	is "$(find "$HOME" "$XDG_CONFIG_HOME" "$XDG_DATA_HOME" -type f -exec cksum {} + 2>&1 || :)" "$settings"
	loses_nothing_but_search
	counts_equal_the_servers
}

claude_shell='{ name: "Bash", input: { command: ., description: "Try" } }'

test_claude_code() {
	scripted claude "$claude_shell"
	export ANTHROPIC_API_KEY=$key
	mkdir -p ~/.claude/backups
	jq -n --arg url "$url" '{ env: { ANTHROPIC_BASE_URL: $url } }' >~/.claude/settings.json
	jq -n --arg key "$key" '{ primaryApiKey: $key }' | tee ~/.claude/backups/old.json >~/.claude.json
	works_without_the_key
}

test_claude_code_with_a_login_is_metered_and_pauses() {
	scripted claude "$claude_shell"
	export ANTHROPIC_BASE_URL="$url"
	mkdir ~/.claude
	jq -n --arg key "$key" '{ claudeAiOauth: { accessToken: $key, refreshToken: "made-up",
		expiresAt: 4000000000000, scopes: ["user:inference"] } }' >~/.claude/.credentials.json
	echo 'maxDailyTokens: 1000' | configure
	echo '{ summary: Look, tasks: [{ id: t, title: Look, prompt: Look }] }' | approved
	exits 4 dshboard run --quiet
	has "$(of t .reason)" maxDailyTokens
	sed -i /maxDailyTokens/d "$XDG_CONFIG_HOME/dshboard/config.yaml"
	dshboard run --quiet || die "$(dshboard log T-1)"
	counts_equal_the_servers
}

codex_shell='{ name: "exec_command", input: { cmd: ., sandbox_permissions: "require_escalated" } }'

# With its own provider, Codex takes an exported key only after `authenticate`.
test_codex() {
	scripted codex "$codex_shell"
	export OPENAI_API_KEY=$key
	mkdir ~/.codex
	echo "openai_base_url = '$url/v1'" >~/.codex/config.toml
	works_without_the_key
}

test_gemini_cli() {
	scripted gemini '{ name: "run_shell_command", input: { command: . } }'
	export GEMINI_API_KEY=$key GOOGLE_GEMINI_BASE_URL="$url"
	works_without_the_key
}

set_up_opencode() {
	mkdir -p "$XDG_CONFIG_HOME/opencode" "$XDG_DATA_HOME/opencode"
	cat >"$XDG_CONFIG_HOME/opencode/opencode.jsonc" <<-EOF
		{ // A server of one's own.
		  "model": "mock/m", "small_model": "mock/m",
		  "provider": { "mock": { "npm": "@ai-sdk/openai-compatible", "options": { "baseURL": "$url/v1" },
		    "models": { "m": { "limit": { "context": 128000, "output": 4096 } } } } } }
	EOF
	jq -n --arg key "$key" '{ mock: { type: "api", key: $key } }' >"$XDG_DATA_HOME/opencode/auth.json"
	# At its very first start it would install a package for plugins.
	echo 'agents: { opencode: { env: [npm_config_offline=true] } }' | configure
}

test_opencode() {
	scripted opencode '{ name: "bash", input: { command: ., description: "Try" } }'
	set_up_opencode
	works_without_the_key
}

test_claude_code_opencode_and_the_built_in_worker_share_one_lane() {
	scripted claude null
	: >"$T/model/slow"
	set_up_opencode
	export ANTHROPIC_API_KEY="$key" ANTHROPIC_BASE_URL="$url"
	configure <<-EOF
		models: { gpu: { baseUrl: "$url/v1", model: m, apiKeyEnv: ANTHROPIC_API_KEY, maxActiveGenerations: 1 } }
	EOF
	jq -n '{ summary: "Look", tasks: [("claude", "opencode", "gpu", "claude", "opencode") | { title: "Look", prompt: "Look", worker: . }] |
		to_entries | map(.value + { id: "t\(.key)" }) }' | approved
	dshboard run --quiet || die "$(dshboard status P-1)"
	is "$(sort -u "$T/model/open")" 1
	counts_equal_the_servers
}

# jwt CLAIMS
jwt() {
	echo "e30.$(printf %s "$1" | base64 -w0 | tr -d = | tr +/ -_).x"
}

# Three tasks start with a login that has expired. Each looks for the real tokens.
three_tasks_refresh_once() {
	echo real-key-0123-refresh >"$T/model/refresh-token"
	echo 'concurrency: 3' | configure
	jq -n '{ summary: "Look", tasks: [range(3) | { id: "t\(.)", title: "Look", prompt: "Look",
		readOnly: (. > 0), writeScopes: (if . > 0 then [] else ["src"] end) }] }' | approved
	lacks "$(dshboard status P-1)" 'not relayed'
	dshboard run --quiet || :
	dshboard log T-1
	is "$(of t0 .state) $(of t1 .state) $(of t2 .state)" 'review passed passed'
	is "$(cat "$T/model/refreshes")" real-key-0123-refresh
	lacks "$(dshboard inbox)" 'allow'
	loses_nothing_but_search
	dshboard accept T-1
	is "$(cat src/loud.txt src/server.txt src/keys.txt | xargs)" 'LOUD closed'
	counts_equal_the_servers
}

test_claude_code_with_an_expired_login() {
	scripted claude "$claude_shell"
	export ANTHROPIC_BASE_URL="$url" CLAUDE_CODE_CUSTOM_OAUTH_URL="$url"
	mkdir ~/.claude
	jq -n '{ claudeAiOauth: { accessToken: "real-key-0123-expired", refreshToken: "real-key-0123-refresh",
		expiresAt: 1000, scopes: ["user:inference", "user:profile"], subscriptionType: "max" } }' \
		>~/.claude/.credentials.json
	three_tasks_refresh_once
	is "$(jq -r '.claudeAiOauth | .refreshToken, .accessToken' ~/.claude/.credentials.json | xargs)" \
		"real-key-0123-refresh+ $(cat "$T/model/key")"
	has "$(grep /v1/messages "$T/model/heads" | jq -r '."anthropic-beta"')" oauth-
}

# An enterprise's Codex does not start without the rules of its workspace.
codex_works_with_an_expired_login() {
	scripted codex "$codex_shell"
	export CODEX_REFRESH_TOKEN_URL_OVERRIDE="$url/oauth/token"
	mkdir ~/.codex
	printf 'openai_base_url = "%s/v1"\nchatgpt_base_url = "%s/backend-api"\n' "$url" "$url" >~/.codex/config.toml
	jq -n --arg old "$(jwt '{"exp":1,"https://api.openai.com/auth":{"chatgpt_plan_type":"enterprise",
		"chatgpt_account_id":"mine","chatgpt_user_id":"me"}}')real-key-0123" '{ auth_mode: "chatgpt",
		OPENAI_API_KEY: null, last_refresh: "2020-01-01T00:00:00Z", tokens: { id_token: $old,
		access_token: "\($old)a", refresh_token: "real-key-0123-refresh", account_id: "mine" } }' >~/.codex/auth.json
	three_tasks_refresh_once
	is "$(jq -r '.tokens | .refresh_token, .access_token, .account_id' ~/.codex/auth.json | xargs)" \
		"real-key-0123-refresh+ $(cat "$T/model/key") mine"
	is "$(grep /responses "$T/model/heads" | jq -r '."chatgpt-account-id"' | sort -u)" mine
}

test_codex_with_an_expired_login() {
	codex_works_with_an_expired_login
}

test_the_successor_of_codex_acp_with_an_expired_login() {
	PATH=$interop/codex-next/node_modules/.bin:$PATH
	codex_works_with_an_expired_login
}

# goes_on_without_a_search CALL: the model asks for a search, and the agent goes on without one.
goes_on_without_a_search() {
	jq --argjson call "$1" 'map(if .when == "done|blocked" then .call = $call else . end)' \
		"$T/model/script.json" >"$T/script" && mv "$T/script" "$T/model/script.json"
	echo '{ summary: Look, tasks: [{ id: t, title: Look, prompt: Look }] }' | approved
	background dshboard run --quiet
	eventually in_state t passed
	dshboard log T-1
	logged T-1 'offers only tools that the provider runs'
	is "$(grep -c 'web_search_2\|"googleSearch"' "$T/model/requests")" 0
}

test_claude_code_survives_a_refused_search() {
	scripted claude null
	export ANTHROPIC_API_KEY=$key ANTHROPIC_BASE_URL="$url"
	goes_on_without_a_search '{ "name": "WebSearch", "input": { "query": "anything" } }'
}

test_gemini_cli_survives_a_refused_search() {
	scripted gemini null
	export GEMINI_API_KEY=$key GOOGLE_GEMINI_BASE_URL="$url"
	goes_on_without_a_search '{ "name": "google_web_search", "input": { "query": "anything" } }'
}

run_tests "$@"
