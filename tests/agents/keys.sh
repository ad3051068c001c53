#!/bin/sh
# Keys stay outside an agent's sandbox, and the relay refuses or bounds what it should not pass on.
# shellcheck source=tests/agents/lib.sh
. "$DSH_SOURCE/tests/agents/lib.sh"

# chats FILTER: jq over the requests that reached the model, without those that ask for its size.
chats() {
	requests "map(select(.body)) | $1"
}

test_the_server_gets_the_key_and_the_agent_a_token() {
	answers 'rules: [{ text: Hello }]'
	relayed_agent "env: [MY_KEY, 'COPY=is $key'], writable: ~/.it" <<-'EOF'
		on_prompt() {
			post /chat/completions >&2
			report "$(grep -rlsa 'real-ke[y]' /proc/[0-9]*/environ ~ | wc -l) $(head -c 7 ~/.it/backup)"
		}
	EOF
	mkdir ~/.it
	# The key lies across the end of a block.
	printf 'setting%65520s%s' '' "$key" >~/.it/backup
	reader
	exits 0 dshboard run
	logged T-1 Hello
	is "$(chats '.[0].authorization')" "Bearer $key"
	is "$(of t .report.summary)" '0 setting'
}

test_keys_and_urls_in_a_presets_files_are_replaced() {
	answers 'rules: [{ text: Hello }]'
	project
	acp_program codex-acp <<-'EOF'
		on_prompt() {
			cat ~/.codex/config.toml ~/.codex/auth.json >&2
			base=$(sed -n 's/^base_url = "\(.*\)"/\1/p' ~/.codex/config.toml)
			curl -s -H "Authorization: Bearer $GATEWAY_KEY" -d '{"messages":[]}' "$base/chat/completions" >&2
			report "$(grep -c 'dshboard-token' ~/.codex/config.toml ~/.codex/auth.json -h | xargs)"
		}
	EOF
	PATH=$T/tools:$PATH
	echo 'worker: codex' | configure
	export GATEWAY_KEY=$key
	mkdir ~/.codex
	printf '# Mine\nopenai_base_url = "%s/other"\n[model_providers.gate]\nbase_url = "%s"\nenv_key = "GATEWAY_KEY"\n' \
		"$url" "$url" >~/.codex/config.toml
	echo '{ "OPENAI_API_KEY": "short" }' >~/.codex/auth.json
	before=$(cksum ~/.codex/*)
	reader
	exits 0 dshboard run
	is "$(of t .report.summary) $(chats '.[0].authorization')" "2 1 Bearer $key"
	logged T-1 '# Mine'
	lacks "$(dshboard log T-1)" short
	is "$(cksum ~/.codex/*)" "$before"
}

test_a_token_dies_with_its_attempt() {
	answers 'rules: [{ text: Hello }]'
	relayed_agent <<-'EOF'
		on_prompt() {
			if [ ! -e src/first ]; then
				echo "$MY_KEY ${MY_URL##*/}" >src/first
				report First
				return
			fi
			read -r old_key old_path <src/first
			report "$(MY_KEY=$old_key status /chat/completions)$(MY_URL=${MY_URL%/*}/$old_path status /chat/completions)$(status /chat/completions)"
		}
	EOF
	writer
	exits 4 dshboard run
	dshboard reject T-1 Again
	exits 4 dshboard run
	has "$(of t .report.summary)" '401 401 200'
	is "$(chats length)" 1
}

