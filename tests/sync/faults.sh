#!/bin/sh
. "$DSH_SOURCE/tests/lib.sh"
. "$DSH_SOURCE/tests/sync/forge.sh"

two_changed() {
	pushed One
	pushed Two
	dshboard edit 1 2 --title Changed >/dev/null
}

bad_token() {
	two_changed
	exits 1 env GITHUB_TOKEN= GITLAB_TOKEN= dshboard sync
	has "$said" '_TOKEN is not set'
	server . >/dev/null
	exits 1 env GITHUB_TOKEN=old GITLAB_TOKEN=old dshboard sync
	has "$said" 'T-2 #2: the token in $'
	has "$said" 'invalid or expired'
	is "$(server '.requests | length')" 1
	order '{"fault":{"status":400,"body":"echo sesame-0123"}}'
	exits 1 dshboard sync push 1
	has "$said" 'echo [token]'
	exits 0 dshboard sync
	is "$(server '[.issues[].title]')" '["Changed","Changed"]'
}
test_bad_token() { both bad_token; }

test_rate_limits() {
	serve github
	two_changed
	for fault in '"status":429,"body":"Retry later"' \
		'"status":403,"body":"{\"message\":\"You have exceeded a secondary rate limit\"}"' \
		'"status":403,"headers":"X-RateLimit-Remaining: 0\r\nX-RateLimit-Reset: 4000000000\r\n"' \
		'"status":429,"headers":"Retry-After: 600\r\n"'; do
		order "{\"show\":true,\"fault\":{\"skip\":1,$fault}}" >/dev/null
		exits 1 dshboard sync
		has "$said" 'T-2 #2: the rate limit is reached; sync again in '
		is "$(server '.requests | length')" 2
	done
	order '{"fault":{"match":"PATCH","times":2,"status":429,"headers":"Retry-After: 0\r\n"}}'
	exits 0 dshboard sync
	is "$(server '[.issues[].title]')" '["Changed","Changed"]'
}

test_a_wait_can_be_cancelled() {
	serve github
	two_changed
	order '{"fault":{"status":429,"times":9,"headers":"Retry-After: 29\r\n"}}'
	background dshboard sync 2>"$T/said"
	eventually grep -q 'waiting 29 s' "$T/said"
	kill $!
	wait $! || :
	has "$(cat "$T/said")" 'T-1 #1: cancelled'
}

gone() {
	two_changed
	pushed Three
	change 3 '{"deleted":true}'
	change 1 '{"moved":true}'
	exits 1 dshboard sync
	has "$said" 'T-1 #1: moved to'
	has "$said" 'T-3 #3: deleted'
	is "$(server '[[.issues[].title], any(.requests[].target; test("other"))]')" \
		'[["One","Changed","Three"],false]'
	is "$(task 3 '[.title, .remote.gone]')" '["Three",true]'
	dshboard sync unbind 1 >/dev/null
	dshboard sync unbind 3 >/dev/null
	exits 0 dshboard sync push 1 3
	is "$(server '.issues | length')" 5
}
test_moved_and_deleted() { both gone; }

test_a_pull_request_is_no_issue() {
	serve github
	order '{"add":{"pullRequest":true}}'
	exits 1 dshboard sync bind "$(dshboard add Task)" 1
	has "$said" 'T-1 #1: that is a pull request'
}

test_a_renamed_repository() {
	serve github
	pushed Task
	order '{"set":{"repo":"acme/store"}}'
	exits 1 dshboard sync
	has "$said" 'change sync.repo'
	sed -i s/shop/store/ "$XDG_CONFIG_HOME/dshboard/config.yaml"
	exits 0 dshboard sync
	is "$(task 1 .remote.repo)" acme/store
}

unassignable() {
	pushed Task --assignee alice
	change 1 '{"assignees":["alice","bob"]}'
	for name in nobody outsider ..; do
		dshboard edit 1 --assignee "$name" --title "For $name" >/dev/null
		exits 1 dshboard sync
		has "$said" "T-1 #1: '$name' cannot be assigned"
		is "$(issue 1 '[.title, .assignees]')" "[\"For $name\",[\"alice\",\"bob\"]]"
		is "$(task 1 .assignee)" "$name"
	done
	dshboard edit 1 --assignee '' >/dev/null
	exits 0 dshboard sync
	is "$(issue 1 .assignees)" '["bob"]'
}
test_unassignable() { both unassignable; }

test_one_assignee_only() {
	serve gitlab
	order '{"set":{"oneAssignee":true}}'
	pushed Task --assignee alice
	dshboard edit 1 --assignee bob >/dev/null
	exits 0 dshboard sync
	is "$(issue 1 .assignees)" '["bob"]'
}

dropped() {
	order '{"set":{"guest":true,"skew":600000}}'
	dshboard add Task -s blocked -p P0 -t api --assignee alice >/dev/null
	exits 1 dshboard sync push 1
	has "$said" 'T-1 #1: '
	has "$said" permission
	dshboard edit 1 --title Changed >/dev/null
	exits 1 dshboard sync
	is "$(issue 1 '[.title, .labels]')" '["Changed",[]]'
	order '{"set":{"guest":false}}'
	exits 0 dshboard sync
	is "$(server '[.issues[] | .labels, .assignees]')" '[["dsh:blocked","dsh:P0","api"],["alice"]]'
}
test_dropped_labels() { both dropped; }

