#!/bin/sh
# Validates every kind of request that we send to GitHub against GitHub's OpenAPI description.
# shellcheck source=tests/interop/lib.sh
. "$DSH_SOURCE/tests/interop/lib.sh"
. "$DSH_SOURCE/tests/sync/origin.sh"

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

# The signed address of a log is no part of the API.
test_requests_about_pull_requests_fit_the_description() {
	serve github
	cloned
	worker
	in_review 'prompt: Add it'
	exits 0 dshboard accept T-1 --pr
	happens 1 '"job":{"name":"unit","status":"failed","log":"bad sum"}'
	happens 1 '"comment":{"by":"alice","text":"More","path":"a.txt","line":1}'
	exits 0 dshboard sync
	order '{"set":{"fineGrained":true}}'
	exits 0 dshboard sync --full
	server '.requests | map(select(.target | test("^/signed-log/|/issues\\?") | not))' >"$T/requests"
	for description in api.github.com ghec ghes-3.19; do
		exits 0 validate "$description" <"$T/requests"
		echo "$description: $said"
		is "${said#*: }" "actions/download-job-logs-for-workflow-run \
actions/list-jobs-for-workflow-run actions/list-workflow-runs-for-repo checks/list-for-ref \
issues/list-comments pulls/create pulls/get pulls/list pulls/list-review-comments \
pulls/list-reviews repos/get-collaborator-permission-level repos/get-combined-status-for-ref"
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
