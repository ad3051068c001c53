#!/bin/sh
# The logins of Claude Code and Codex stay outside the sandbox, and only dshboard refreshes them.
# shellcheck source=tests/agents/lib.sh
. "$DSH_SOURCE/tests/agents/lib.sh"

login() {
	echo ~/.claude/.credentials.json
}

# logged_in EXPIRY [SCRIPT]: the preset claude with a scripted program, whose functions are standard
# input. There, `ask` prints the status of a request with the access token of its copy.
logged_in() {
	answers 'get: { /v1/oauth/token: { access_token: real-new-access-token, refresh_token: real-new-refresh-token, expires_in: 3600 } }' tokens
	export CLAUDE_CODE_CUSTOM_OAUTH_URL="${url%/v1}"
	answers "${2:-"rules: [{ text: Hello }]"}"
	export ANTHROPIC_BASE_URL="$url"
	project
	{
		cat <<-'EOF'
			ask() {
				token=$(sed 's/.*"accessToken": *"\([^"]*\)".*/\1/' ~/.claude/.credentials.json)
				curl -s -H "Authorization: Bearer $token" -d '{"messages":[]}' -o ~/.claude/reply -w '%{http_code}' \
					"$ANTHROPIC_BASE_URL/chat/completions"
			}
			on_prompt() { report "$(ask)"; }
		EOF
		cat
	} | acp_program claude-agent-acp
	PATH=$T/tools:$PATH
	echo 'worker: claude' | configure
	mkdir ~/.claude
	echo "{ \"claudeAiOauth\": { \"accessToken\": \"real-old-access-token\", \"refreshToken\": \"real-old-refresh-token\", \"expiresAt\": $1 }, \"more\": 1.0 }" >"$(login)"
}

refreshes() {
	[ ! -e "$T/tokens/probes" ] || jq -r .body.refresh_token "$T/tokens/probes" | xargs
}

sent_tokens() {
	requests '.[].authorization' | sed 's/Bearer //' | uniq | xargs
}

test_the_agent_has_no_token_and_writes_none() {
	logged_in 4000000000000 <<-'EOF'
		on_prompt() {
			seen="$(ask) $(grep -rlsa 'real-ol[d]' /proc/[0-9]*/environ ~ | wc -l)"
			echo '{"claudeAiOauth":{"accessToken":"false","refreshToken":"false","expiresAt":4000000000001}}' >~/.claude/.credentials.json
			report "$seen $(ask)"
		}
	EOF
	cp "$(login)" ~/.claude/backup
	reader
	lacks "$(dshboard status P-1)" claude.ai
	exits 0 dshboard run
	is "$(of t .report.summary) $(sent_tokens) $(refreshes)" '200 0 401 real-old-access-token '
	cmp "$(login)" ~/.claude/backup
}

test_tasks_that_start_together_refresh_once() {
	logged_in 1000 'rules: [{ text: Your token is real-new-access-token }]' <<-'EOF'
		on_prompt() { report "$(ask) $(grep -c 'real-ne[w]' ~/.claude/reply)"; }
	EOF
	mv "$(login)" "$T/dotfile"
	ln -s "$T/dotfile" "$(login)"
	echo 'concurrency: 3' | configure
	jq -n '{ summary: "Plan", tasks: [range(3) | { id: "t\(.)", title: "T", prompt: "Go" }] }' | approved
	exits 0 dshboard run
	is "$(of t2 .report.summary) $(sent_tokens) $(refreshes)" '200 0 real-new-access-token real-old-refresh-token'
	is "$(jq -r '.claudeAiOauth | .refreshToken, .expiresAt > now * 1000' "$T/dotfile" | xargs)" 'real-new-refresh-token true'
	has "$(cat "$T/dotfile")" '"more": 1.0'
	is "$(ls -A ~/.claude)" .credentials.json
}

