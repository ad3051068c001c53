#!/bin/sh
# The server's side of the protocol, and the set-up of its clients.
# shellcheck disable=SC2119
# shellcheck source=tests/mcp/lib.sh
. "$DSH_SOURCE/tests/mcp/lib.sh"

# meta VERSION
meta() {
	printf '"_meta":{"io.modelcontextprotocol/protocolVersion":"%s",%s}' "$1" \
		'"io.modelcontextprotocol/clientCapabilities":{}'
}

test_the_handshake_revisions() {
	dshboard rules add --level 1 Write in Dutch >/dev/null
	dshboard rules add --level 2 Keep it short >/dev/null
	connect
	ask ping
	is "$line" '{"jsonrpc":"2.0","id":0,"result":{}}'
	for version in 2024-11-05 2025-03-26 2025-06-18 2025-11-25; do
		ask initialize "{\"protocolVersion\":\"$version\",\"capabilities\":{}}"
		is "$(got .result.protocolVersion)" $version
	done
	ask initialize '{"protocolVersion":"2026-07-28"}'
	is "$(got '.result | [.protocolVersion, .capabilities, .serverInfo.name, .resultType]')" \
		'["2025-11-25",{"tools":{}},"dshboard",null]'
	has "$line" 'Invent nothing'
	has "$line" 'Write in Dutch'
	lacks "$line" 'Keep it short'
	send '{"jsonrpc":"2.0","method":"notifications/initialized"}'
	ask prompts/list
	is "$(got .error.code)" -32601
	disconnect
}

test_the_revision_without_a_handshake() {
	connect
	ask tools/call "{\"name\":\"task_list\",$(meta 2026-07-28)}"
	is "$(got '.result | [.resultType, ._meta[].name]')" '["complete","dshboard"]'
	ask server/discover "{$(meta 2026-07-28)}"
	is "$(got '.result | [.supportedVersions[0], .cacheScope, .ttlMs >= 0, .capabilities]')" \
		'["2026-07-28","private",true,{"tools":{}}]'
	has "$line" 'Invent nothing'
	ask tools/list "{$(meta 2026-07-28)}"
	is "$(got '.result | [.resultType, .cacheScope, (.tools | length)]')" '["complete","private",14]'
	ask tools/list "{$(meta 2099-01-01)}"
	is "$(got '.error | [.code, .data.requested, .data.supported[0]]')" \
		'[-32022,"2099-01-01","2026-07-28"]'
	ask tools/list '{"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28"}}'
	is "$(got .error.code)" -32602
	ask server/discover
	is "$(got .error.code)" -32602
	ask ping "{$(meta 2026-07-28)}"
	is "$(got .error.code)" -32601
	disconnect
}