too_long() {
	long=$(printf '%0300d' 0)
	exits 1 dshboard sync push "$(dshboard add "$long")" "$(dshboard add Short)"
	has "$said" 'T-1: the title has 300 characters'
	head -c 1100000 /dev/zero | tr '\0' x | dshboard edit 2 --notes - -t "$long" -t ok >/dev/null
	exits 1 dshboard sync
	has "$said" 'T-2 #1: the notes are too long'
	has "$said" "cannot be a label"
	is "$(task 2 '[(.notes | length), (.tags | length)]')" '[1100000,2]'
	is "$(server '[.issues[].labels[-1]]')" '["ok"]'
	dshboard edit 2 --notes short --untag "$long" >/dev/null
	exits 0 dshboard sync
	is "$said" 'T-2 #1: sent notes'
}
test_too_long() { both too_long; }

lost_answer() {
	order '{"set":{"lag":true},"fault":{"match":"POST","drop":"after"}}'
	exits 1 dshboard sync push "$(dshboard add Task)"
	has "$said" 'T-1: the connection failed'
	exits 0 dshboard sync
	has "$said" 'T-1 #1: bound to'
	is "$(server '.issues | length')" 1
}
test_the_next_sync_finishes_a_push() { both lost_answer; }

test_an_unfinished_push_keeps_to_its_own_issue() {
	serve github
	pushed Task
	dshboard sync unbind 1 >/dev/null
	order '{"fault":{"match":"POST","drop":"after"}}'
	exits 1 dshboard sync push 1 --new
	exits 0 dshboard sync
	has "$said" 'T-1 #2: bound to'
}

test_an_unfinished_push_can_be_called_off() {
	serve github
	order '{"fault":{"match":"POST","status":410}}'
	exits 1 dshboard sync push "$(dshboard add Task)"
	exits 0 dshboard sync unbind 1
	exits 0 dshboard sync
	is "$(server .issues)" '[]'
}

test_a_failed_write_is_not_counted_twice() {
	serve github
	pushed First
	dshboard edit 1 --notes mine >/dev/null
	order '{"fault":{"match":"PATCH","status":500}}'
	exits 1 dshboard sync
	for title in Second First; do
		change 1 "{\"title\":\"$title\"}"
		exits 0 dshboard sync pull 1
		is "$(task 1 .title)" "$title"
	done
}

test_odd_answers() {
	serve github
	pushed Task
	for body in '<html>' '[]' '{"number":1}' ''; do
		order "$(jq -n --arg body "$body" '{fault: {status: 200, body: $body}}')"
		exits 1 dshboard sync pull 1
		has "$said" 'check sync.baseUrl'
	done
	is "$(task 1 .title)" Task
}

test_the_token_stays_with_the_repository() {
	start_server github
	other=$origin
	serve github
	pushed Task
	cp .dsh/tasks.json "$T/board"
	for edit in ".host = \"${other#http://}\"" '.repo = "acme/other" | .id = 7'; do
		jq ".tasks[0].title = \"New\" | .tasks[0].remote |= ($edit | .url = \"$other/x\")" \
			"$T/board" >.dsh/tasks.json
		exits 1 dshboard sync
		has "$said" 'T-1: it is bound to'
		exits 1 dshboard sync push 1
	done
	is "$(server '[.issues[0].title, any(.requests[].target; test("other"))]')" '["Task",false]'

	cp "$T/board" .dsh/tasks.json
	order "{\"fault\":{\"status\":307,\"headers\":\"Location: $other/x\\r\\n\"}}"
	exits 1 dshboard sync pull 1
	order "{\"set\":{\"nextOrigin\":\"$other\"},\"add\":{},\"count\":150}"
	exits 1 dshboard sync import
	has "$said" 'the token was not sent'
	origin=$other
	is "$(server .requests)" '[]'
}

# twin: makes $T/twin a second workspace with the board of this one.
twin() {
	mkdir "$T/twin"
	echo "storePath: $PWD/.dsh/tasks.json" | configure
}

test_workspaces_that_share_a_board_take_turns() {
	serve github
	twin
	dshboard add Task >/dev/null
	order "$(jq -n --arg run ": >$T/held; until [ -e $T/go ] || [ ! -d $T ]; do sleep 0.02; done" \
		'{set: {lag: true}, fault: {match: "POST", run: $run}}')"
	background dshboard sync push 1
	first=$!
	eventually test -e "$T/held"
	background dshboard -C "$T/twin" sync push 1 2>"$T/said"
	eventually grep -q 'waiting for another sync' "$T/said"
	: >"$T/go"
	wait "$first"
	wait $!
	is "$(server '.issues | length')" 1
}

test_a_workspace_finishes_the_push_of_another_with_its_board() {
	serve gitlab
	twin
	order '{"set":{"lag":true},"fault":{"match":"POST","drop":"after"}}'
	exits 1 dshboard sync push "$(dshboard add Task)"
	exits 0 dshboard -C "$T/twin" sync push 1
	is "$(server '.issues | length')" 1
}

run_tests "$@"