test_a_refresh_by_the_users_own_agent_is_waited_for() {
	logged_in 1000 </dev/null
	mkdir ~/.claude/.oauth_refresh.lock
	reader
	background dshboard run --quiet
	eventually test -d "$XDG_STATE_HOME/dshboard/.logins"
	sed -i 's/real-old/users/g; s/1000/4000000000000/' "$(login)"
	rmdir ~/.claude/.oauth_refresh.lock
	eventually in_state t passed
	is "$(sent_tokens) $(refreshes)" 'users-access-token '
}

test_a_token_that_is_refused_early_is_refreshed_once() {
	logged_in 4000000000000 'rules: [{ times: 3, status: 401, body: No }, { text: Hello }]' <<-'EOF'
		on_prompt() { report "$(ask) $(ask) $(ask)"; }
	EOF
	touch -d '1 hour ago' "$(login)"
	reader
	exits 0 dshboard run
	is "$(of t .report.summary) $(refreshes)" '401 401 200 real-old-refresh-token'
	is "$(sent_tokens)" 'real-old-access-token real-new-access-token'
}

test_a_failed_refresh_changes_nothing_and_is_explained() {
	logged_in 1000 </dev/null
	echo 'get: {}' >"$T/tokens/script"
	before=$(cat "$(login)")
	reader
	exits 0 dshboard run
	is "$(of t .report.summary) $(sent_tokens)" '502 '
	logged T-1 'your login cannot be refreshed: 127.0.0.1 gave no token (HTTP 404)'
	is "$(cat "$(login)")" "$before"
}

test_codex_gives_its_login_only_to_the_providers_that_take_it() {
	answers 'rules: [{ text: Hello }]'
	project
	acp_program codex-acp <<-'EOF'
		ask() {
			curl -s -H "Authorization: Bearer $(sed 's/.*"access_token": *"\([^"]*\)".*/\1/' ~/.codex/auth.json)" \
				-H 'ChatGPT-Account-Id: other' -d '{"messages":[]}' -o /dev/null \
				"$(sed -n "s/^$1 = \"\(.*\)\"/\1/p" ~/.codex/config.toml)/chat/completions"
		}
		on_prompt() { ask openai_base_url && ask base_url && report "$(grep -c 'rea[l]-' ~/.codex/auth.json)"; }
	EOF
	PATH=$T/tools:$PATH
	echo 'worker: codex' | configure
	export CODEX_REFRESH_TOKEN_URL_OVERRIDE="$url/token"
	mkdir ~/.codex
	printf 'openai_base_url = "%s"\nchatgpt_base_url = "%s"\n[model_providers.other]\nbase_url = "%s"\n' \
		"$url" "$url" "$url" >~/.codex/config.toml
	echo '{ "tokens": { "id_token": "e30.e30.real-signature", "access_token": "real-access", "refresh_token": "real-refresh", "account_id": "mine" } }' >~/.codex/auth.json
	reader
	exits 0 dshboard run
	is "$(of t .report.summary) $(requests '.[0].authorization')" '0 Bearer real-access'
	is "$(requests '.[0].head' | grep account-id | tr -d '\r')" 'chatgpt-account-id: mine'
	has "$(requests '.[1].authorization')" dshboard-token-
}

test_nothing_reaches_the_users_login_of_gemini() {
	answers 'rules: []'
	export GOOGLE_GEMINI_BASE_URL="$url"
	project
	acp_program gemini <<-'EOF'
		on_prompt() { echo '{"refresh_token":"false"}' >~/.gemini/oauth_creds.json && report Done; }
	EOF
	PATH=$T/tools:$PATH
	echo 'worker: gemini' | configure
	mkdir ~/.gemini
	echo '{"refresh_token":"mine"}' >~/.gemini/oauth_creds.json
	reader
	exits 0 dshboard run
	is "$(jq -r .refresh_token ~/.gemini/oauth_creds.json)" mine
}

run_tests "$@"
