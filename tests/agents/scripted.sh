# shellcheck shell=sh
# A scripted ACP agent. A test appends its own on_* functions, and then a call of main.
# It repeats each line that it is sent on stderr, after "got ", and so in the task's log.

can='{}'

put() {
	printf '{"jsonrpc":"2.0",%s}\n' "$1"
}

result() {
	put "\"id\":$id,\"result\":$1"
}

# error CODE MESSAGE
error() {
	put "\"id\":$id,\"error\":{\"code\":$1,\"message\":\"$2\"}"
}

# update KIND FIELDS
update() {
	put "\"method\":\"session/update\",\"params\":{\"sessionId\":\"S\",\"update\":{\"sessionUpdate\":\"$1\",$2}}"
}

say() {
	update agent_message_chunk "\"content\":{\"type\":\"text\",\"text\":\"$1\"}"
}

# finish REASON [FIELDS]
finish() {
	result "{\"stopReason\":\"$1\"${2:+,$2}}"
}

# report SUMMARY [FIELDS]: says that it is done, and ends the turn.
report() {
	say "<orchestra-result>{\\\"status\\\":\\\"done\\\",\\\"summary\\\":\\\"$1\\\"}</orchestra-result>"
	finish end_turn "${2:-}"
}

hear() {
	IFS= read -r line || exit 0
	printf 'got %s\n' "$line" >&2
}

# ask FIELDS: asks for permission for that tool call, and sets $granted to yes, no or cancelled.
ask() {
	put "\"id\":\"a-1\",\"method\":\"session/request_permission\",\"params\":{\"sessionId\":\"S\",\
\"toolCall\":{$1},\"options\":[{\"optionId\":\"ever\",\"kind\":\"allow_always\"},\
{\"optionId\":\"yes\",\"kind\":\"allow_once\"},{\"optionId\":\"no\",\"kind\":\"reject_once\"}]}"
	hear
	granted=${line##*:\"}
	granted=${granted%%\"*}
}

# use TOOL ARGUMENTS: calls one of the board's tools, and prints the response.
use() {
	put "\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"$1\",\"arguments\":$2}" |
		/run/dshboard/dshboard mcp
}

on_initialize() {
	result "{\"protocolVersion\":1,\"agentCapabilities\":$can}"
}

on_new() {
	result '{"sessionId":"S"}'
}

on_resume() {
	result '{}'
}

on_load() {
	say 'replayed'
	result null
}

on_prompt() {
	report Done
}

on_cancel() {
	finish cancelled
}

main() {
	while hear; do
		case $line in '{"jsonrpc":"2.0","id":'*)
			id=${line#*\"id\":}
			id=${id%%,*}
			;;
		esac
		method=${line#*\"method\":\"}
		method=${method%%\"*}
		"on_${method#session/}"
	done
}