test_the_definitions_are_small_and_portable() {
	connect
	ask tools/list
	is "$(got '[.result.tools[].name] | join(" ")')" "task_list task_get task_create task_update \
task_delete task_orchestrate orchestra_board orchestra_dispatch orchestra_accept subagent \
subagent_fork send_message interrupt_agent list_agents"
	[ ${#line} -lt 8000 ] || die "they take ${#line} bytes"
	is "$(got 'def schemas: ., ((.properties // {})[], (.items // empty) | schemas);
		[.result.tools[].inputSchema | schemas | select(
			(keys - ["type", "description", "enum", "items", "properties", "required"] != [])
			or (.type | type != "string") or (.type == "array" and (.items | not))
			or (.type == "object" and (.properties | length == 0))
			or ((.required // []) - (.properties // {} | keys) != []))]')" '[]'
	disconnect
	connect --tools board
	ask tools/list
	is "$(got '[.result.tools[].name] | join(" ")')" \
		'task_list task_get task_create task_update task_delete'
	ask tools/call '{"name":"subagent","arguments":{"prompt":"x"}}'
	is "$(got .error.code)" -32602
	disconnect
	exits 2 dshboard mcp --tools some
}

test_ids_come_back_as_they_were_sent() {
	connect
	for id in 0 -3 9007199254740993 '"7"' '"a\"é"' '""'; do
		send "{\"method\":\"ping\",\"id\":$id,\"jsonrpc\":\"2.0\"}"
		receive
		is "$line" "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":{}}"
	done
	disconnect
}

test_malformed_messages_get_errors_and_the_server_goes_on() {
	connect
	while read -r code id message; do
		send "$message"
		receive
		is "$(got '"\(.error.code) \(if has("id") then .id else "-" end)"')" "$code $id"
	done <<-E
		-32700 - hello
		-32700 - {"jsonrpc":"2.0","id":1,"method":"ping"
		-32700 - {"jsonrpc":"2.0","id":1,"method":"ping"} x
		-32700 - $(printf '%01000d' 0 | tr 0 '[')
		-32600 - 17
		-32600 - []
		-32600 - {"jsonrpc":"2.0","id":null,"method":"ping"}
		-32600 - {"jsonrpc":"2.0","id":1.5,"method":"ping"}
		-32600 - {"jsonrpc":"2.0","id":{},"method":"ping"}
		-32600 1 {"id":1,"method":"ping"}
		-32600 1 {"jsonrpc":"2.0","id":1,"method":3}
		-32602 1 {"jsonrpc":"2.0","id":1,"method":"tools/call","params":[]}
		-32602 1 {"jsonrpc":"2.0","id":1,"method":"tools/call"}
		-32602 1 {"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"approve"}}
	E
	send ''
	send '{"jsonrpc":"2.0","id":4,"result":{}}'
	send '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":4}}'
	send '{"jsonrpc":"2.0","method":"notifications/cancelled"}'
	send '{"jsonrpc":"2.0","method":"tools/call","params":{"name":"task_create","arguments":{"title":"x"}}}'
	head -c 40000000 /dev/zero >&7
	send ''
	receive
	has "$line" '32 MiB'
	printf '{"jsonrpc":"2.0","id":1,"method":"\377\033[2J"}\r\n' >&7
	receive
	printf '%s' "$line" | iconv -f UTF-8 -t UTF-8 | jq -e .error >/dev/null
	call task_list
	is "$(result .total)" 0
	disconnect
}

test_a_batch_and_a_last_line_without_its_end() {
	ping='{"jsonrpc":"2.0","id":1,"method":"ping"}'
	is "$(printf '[%s,{"jsonrpc":"2.0","method":"x"},3]\n%s' "$ping" "$ping" | dshboard mcp |
		jq -c '[.] | flatten | map(.result // .error.code)')" '[{},-32600]
[{}]'
}

test_a_wait_holds_up_nothing_and_can_be_cancelled() {
	project
	model <<-E
		rules: [{ wait: go, text: Done. }]
	E
	connect
	call subagent '{"prompt":"Think"}'
	begin '"a"' list_agents '{"wait":50}'
	begin 2 list_agents '{"agent_id":"A-1","wait":50}'
	ask ping
	is "$(got .id)" 0
	send '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":"a"}}'
	ask ping
	release go
	receive
	is "$(got .id) $(result .answer)" '2 Done.'
	disconnect
}

test_work_outlives_the_server_which_ends_with_its_input() {
	project
	model <<-E
		rules: [{ wait: go, text: Done. }]
	E
	connect
	begin 1 subagent '{"prompt":"Think","wait":50}'
	eventually requested 1
	is "$(find "/proc/$mcp/fd" -lname '*/engine/*')" ''
	exec 7>&-
	receive
	is "$(result '"\(.id) \(.state)"')" 'A-1 running'
	disconnect
	release go
	is "$(dshboard wait A-1 --json | jq -r .report.summary)" Done.
}

test_only_messages_reach_standard_output() {
	project
	printf '#!/bin/sh\necho chatter\n' | tee .git/hooks/post-checkout >.git/hooks/reference-transaction
	chmod +x .git/hooks/*
	echo 'maxWorkrs: 3' | configure
	many_tasks 2000 2>/dev/null
	tools=$(echo '{"jsonrpc":"2.0","id":0,"method":"tools/list"}' | dshboard mcp)
	echo "$tools" | jq -c '.result.tools[] | {jsonrpc: "2.0", id: .name, method: "tools/call",
		params: {name, arguments: (.inputSchema | [(.required // [])[] as $name |
			{($name): (if .properties[$name].type == "boolean" then true else "2" end)}] | add)}}' |
		dshboard mcp >"$T/out" 2>"$T/log"
	is "$(jq -sc 'map(.result.content[0].text | utf8bytelength <= 16384) | [length, all]' "$T/out")" \
		'[14,true]'
	is "$(wc -l <"$T/out")" 14
	has "$(cat "$T/log")" maxWorkrs
}

test_a_broken_workspace_is_an_error_of_the_tool() {
	mkdir .dsh
	echo '{"tasks": [' >.dsh/tasks.json
	connect
	ask initialize
	is "$(got .result.serverInfo.name)" dshboard
	refused task_create '{"title":"x"}' tasks.json
	is "$(cat .dsh/tasks.json)" '{"tasks": ['
	echo '{"tasks": []}' >.dsh/tasks.json
	call task_create '{"title":"x"}'
	disconnect
}

test_each_setup_is_quoted_for_its_client() {
	folder="$T/a \"b\" \\ 'c': {env:HOME} @ARGS@ #é"
	mkdir "$folder"
	self=$(realpath "$DSH_BUILD/dshboard")
	for client in claude gemini qwen; do
		is "$(dshboard -C "$folder" mcp --setup $client --tools board 2>/dev/null |
			jq -r '.mcpServers.dshboard | [.command, .args[], .env.XDG_STATE_HOME] | join("|")')" \
			"$self|mcp|-C|$folder|--tools|board|$XDG_STATE_HOME"
	done
	exits 0 dshboard -C "$folder" mcp --setup opencode
	lacks "$said" '{env:'
	is "$(dshboard -C "$folder" mcp --setup opencode 2>/dev/null | jq -r '.mcp.dshboard.command[3]')" \
		"$folder"
	quoted="\"$T/a \\\"b\\\" \\\\ 'c': \\u007benv:HOME} @ARGS@ #é\""
	exits 0 dshboard -C "$folder" mcp --setup codex
	has "$said" "args = [\"mcp\", \"-C\", $quoted]"
	has "$said" "\"XDG_STATE_HOME\" = \"$XDG_STATE_HOME\""
	exits 0 dshboard -C "$folder" mcp --setup dsh
	has "$said" "args: [\"mcp\", \"-C\", $quoted]"
	exits 1 dshboard -C "$T/\$HOME" mcp --setup gemini
	exits 2 dshboard mcp --setup emacs
	has "$said" 'dsh, claude, codex'
}

run_tests "$@"