test_other_paths_and_bad_requests_are_refused() {
	answers 'rules: [{ text: Hello }]'
	relayed_agent <<-'EOF'
		on_prompt() {
			port=${MY_URL%/*}
			bash -c 'exec 3<>"/dev/tcp/127.0.0.1/$0"; printf "\1\2 what\r\n\r\n" >&3; cat <&3' "${port##*:}" >/dev/null 2>&1
			yes | curl -s -T - -X POST "$MY_URL/chat/completions"
			report "$(status /files)$(status /chat/completions/../../files --path-as-is)$(status /chat/completions -X DELETE)$(
				status /chat/completions -H 'Content-Length: 99999999999')$(status /chat/completions -H 'Sec-WebSocket-Key: a')$(
				status /chat/completions -H "X-Echo: $MY_KEY")"
		}
	EOF
	reader
	exits 0 dshboard run
	is "$(of t .report.summary | xargs) $(chats length)" '404 404 404 413 426 200 1'
	has "$(chats '.[0].head')" 'x-echo: dshboard-token-'
	logged T-1 'POST /files is not relayed'
}

test_a_redirect_is_not_followed_and_an_error_loses_the_key() {
	answers 'rules: [{ text: Elsewhere }]' other
	other=$url
	serve <<-EOF
		rules:
		- { times: 1, status: 307, header: 'Location: $other/chat/completions' }
		- { status: 401, header: 'X-Key: $key', body: { error: { message: '$key is wrong' } } }
	EOF
	relayed_agent <<-'EOF'
		on_prompt() {
			report "$(status /chat/completions -L)$(post /chat/completions -i | grep -c "$MY_KEY")"
		}
	EOF
	reader
	exits 0 dshboard run
	is "$(of t .report.summary) $(wc -l <"$T/other/requests")" '502 2 0'
	logged T-1 'redirect, which is not followed'
}

# The second reply has the key across each two of its pieces, and ends with the start of one.
test_a_reply_that_is_no_error_loses_the_key_too() {
	serve <<-EOF
		rules:
		- { times: 1, text: 'You sent $key' }
		- { raw: '${key#real-key} real-key', repeat: 3, pace: 20000 }
	EOF
	relayed_agent <<-'EOF'
		on_prompt() {
			first=$(post /chat/completions | grep -c "You sent $MY_KEY")
			report "$first $(post /chat/completions | sed "s/$MY_KEY/TOKEN/g")"
		}
	EOF
	reader
	exits 0 dshboard run
	is "$(of t .report.summary)" "1 ${key#real-key} TOKEN TOKEN real-key"
}

test_a_server_that_hangs_or_only_keeps_alive_is_given_up() {
	serve <<-'EOF'
		rules:
		- { times: 1, wait: never }
		- { raw: ": ping\n\n", repeat: 1000000, pace: 1000 }
	EOF
	relayed_agent <<-'EOF'
		on_prompt() {
			first=$(status /chat/completions)
			post /chat/completions -f >/dev/null || report "$first"
		}
	EOF
	echo 'stallTimeoutMs: 300' | configure
	reader
	exits 0 dshboard run
	is "$(of t .report.summary | xargs)" 502
	logged T-1 'silent for 0.3 s'
}

test_stop_ends_a_request_that_hangs() {
	answers 'rules: [{ wait: never }]'
	relayed_agent <<-'EOF'
		on_prompt() { post /chat/completions; }
	EOF
	reader
	background dshboard run --quiet
	eventually grep -q '"body"' "$T/model/requests"
	dshboard stop T-1
	eventually in_state t stopped
}

test_hundreds_of_connections_are_bounded() {
	answers 'rules: [{ text: Hello }]'
	relayed_agent <<-'EOF'
		on_prompt() {
			port=${MY_URL%/*}
			bash -c 'for _ in {1..300}; do exec {fd}<>"/dev/tcp/127.0.0.1/$0"; done; read -r <&$fd' "${port##*:}"
			until [ "$(status /chat/completions)" = '200 ' ]; do :; done
			report Served
		}
	EOF
	reader
	exits 0 dshboard run
	is "$(of t .report.summary)" Served
}

test_the_relay_also_serves_without_the_sandbox() {
	answers 'rules: [{ text: Hello }]'
	relayed_agent <<-'EOF'
		on_prompt() { report "$(status /chat/completions)$(env | grep -c real-key)"; }
	EOF
	echo 'sandbox: off' | configure
	reader
	exits 0 dshboard run
	is "$(of t .report.summary)" '200 0'
}

test_a_base_url_without_a_scheme_is_named_as_the_cause() {
	url=127.0.0.1:1/v1
	relayed_agent </dev/null
	reader
	exits 0 dshboard run
	logged T-1 'its provider cannot be used, since its base URL does not start with http://'
}

test_relay_false_gives_the_real_key() {
	answers 'rules: [{ text: Hello }]'
	relayed_agent 'relay: false, env: MY_KEY' <<-'EOF'
		on_prompt() { report "${#MY_KEY} ${MY_URL:-none}"; }
	EOF
	reader
	exits 0 dshboard run
	is "$(of t .report.summary)" "${#key} none"
}

test_an_agent_that_wants_a_login_is_told_to_use_its_key() {
	answers 'rules: [{ text: Hello }]'
	relayed_agent 'authenticate: [absent, api-key]' <<-'EOF'
		on_initialize() { result '{"protocolVersion":1,"authMethods":[{"id":"browser"},{"id":"api-key"}]}'; }
		on_authenticate() { known=yes && result '{}'; }
		on_new() { if [ -n "$known" ]; then result '{"sessionId":"S"}'; else error -32000 'Log in'; fi; }
	EOF
	reader
	exits 0 dshboard run
	is "$(sent authenticate)" '{"methodId":"api-key"}'
}

run_tests "$@"
