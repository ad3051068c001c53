#!/bin/sh
# What the proxy and a service add to a connection, and what the gateway adds to a task's start.
# shellcheck disable=SC2016 source=tests/safety/network_lib.sh
. "$DSH_SOURCE/tests/safety/network_lib.sh"
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"

rm -rf .git
network_project
unset https_proxy http_proxy
peer server

# measure MODE: prints the figures without the sandbox, through the proxy and through a service.
measure() {
	passes "set +x; echo figures \$(./net-peer $1 \${https_proxy##*:} 127.0.0.1:$port) \$(./net-peer $1 $port)" \
		"network: [\"127.0.0.1:$port\"]"
	echo "$(./net-peer "$1" "$port") $(dshboard log "$id" | sed -n 's/^figures //p')"
}

row '' direct proxy service target
measure first | while read -r direct proxy service; do
	row 'first byte, ms' "$direct" "$proxy" "$service" 'direct + 2'
done
measure speed | while read -r direct proxy service; do
	row 'download, MB/s' "$direct" "$proxy" "$service" 200
done

# start_ms FIELDS: the mean time of 100 trivial tasks, one after another.
start_ms() {
	plan=$(seq 100 | jq -s "{summary: \"Bench\", tasks: map({id: \"t\\(.)\", title: \"Task\", run: \"true\"$1})}" |
		dshboard plan --file -)
	dshboard approve "$plan" >/dev/null 2>&1
	began=$(date +%s%3N)
	dshboard run "$plan" >/dev/null 2>&1
	awk -v ms=$(($(date +%s%3N) - began)) 'BEGIN { printf "%.1f", ms / 100 }'
}

# A task without the network has no gateway; copies.sh compares it with the bare sandbox.
echo 'concurrency: 1' | configure
row '' 'no network' hosts
row 'a trivial task, ms' "$(start_ms '')" "$(start_ms ', network: ["a.test"]')"
