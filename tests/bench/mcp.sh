#!/bin/sh
# The MCP server, as a client sees it through pipes.
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"

request() {
	printf '{"jsonrpc":"2.0","id":0,"method":"%s","params":%s}\n' "$1" "$2"
}

make_tasks 10000
page=$(request tools/call '{"name":"task_list","arguments":{"offset":5000}}')
is "$(echo "$page" | dshboard mcp |
	jq -c '.result.content[0].text | fromjson | [.total, (.tasks | length)]')" '[10000,50]'

row '10000 tasks' measured target
row 'start to reply, ms' \
	"$(roundtrip 101 0 "$(request initialize '{"protocolVersion":"2025-11-25"}')" dshboard mcp)" 5
row 'first task_list, ms' "$(roundtrip 21 0 "$page" dshboard mcp)" -
row 'repeated task_list, ms' "$(roundtrip 1 201 "$page" dshboard mcp)" 5
row 'all tools, bytes' "$(request tools/list '{}' | dshboard mcp | wc -c)" 8000
row 'board tools, bytes' "$(request tools/list '{}' | dshboard mcp --tools board | wc -c)" -
