# shellcheck shell=sh
# An MCP client. Its functions leave what they get in variables, so do not call them inside $(...).

# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"

# connect [ARGS...]: starts a server, whose standard error goes to $T/mcp.log.
connect() {
	rm -f "$T/mcp.in" "$T/mcp.out"
	mkfifo "$T/mcp.in" "$T/mcp.out"
	dshboard mcp "$@" <"$T/mcp.in" >"$T/mcp.out" 2>>"$T/mcp.log" &
	mcp=$!
	exec 7>"$T/mcp.in" 8<"$T/mcp.out"
}

# disconnect: the server must end well, and have nothing more to say.
disconnect() {
	exec 7>&-
	is "$(cat <&8)" ''
	wait "$mcp" || die "the server ended with status $?: $(cat "$T/mcp.log")"
}

send() {
	printf '%s\n' "$1" >&7
}

# receive: the next line, as $line.
receive() {
	IFS= read -r line <&8 || die "the server has gone: $(cat "$T/mcp.log")"
}

# got FILTER: jq on that line.
got() {
	printf '%s\n' "$line" | jq -cr "$1"
}

# ask METHOD [PARAMS]
ask() {
	send "{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"$1\"${2:+,\"params\":$2}}"
	receive
}

# begin ID TOOL [ARGUMENTS]: calls it without waiting for the response.
begin() {
	send "$(printf '{"jsonrpc":"2.0","id":%s,"method":"tools/call","params":{"name":"%s"%s}}' \
		"$1" "$2" "${3:+,\"arguments\":$3}" | tr '\n' ' ')"
}

# call TOOL [ARGUMENTS]: it must succeed.
call() {
	begin 0 "$@"
	receive
	case $line in *'"isError"'* | *'"error":{'*) die "$1 failed: $line" ;; esac
}

# result FILTER: jq on the last tool's result.
result() {
	got ".result.content[0].text | fromjson | $1"
}

# refused TOOL ARGUMENTS PART: its result is an error that says so.
refused() {
	begin 0 "$1" "$2"
	receive
	has "$line" '"isError":true'
	has "$line" "$3"
}

# many_tasks COUNT
many_tasks() {
	jq -n --argjson count "$1" '[range($count) | {title: "Task \(.) 修复登录", notes: ("x" * 200)}]' |
		dshboard import - >/dev/null
}
