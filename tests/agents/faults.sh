#!/bin/sh
# Agents that misbehave.
# The agents' scripts are expanded when they run.
# shellcheck source=tests/agents/lib.sh disable=SC2016
. "${DSH_SOURCE:-$PWD}/tests/agents/lib.sh"

# faulty NAME REASON SCRIPT [MORE]: adds an agent, a task for it, and the reason it must end with.
faulty() {
	echo "$3" | acp_program "$1"
	echo "  $1: { acp: [$T/tools/$1]${4:+, $4} }" | configure
	echo "- { id: $1, title: $1, prompt: Go, worker: $1 }" >>"$T/tasks"
	echo "$1 $2" >>"$T/reasons"
}

test_each_fault_has_its_reason() {
	project
	printf 'maxConcurrentAgents: 6\npreferredWorkers: 6\nagents:\n' | configure
	faulty crash 'exit status 3 before it had finished: out of luck' \
		'on_prompt() { printf "%500s\033[31mout of luck\n" "" >&2; exit 3; }'
	faulty quit 'exit status 0 before it had finished' 'on_prompt() { say Bye; exit 0; }'
	faulty mute 'within 0.2 s (startTimeoutMs)' 'on_initialize() { :; }' 'startTimeoutMs: 200'
	faulty chatty '(startTimeoutMs)' 'on_initialize() { while echo Loading; do sleep 0.01; done; }' \
		'startTimeoutMs: 200'
	faulty silent 'silent for 0.2 s (silenceTimeoutMs)' 'on_prompt() { :; }' 'silenceTimeoutMs: 200'
	faulty flood 'over 64 MiB on stderr' 'on_prompt() { cat /dev/zero >&2; }'
	faulty huge 'a message of over 32 MiB' 'on_prompt() { head -c 34000000 /dev/zero; }'
	faulty garbled 'sent a malformed message' 'on_prompt() { echo "{\"id\":3,"; }'
	faulty login 'wants a login (Sign in)' 'on_new() { error -32000 "Sign in"; }'
	faulty model 'failed: bad key' 'on_prompt() { error -32603 "Internal error: bad key"; }'
	faulty future 'version 1 of ACP' 'on_initialize() { result "{\"protocolVersion\":2}"; }'
	faulty nameless 'without an id' 'on_new() { result "[]"; }'
	faulty refusing 'refused the task' 'on_prompt() { finish refusal; }'
	faulty odd '' 'echo Welcome
		on_prompt() {
			for fields in "\"content\":7" "\"content\":[1,{\"path\":2}],\"locations\":{},\"entries\":[null]"; do
				for kind in agent_message_chunk tool_call tool_call_update plan usage_update; do
					update $kind "$fields"
				done
			done
			put "\"id\":77,\"result\":{}"
			put "\"method\":\"session/update\",\"params\":[]"
			report Fine "\"usage\":{\"inputTokens\":-5,\"outputTokens\":\"x\"}"
		}'
	printf 'summary: Faults\ntasks:\n%s\n' "$(cat "$T/tasks")" | approved P-1
	exits 1 dshboard run --quiet
	dshboard status P-1 --json | jq -r '.tasks[] | "\(.key) \(.state) \(.tokens) \(.reason)"' >"$T/got"
	while read -r name reason; do
		[ "$name" != odd ] || continue
		has "$(grep "^$name failed 0 $name " "$T/got" || cat "$T/got" >&2)" "$reason"
	done <"$T/reasons"
	has "$(cat "$T/got")" 'odd passed 0 '
	is "$(find "$(state_folder)/streams" -size +5M)" ''
}

test_an_error_without_an_id_ends_the_turn() {
	agent 'silenceTimeoutMs: 10000' <<-'EOF'
		on_prompt() {
			echo '{"error":{"message":"only a log line"}}'
			put '"id":null,"result":{}'
			id=null
			error -32700 'Cannot parse that'
		}
	EOF
	reader
	exits 1 dshboard run --quiet
	has "$(of t .reason)" 'it failed: Cannot parse that'
}

test_stop_really_stops() {
	agent <<-EOF
		trap '' TERM
		on_prompt() { echo half >a.txt; setsid sleep $(marker) & sleep $(marker); }
	EOF
	writer ''
	background dshboard run --quiet
	eventually sleeping
	dshboard stop T-1
	eventually in_state t stopped
	nothing_sleeps
	has "$(dshboard diff T-1)" +half
}

test_nothing_outlives_a_turn() {
	agent <<-EOF
		on_prompt() {
			setsid sleep $(marker) &
			until pgrep -x sleep >&2; do :; done
			report Done
		}
	EOF
	reader
	exits 0 dshboard run
	eventually nothing_sleeps
}

test_a_login_is_taken_up() {
	agent 'writable: [~/.it]' <<-'EOF'
		on_prompt() { say Hello; if [ -e ~/.it/login ]; then report In; else error -32000 Who; fi; }
	EOF
	reader
	exits 1 dshboard run
	has "$(of t .reason)" "'resume T-1'"
	mkdir ~/.it
	: >~/.it/login
	dshboard resume T-1
	exits 0 dshboard run
}

test_a_missing_agent_waits() {
	project
	printf 'worker: it\nagents: { it: { acp: [%s/tools/it] } }\n' "$T" | configure
	reader
	exits 4 dshboard run
	is "$(of t .state)" queued
	has "$(of t .reason)" 'tools/it is not installed'
	has "$(dshboard doctor)" 'warning  agents     it: '
	acp_program it </dev/null
	has "$(dshboard doctor)" "it is $T/tools/it, without the network"
	exits 0 dshboard run
}

test_a_hidden_path_may_go_while_the_agent_starts() {
	agent </dev/null
	program "$T/bin/bwrap" <<-EOF
		#!/bin/sh
		case "\$*" in *tools/it*) rm -f $T/bin/.env ;; esac
		exec $(command -v bwrap) "\$@"
	EOF
	touch "$T/bin/.env"
	PATH=$T/bin:$PATH
	reader
	exits 0 dshboard run P-1
	test ! -e "$T/bin/.env"
}

run_tests "$@"
