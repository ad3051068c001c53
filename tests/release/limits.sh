#!/bin/sh
# What exceeds a limit of the manual is refused in bounded memory, and changes nothing.
# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"

# capped MIB ARGS...: a sanitizer reserves terabytes, so its builds get no cap on memory.
capped() (
	# shellcheck disable=SC3045
	grep -q '^SANITIZER = -f' "$DSH_BUILD/Makefile" || ulimit -v $(($1 * 1024))
	shift
	exec timeout 60 dshboard "$@"
)

# refuses STATUS WORDS MIB ARGS...
refuses() {
	status=$1 words=$2
	shift 2
	cp .dsh/tasks.json "$T/before"
	exits "$status" capped "$@"
	has "$said" "$words"
	cmp .dsh/tasks.json "$T/before"
}

# repeated COUNT CHARACTER
repeated() {
	head -c "$1" /dev/zero | tr '\0' "$2"
}

test_fields() {
	dshboard add Kept
	refuses 2 4096 100 add "$(repeated 4097 x)"
	refuses 2 4096 100 edit 1 --assignee "$(repeated 4097 x)"
	refuses 1 'limit of 4.0' 100 edit 1 --notes - </dev/zero
}

test_imports() {
	dshboard add Kept
	truncate -s 257M "$T/in"
	refuses 1 'limit of 256.0' 100 import "$T/in"
	refuses 1 'limit of 256.0' 400 import /dev/zero
	seq 200000 | sed 's/.*/,"k&":1/; 1s/^/[{"title":"wide"/; $s/$/}]/' >"$T/in"
	refuses 1 '1000 members' 100 import "$T/in"
	{ printf '[{"title":"deep","more":' && repeated 1000000 '['; } >"$T/in"
	refuses 1 200 100 import "$T/in"
}

test_too_many_tasks_to_import() {
	dshboard add Kept
	yes '{},' | sed '1s/^/[/; 1000001{s/,/]/;q}' >"$T/in"
	refuses 1 '1000000 tasks' 100 import "$T/in"
	refuses 1 '1000000 tasks' 100 import --format taskwarrior "$T/in"
	yes -- '- [ ] a' | head -n 1000001 >"$T/in"
	refuses 1 '1000000 tasks' 400 import "$T/in"
}

test_the_board() {
	mkdir .dsh
	{ printf '{"version":1,"tasks":[],"more":' && repeated 1000000 '['; } >.dsh/tasks.json
	refuses 1 200 100 add More
	truncate -s 1025M .dsh/tasks.json
	exits 1 capped 100 add More
	has "$said" 'limit of 1.0'
}

test_the_configuration() {
	dshboard add Kept
	repeated 1048577 '#' | configure
	refuses 1 'limit of 1.0' 100 add More
	{ printf 'keys: ' && repeated 1000000 '['; } >"$XDG_CONFIG_HOME/dshboard/config.yaml"
	refuses 1 64 100 add More
}

test_plans() {
	project
	dshboard add Kept
	refuses 1 'limit of 64.0' 200 plan --file /dev/zero
	seq 10001 | sed 's/.*/- { id: t&, run: "true" }/; 1s/^/tasks:\n/' >"$T/in"
	refuses 1 "limit is 10000" 200 plan --file "$T/in"
	{ printf 'tasks: ' && repeated 1000000 '['; } >"$T/in"
	refuses 1 64 100 plan --file "$T/in"
}

# answer_fails WORDS RULE
answer_fails() {
	echo "rules: [$2]" | script
	id=$(echo 'tasks: [{ id: a, prompt: x }]' | dshboard plan --file -)
	exits 1 capped 2000 run "$id"
	has "$(of a .reason "$id")" "$1"
}

test_answers() {
	project
	echo 'maxRetries: 0' | configure
	model </dev/null
	answer_fails 128 "{ calls: [$(yes '{ name: list_files }' | head -n 129 | paste -sd,)] }"
	answer_fails '16 MiB' "{ raw: 'data: $(repeated 17000000 x)' }"
	: >"$T/model/requests"
	answer_fails 429 "{ status: 429, header: 'retry-after-ms: 1', body: slow }"
	is "$(requests length)" 51
}

test_an_agents_folders() {
	project
	truncate -s 1025M ~/.it
	echo 'agents: { it: { command: [ls], writable: [~/.it] } }' | configure
	echo 'tasks: [{ id: a, prompt: x, worker: it }]' | approved
	exits 1 capped 2000 run
	has "$(of a .reason)" 'pass 1 GiB'
}

test_mcp_goes_on_after_too_much() {
	ping='{"jsonrpc":"2.0","id":7,"method":"ping"}'
	{
		repeated 34000000 x && echo
		echo "$ping" | jq -c '[range(1001) as $i | .id = $i]'
		printf '{"id":1,"params":[%s1]}\n' "$(yes 1, | head -n 2000000 | tr -d '\n')"
		echo "$ping"
	} | capped 300 mcp >"$T/out"
	has "$(sed -n 1p "$T/out")" '32 MiB'
	has "$(sed -n 2p "$T/out")" 1000
	has "$(sed -n 3p "$T/out")" '2000000 values'
	is "$(sed -n 4p "$T/out" | jq -c '[.id, .result]')" '[7,{}]'
}

# The rest read tens of megabytes, which is slow under ThreadSanitizer.
if [ $# = 0 ] && grep -q '^SANITIZER = -fsanitize=thread' "$DSH_BUILD/Makefile"; then
	set -- test_fields test_the_board test_the_configuration test_plans test_an_agents_folders
fi
run_tests "$@"
