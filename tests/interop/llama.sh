#!/bin/sh
# A real llama-server with two slots never has more than two of our requests.
# DSH_INTEROP_MODEL names a GGUF file with a chat template; what it says does not matter.
# shellcheck source=tests/interop/lib.sh
. "$DSH_SOURCE/tests/interop/lib.sh"

if [ -z "${DSH_INTEROP_MODEL:-}" ]; then
	echo 'SKIPPED: set DSH_INTEROP_MODEL to the absolute path of a small GGUF model'
	exit 0
fi
need_conda llama 'llama.cpp=*=cpu*'
isolate "$@"
DSH_PATIENCE=180
site=http://127.0.0.1:8080

get() {
	curl -sf --noproxy '*' "$site$1"
}

# The server's own count of the requests that it works on or has put off, as often as it answers.
watch_load() {
	while get /metrics >"$T/metrics"; do
		awk '/^llamacpp:requests_(processing|deferred)/ { sum += $2 } END { print sum }' "$T/metrics"
	done >"$T/load"
}

# It may hang on SIGTERM while requests are open, so timeout follows that signal with SIGKILL.
start() {
	background timeout -k 1 600 llama-server -m "$DSH_INTEROP_MODEL" --host 127.0.0.1 --port 8080 -c 32768 -np 2 \
		-t 1 --jinja --metrics --offline --ignore-eos >"$T/server.log" 2>&1
	eventually get /health >/dev/null
	background watch_load
}

peak() {
	sort -n "$T/load" | tail -n 1
}

# The config allows six at once, so only what the server says of itself holds us to two.
test_two_slots() {
	project
	start
	configure <<-EOF
		models: { local: { baseUrl: $site/v1, model: any } }
		preferredWorkers: 6
		maxConcurrentAgents: 6
		maxActiveGenerations: 6
		concurrencyByContext: [{ maxContextTokens: 98304, maxActiveGenerations: 6 }]
		maxAwaitingReview: 6
	EOF
	jq -n '{ summary: "Six", tasks: [range(6) | { id: "t\(.)", title: "Task", prompt: "Say \(.)",
		contextBudget: 8192, outputReserveTokens: 600 }] }' | approved P-1
	dshboard run --quiet >/dev/null 2>&1 || :
	dshboard status P-1 | cut -c1-160
	is "$(dshboard status P-1 --json | jq '[.tasks[] | select(.usage.output > 0)] | length')" 6
	echo "at most $(peak) requests in $(wc -l <"$T/load") samples"
	is "$(peak)" 2
}

overloaded() {
	[ "$(peak)" = 3 ]
}

test_a_third_request_would_be_seen() {
	start
	for _ in 1 2 3; do
		background curl -s --noproxy '*' -o /dev/null "$site/completion" -d '{"prompt":"a","n_predict":8000}'
	done
	eventually overloaded
}

run_tests "$@"
