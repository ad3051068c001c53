#!/bin/sh
# Requests that an open board makes for 50 open pull requests, as a loopback server counts them.
# A board polls once a minute, and here once a second. Half of the requests have CI that is running.
# Fails above 4 a poll without news, or if one of those is not conditional.
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"
# shellcheck source=tests/engine/lib.sh
. "$DSH_SOURCE/tests/engine/lib.sh"
# shellcheck source=tests/sync/origin.sh
. "$DSH_SOURCE/tests/sync/origin.sh"

POLLS=10
# Each poll starts with the list of requests.
IS_POLL='.target | test("(pulls|merge_requests)\\?state=all&(sort|order_by)=")'

has_polled() {
	server '.requests[]' >>"$T/log"
	[ "$(jq -s "map(select($IS_POLL)) | length" "$T/log")" -gt "$1" ]
}

# watch_polls N: leaves the requests of the next N whole polls in $T/polls.
watch_polls() {
	: >"$T/log"
	eventually has_polled "$1"
	jq -s "[.[] | $IS_POLL] as \$starts | (\$starts | indices(true)) as \$at | .[\$at[0]:\$at[$1]]" \
		"$T/log" >"$T/polls"
}

ci_is() {
	[ "$(request .ci "$1")" = "$2" ]
}

open_requests() {
	seq 50 | jq -s '{tasks: map({id: "w\(.)", run: "echo \(.) >f\(.).txt", readOnly: false,
		writeScopes: ["f\(.).txt"]})}' | approved
	exits 4 dshboard run
	for number in $(seq 50); do
		exits 0 dshboard accept "T-$number" --pr
		[ $((number % 2)) = 0 ] || happens "$number" '"job":{"name":"unit","status":"running"}'
	done
	exits 0 dshboard sync
	exits 0 dshboard sync
}

measure() {
	sed -i 's/enabled: true/&, followSeconds: 1/' "$XDG_CONFIG_HOME/dshboard/config.yaml"
	echo 'maxAwaitingReview: 100' | configure
	cloned
	open_requests
	server . >/dev/null
	open_term 80 24 dshboard
	watch_polls "$POLLS"
	count=$(jq length "$T/polls")
	plain=$(jq 'map(select(.conditional | not)) | length' "$T/polls")
	row 'no news, each poll' "${PWD##*/}" $((count / POLLS)) "$plain" 4
	[ "$count" -le $((4 * POLLS)) ] || die 'too many requests'
	is "$plain" 0

	happens 25 '"job":{"name":"unit","status":"passed"}'
	watch_polls 2
	ci_is 25 passed || die 'the end of a job was not noticed within two polls'
	row 'a job ends, two polls' "${PWD##*/}" "$(jq length "$T/polls")" \
		"$(jq 'map(select(.conditional | not)) | length' "$T/polls")" -
	keys q
	shows '[exit 0]'
	term kill-server
}

row '50 open pull requests' provider requests unconditional 'at most'
both measure
