#!/bin/sh
# Validates every kind of request that sync sends to GitHub against GitHub's OpenAPI description.
# shellcheck source=tests/interop/lib.sh
. "$DSH_SOURCE/tests/interop/lib.sh"
. "$DSH_SOURCE/tests/sync/forge.sh"

need_npm github @octokit/openapi@24.0.0 ajv@8 ajv-formats@3
isolate "$@"

validate() {
	NODE_PATH=$interop/github/node_modules node "$DSH_SOURCE/tests/interop/github.js" "$@"
}

record() {
	serve github
	pushed Task --notes text -s 'done' -p P1 -t 'a b/c' --assignee alice
	dshboard edit 1 --title New --notes '' -s blocked --untag 'a b/c' --assignee '' >/dev/null
	exits 0 dshboard sync
	order '{"add":{},"count":2}'
	exits 0 dshboard sync import
	server .requests >"$T/requests"
}

test_requests_fit_the_description() {
	record
	for description in api.github.com ghec ghes-3.19; do
		exits 0 validate "$description" <"$T/requests"
		echo "$description: $said"
		is "${said#*: }" "issues/add-labels issues/check-user-can-be-assigned issues/create \
issues/get issues/list-for-repo issues/remove-label issues/update"
	done
}

test_wrong_requests_are_noticed() {
	record
	for fault in '.target |= sub("state=all"; "state=opened")' '.target |= sub("sort="; "order=")' \
		'.target |= sub("labels/"; "tags/")' 'if .body.state then .body.state = "shut" else . end' \
		'if .body.title then .body.name = "x" else . end' 'del(.type)'; do
		jq "map($fault)" "$T/requests" >"$T/wrong"
		exits 1 validate api.github.com <"$T/wrong"
		has "$said" 'invalid: '
	done
}

run_tests "$@"
