#!/bin/sh
# An agent without the whole network cannot have its provider reach it instead.
# shellcheck source=tests/agents/lib.sh
. "$DSH_SOURCE/tests/agents/lib.sh"

# searching_agent [MORE]: an agent that asks twice, with a tool of its own and one of the provider.
searching_agent() {
	answers 'rules: [{ text: Hello }]'
	relayed_agent "${1:-}" <<-'EOF'
		on_prompt() {
			question='{"messages":[],"plugins":[{"id":"web"}],"tools":[{"type":"function"},{"type":"web_search"}]}'
			report "$(status /chat/completions)$(status /chat/completions)"
		}
	EOF
}

provider_got() {
	is "$(requests '.[-1].body | [.plugins[]?.id, .tools[].type] | join(" ")')" "$1"
}

test_a_list_of_hosts_opens_nothing_and_the_log_says_so_once() {
	searching_agent
	reader 'network: [example.test]'
	exits 0 dshboard run
	provider_got function
	is "$(dshboard log T-1 | grep -c "not sent the tool web_search.*'network: true'")" 1
}

test_a_task_with_the_whole_network_keeps_the_providers_tools() {
	searching_agent
	reader 'network: true'
	exits 0 dshboard run
	provider_got 'web function web_search'
}

test_the_user_can_allow_one_member() {
	searching_agent
	sed -i 's/keyIn: MY_KEY/&, members: plugins/' "$XDG_CONFIG_HOME/dshboard/config.yaml"
	reader
	exits 0 dshboard run
	provider_got 'web function'
}

test_a_packed_body_is_checked_or_refused() {
	answers 'rules: [{ text: Hello }]'
	# This is a request with the tools "function" and "web_search", as zstd packs it.
	relayed_agent <<-'EOF'
		packed() {
			printf %s KLUv/SBsrQIAQgUSGIAnboRRaEIoJVjQ/19C5SMhchsouiFzRl36hxGk8kAo4bqfUr3hXS2AGTUojtdVYG8Ez2iX \
				/QrBsxrJrOn3owGT63ikZ9NbAwBPFQnqFvZWoA== | base64 -d |
				curl -s -H "Authorization: Bearer $MY_KEY" -H "Content-Encoding: $1" --data-binary @- \
					-o /dev/null -w '%{http_code} ' "$MY_URL/chat/completions"
		}
		on_prompt() {
			report "$(packed zstd)$(packed gzip)$(packed identity)$(status /chat/completions -H 'Content-Encoding: zstd')"
		}
	EOF
	reader
	exits 0 dshboard run
	is "$(of t .report.summary | xargs) $(requests length)" '200 415 400 415 1'
	provider_got function
	lacks "$(requests '.[0].head')" zstd
}

test_no_key_of_the_agents_own_goes_along_and_no_other_charset() {
	answers 'rules: [{ text: Hello }]'
	relayed_agent <<-'EOF'
		on_prompt() {
			report "$(status '/chat/completions?key=foreign')$(status /alpha/search)$(status /models/a-search:generateContent)$(
				status /chat/completions -H 'X-Api-Key: foreign' -H 'Cookie: foreign' -H 'Content-Type: application/json; charset=foreign')"
		}
	EOF
	reader
	exits 0 dshboard run
	is "$(of t .report.summary | xargs)" '400 400 400 200'
	lacks "$(requests '.[].head')" foreign
}

run_tests "$@"
