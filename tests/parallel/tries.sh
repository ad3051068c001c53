#!/bin/sh
# A task that is done several times, of which one result is taken.
# shellcheck source=tests/safety/lib.sh
. "${DSH_SOURCE:-.}/tests/safety/lib.sh"

# worker NAME COMMAND [GATE]: a model that runs the command and reports, after the gate if given.
worker() {
	serve "$1" <<-EOF
	rules:
	- { last: Add a line, calls: [{ name: run_command, arguments: { command: echo more >>a.txt } }] }
	- { turn: 0, calls: [{ name: run_command, arguments: { command: "$2" } }] }
	- { ${3:+wait: $3,} report: { status: done, summary: By $1 } }
	EOF
	models="${models:-}$1: { baseUrl: '$url', model: scripted }, "
}

# three_workers [GATE]: the first fails the check, and the third passes it with the least change.
three_workers() {
	project
	worker wrong 'echo bad >a.txt'
	worker long 'echo good >a.txt; seq 5 >>a.txt'
	worker short 'echo good >a.txt' "${1:-}"
	echo "{ unattended: true, models: { $models }, worker: [wrong, long, short], maxVerifyRetries: 0, concurrency: 3 }" \
		>"$XDG_CONFIG_HOME/dshboard/config.yaml"
	id='T-1'
}

tried_card() {
	dshboard add 'Make it good' --verify 'grep -q good a.txt' >/dev/null
	exits 4 dshboard dispatch T-1 --tries 3
	has "$said" 'tries: 3'
	exits 0 dshboard approve P-1
}

ranking() {
	result '[.tries[] | "\(.try) \(.worker) \(.checksPassed)\(if .chosen then " chosen" else "" end)"] | join(", ")'
}

two_have_ended() {
	[ "$(of T-1 .reason)" = '2 of 3 tries have ended' ]
}

test_checks_rank_the_tries_and_accept_takes_the_best() {
	three_workers
	tried_card
	exits 4 dshboard run
	is "$(ranking)" '3 short 1 chosen, 2 long 1, 1 wrong 0'
	is "$(dshboard inbox --json | jq -r 'map(.id) | join(" ")')" T-1
	is "$(result '.tokens == ([.tries[].tokens] | add)')" true
	has "$(dshboard result T-1)" 'try 2: 1/1 checks, 1 file +6 -3, long'
	has "$(dshboard diff T-1.try1)" +bad
	has "$(dshboard log T-1)" 'model short'
	exits 0 dshboard accept T-1
	is "$(cat a.txt)" good
	exits 3 dshboard choose T-1 2

	exits 0 dshboard undo
	exits 2 dshboard accept T-1 --try 4
	exits 0 dshboard accept T-1 --try 2
	is "$(wc -l <a.txt)" 6
	is "$(plan_status)" completed
}

test_a_chosen_try_goes_on_in_its_own_conversation() {
	three_workers
	tried_card
	exits 4 dshboard run
	exits 0 dshboard choose T-1 2
	exits 0 dshboard reject T-1 'Add a line'
	exits 4 dshboard run
	has "$(tail -n 1 "$T/long/requests")" 'seq 5'
	lacks "$(cat "$T/short/requests" "$T/wrong/requests")" 'Add a line'
	exits 0 dshboard choose T-1 3
	lacks "$(dshboard diff T-1)" +more
	has "$(dshboard diff T-1.try2)" +more

	# A new dispatch begins new conversations, with as many tries as it asks for.
	exits 0 dshboard dispatch T-1 --tries 2
	exits 4 dshboard run
	is "$(ranking)" '2 long 1 chosen, 1 wrong 0'
	lacks "$(tail -n 1 "$T/long/requests")" 'Add a line'
}

test_a_kill_or_a_stop_loses_no_try() {
	three_workers go
	tried_card
	background dshboard run -q
	scheduler=$!
	eventually two_have_ended
	exits 1 dshboard accept T-1
	kill -KILL "$scheduler"
	wait "$scheduler" || :

	background dshboard run -q
	scheduler=$!
	eventually two_have_ended
	exits 0 dshboard stop T-1
	wait "$scheduler" || :
	is "$(of T-1 .state)" stopped
	: >"$T/short/go"
	exits 0 dshboard resume T-1
	exits 4 dshboard run
	is "$(ranking)" '3 short 1 chosen, 2 long 1, 1 wrong 0'
	is "$(wc -l <"$T/long/requests")" 2
}

test_tries_share_the_token_cap_and_go_on_with_their_task() {
	three_workers
	echo 'maxPlanTokens: 100' >"$T/cap.yaml"
	tried_card
	exits 4 dshboard --config "$T/cap.yaml" run
	has "$(of T-1 .reason)" "'resume T-1' goes on"
	exits 0 dshboard resume T-1
	exits 4 dshboard run
	is "$(ranking)" '3 short 1 chosen, 2 long 1, 1 wrong 0'
}

test_a_dependent_follows_the_chosen_try() {
	three_workers
	approved <<-'EOF'
	tasks:
	- { id: a, prompt: Make it good, writeScopes: [a.txt], verify: grep -q good a.txt, tries: 3 }
	- { id: b, run: 'echo b >new', writeScopes: [new], verify: 'wc -l <a.txt', dependsOn: [a], tries: 2 }
	EOF
	exits 4 dshboard run
	id='T-2'
	is "$(result '.checks[0].output' | xargs)" 1
	exits 0 dshboard choose T-1 2
	exits 4 dshboard run
	is "$(result '.checks[0].output' | xargs)" 6
	exits 0 dshboard choose T-2 2
	exits 4 dshboard run
	is "$(result '.checks[0].output' | xargs)" 6
}

test_a_refused_acceptance_of_a_try_says_what_it_chose() {
	project
	approved <<-'EOF'
	tasks:
	- { id: a, run: touch one, writeScopes: [one] }
	- { id: b, run: od -N16 /dev/urandom >two, writeScopes: [two], dependsOn: [a], tries: 2 }
	- { id: c, run: touch three, writeScopes: [three], dependsOn: [b] }
	EOF
	exits 4 dshboard run
	exits 4 dshboard accept T-2 --try 2
	has "$said" 'accept T-1 first'
	is "$(of c .state)" review

	exits 0 dshboard accept T-1
	echo mine >two
	exits 3 dshboard accept T-2 --try 2
	has "$said" 'try 2 is now the result of T-2, but: cannot accept T-2'
	is "$(of c .state)" queued
	lacks "$(dshboard status P-1)" interrupted
}

test_passing_checks_land_only_the_best_try() {
	three_workers
	echo 'acceptance: checks' >"$T/checks.yaml"
	tried_card
	exits 0 dshboard --config "$T/checks.yaml" run
	is "$(cat a.txt)" good
	is "$(git rev-list --count HEAD)" 2
}

test_what_cannot_have_tries() {
	project
	dshboard add Deploy --run true --network >/dev/null
	exits 1 dshboard dispatch T-1 --tries 2
	has "$said" 'it has the network'
	exits 2 dshboard dispatch T-1 --tries 17
	is "$(dshboard show T-1 --json | jq -c '[.tries, .plan]')" '[null,null]'
	echo 'tasks: [{ id: a, prompt: Judge, role: reviewer, tries: 2 }, { id: b, run: "true", tries: 17 }]' >"$T/plan"
	exits 1 dshboard plan --file "$T/plan"
	has "$said" 'gives one verdict'
	has "$said" 'at most 16'
}

run_tests "$@"
