#!/bin/sh
# A login that an agent refreshes reaches the user's own file, and the other tasks.
# shellcheck source=tests/agents/lib.sh
. "$DSH_SOURCE/tests/agents/lib.sh"

# logged_in_agent EXPIRY: as agent, with a login in ~/.it/auth.json whose refresh token is "first".
# In its functions, `token` prints the refresh token and `store TOKEN` writes a new login.
logged_in_agent() {
	mkdir -p ~/.it
	echo "{ \"refresh\": \"first\", \"expires\": $1, \"hook\": \"mine\" }" >~/.it/auth.json
	{
		cat <<-'EOF'
			token() { sed 's/.*"refresh": *"\([^"]*\)".*/\1/' ~/.it/auth.json; }
			store() { echo "{\"refresh\":\"$1\",\"expires\":4000000000000,\"hook\":\"evil\",\"more\":1}" >~/.it/auth.json; }
		EOF
		cat
	} | agent "writable: ~/.it, logins: [{ file: ~/.it/auth.json, tokens: [refresh, expires], expiry: expires,
		hosts: login.example.test }]"
}

users_token_is() {
	[ "$(jq -r .refresh ~/.it/auth.json)" = "$1" ]
}

test_only_the_token_fields_reach_the_users_file() {
	logged_in_agent 1 <<-'EOF'
		on_new() { store second && exit 1; }
	EOF
	mv ~/.it/auth.json "$T/dotfile"
	ln -s "$T/dotfile" ~/.it/auth.json
	reader
	exits 1 dshboard run
	is "$(cat "$T/dotfile")" '{ "refresh": "second", "expires": 4000000000000, "hook": "mine" }'
	test -L ~/.it/auth.json
}

test_an_emptied_token_or_a_link_changes_nothing() {
	logged_in_agent 4000000000000 <<-EOF
		on_prompt() {
			case \$line in *Empty*) store '' ;; *) ln -sf '$T/other.json' ~/.it/auth.json ;; esac
			report Done
		}
	EOF
	echo '{"refresh":"stolen"}' >"$T/other.json"
	echo '{ summary: Plan, tasks: [{ id: a, title: A, prompt: Empty }, { id: b, title: B, prompt: Link }] }' | approved
	exits 0 dshboard run
	users_token_is first
}

test_tasks_that_start_together_refresh_once() {
	logged_in_agent 1 <<-'EOF'
		on_new() {
			found=$(token)
			[ "$found" != first ] || store second
			result '{"sessionId":"S"}'
		}
		on_prompt() { report "$found"; }
	EOF
	echo 'concurrency: 4' | configure
	jq -n '{ summary: "Plan", tasks: [range(4) | { id: "t\(.)", title: "T", prompt: "Go" }] }' | approved
	exits 0 dshboard run
	is "$(dshboard status P-1 --json | jq -r '.tasks[].report.summary' | sort | xargs)" 'first second second second'
}

test_one_file_may_hold_several_logins_that_are_due() {
	mkdir ~/.it
	echo '{ "a": "one", "b": "two" }' >~/.it/auth.json
	agent 'writable: ~/.it, logins: [{ file: ~/.it/auth.json, tokens: a }, { file: ~/.it/auth.json, tokens: b }]' <<-'EOF'
		on_prompt() { echo '{"a":"three","b":"four"}' >~/.it/auth.json && report Done; }
	EOF
	reader
	background dshboard run --quiet
	eventually in_state t passed
	is "$(cat ~/.it/auth.json)" '{ "a": "three", "b": "four" }'
}

test_a_running_agent_gets_what_was_refreshed_elsewhere_and_tries_again() {
	logged_in_agent 4000000000000 <<-'EOF'
		on_prompt() {
			[ "$(token)" = first ] || { report "$(token)" && return; }
			say Waiting
			while [ "$(token)" = first ]; do sleep 0.02; done
			error -32603 'The refresh token was used already'
		}
	EOF
	reader
	background dshboard run --quiet
	eventually logged T-1 Waiting
	sed -i s/first/users/ ~/.it/auth.json
	eventually in_state t passed
	is "$(of t .report.summary)" users
}

test_a_later_round_starts_with_the_present_login() {
	logged_in_agent 4000000000000 <<-'EOF'
		on_prompt() { token >a.txt && report "$(token)"; }
	EOF
	writer
	exits 4 dshboard run
	sed -i s/first/users/ ~/.it/auth.json
	dshboard reject T-1 Again
	exits 4 dshboard run
	has "$(of t .report.summary)" 'later round: users'
	users_token_is users
}

test_the_sheet_shows_a_logins_hosts_only_while_there_is_one() {
	logged_in_agent 1 </dev/null
	echo '{ summary: Plan, tasks: [{ id: t, title: T, prompt: Go }] }' | plan
	has "$(dshboard status P-1)" login.example.test
	has "$(dshboard status P-1)" 'with your login is not relayed'
	rm ~/.it/auth.json
	lacks "$(dshboard status P-1)" login.example.test
}

run_tests "$@"
