#!/bin/sh
# What agents send through the relay is counted, capped, and waits for lanes.
# shellcheck source=tests/agents/lib.sh
. "$DSH_SOURCE/tests/agents/lib.sh"

counts='usage: { prompt_tokens: 1000, completion_tokens: 200 }'

# configure_model [MORE]: the agent's server is also the model "m".
configure_model() {
	echo "models: { m: { baseUrl: '$url', model: scripted${1:+, $1} } }" | configure
}

has_tokens() {
	[ "$(of t .tokens)" -gt 0 ]
}

shows_reason() {
	dshboard status "${2:-P-1}" | grep -qF -- "$1"
}

is_completed() {
	[ "$(plan_status)" = completed ]
}

chats() {
	requests 'map(select(.body)) | length'
}

test_tokens_and_cost_show_live_and_count_once() {
	answers "rules: [{ text: Hello, gate: go, $counts }]"
	relayed_agent <<-'EOF'
		on_prompt() {
			post /chat/completions >/dev/null &
			post /chat/completions >/dev/null
			wait
			update usage_update '"cost":{"amount":50}'
			report Done '"usage":{"inputTokens":2000,"outputTokens":400}'
		}
	EOF
	configure_model 'price: { input: 1000, output: 5000 }'
	reader
	background dshboard run --quiet
	eventually has_tokens
	in_state t running
	release go
	eventually in_state t passed
	is "$(of t .tokens)" 2400
	has "$(dshboard status P-1)" '4.00'
}

test_without_a_price_the_cost_is_what_the_agent_says() {
	answers "rules: [{ text: Hello, $counts }]"
	relayed_agent <<-'EOF'
		on_prompt() {
			post /chat/completions >/dev/null
			update usage_update '"cost":{"amount":1.25}'
			report Done '"usage":{"inputTokens":1000,"outputTokens":200}'
		}
	EOF
	reader
	exits 0 dshboard run
	is "$(of t .tokens)" 1200
	has "$(dshboard status P-1)" '1.25'
}

# An agent that asks until it is refused, and reports once the model says Enough.
greedy_agent() {
	answers "rules: [{ times: 3, text: More, $counts }, { text: Enough, $counts }]"
	relayed_agent <<-'EOF'
		on_prompt() {
			while reply=$(post /chat/completions -f); do
				case $reply in *Enough*) report Done && return ;; esac
			done
			error -32603 'The model failed'
		}
	EOF
}

test_max_plan_tokens_pauses_an_agent() {
	greedy_agent
	echo 'maxPlanTokens: 3000' | configure
	reader
	exits 4 dshboard run
	has "$(of t .reason)" 'has brought the plan to maxPlanTokens'
	is "$(chats) $(of t .tokens)" '3 3600'
	dshboard resume T-1
	exits 0 dshboard run
	is "$(of t .tokens)" 4800
}

test_an_endless_reply_is_broken_off_at_the_cap() {
	answers 'rules: [{ text: "many words ", repeat: 10000000 }]'
	relayed_agent <<-'EOF'
		on_prompt() { post /chat/completions >/dev/null; }
	EOF
	echo 'maxPlanTokens: 3000' | configure
	reader
	exits 4 dshboard run
	has "$(of t .reason)" maxPlanTokens
}

# The second plan is the built-in worker's.
reach_the_daily_cap() {
	greedy_agent
	configure_model
	echo 'maxDailyTokens: 3000' | configure
	reader
	exits 4 dshboard run
	is "$(chats)" 3
	echo '{ summary: Other, tasks: [{ id: u, title: U, prompt: Go, worker: m }] }' | approved P-2
	exits 4 dshboard run
	is "$(chats)" 3
	shows_reason 'maxDailyTokens is reached' P-1
	shows_reason 'maxDailyTokens is reached' P-2
	has "$(dshboard inbox)" maxDailyTokens
	echo 'rules: [{ text: Enough, report: { status: done, summary: Fine } }]' | script
}

test_max_daily_tokens_pauses_all_plans_until_a_person_lifts_it() {
	reach_the_daily_cap
	dshboard resume P-2
	exits 0 dshboard run
	is "$(plan_status P-1) $(plan_status P-2)" 'completed completed'
}

test_the_users_max_daily_tokens_counts_all_their_workspaces() {
	reach_the_daily_cap
	mkdir "$T/second" && cd "$T/second" || exit
	echo '{ summary: Other, tasks: [{ id: u, title: U, prompt: Go, worker: m }] }' | approved
	exits 4 dshboard run
	shows_reason 'maxDailyTokens is reached' P-1
	echo 'maxDailyTokens: 2000' >.dsh/config.yaml
	exits 4 dshboard run
	is "$(chats)" 3
	dshboard resume P-1
	exits 0 dshboard run
}

test_max_daily_tokens_counts_anew_on_the_next_day() {
	export TZ=WEST+12
	reach_the_daily_cap
	exits 0 env TZ=EAST-12 dshboard run
}

gives_no_reason() {
	[ "$(of t '.reason // ""')" = '' ]
}

test_a_failing_provider_is_shown_until_it_answers() {
	answers 'rules: [{ times: 1, status: 529, body: Busy }, { text: Hello }]'
	mkdir "$T/gate"
	relayed_agent "readable: [$T/gate]" <<-EOF
		on_prompt() {
			post /chat/completions >/dev/null
			until [ -e $T/gate/open ]; do sleep 0.02; done
			post /chat/completions >/dev/null
		}
	EOF
	reader
	background dshboard run --quiet
	eventually logged T-1 'its provider answered with HTTP 529'
	eventually shows_reason 'HTTP 529' P-1
	: >"$T/gate/open"
	eventually gives_no_reason
	in_state t running
}

test_agents_and_the_built_in_worker_share_lanes() {
	answers 'rules: [{ text: Hello, gate: go, report: { status: done, summary: Fine } }]'
	relayed_agent <<-'EOF'
		on_prompt() {
			post /chat/completions >/dev/null &
			post /chat/completions >/dev/null
			wait
			report Done
		}
	EOF
	configure_model 'maxActiveGenerations: 1'
	printf 'maxConcurrentAgents: 3\npreferredWorkers: 3\n' | configure
	approved <<-'EOF'
		{ summary: Plan, tasks: [{ id: a, title: A, prompt: Go }, { id: b, title: B, prompt: Go },
		  { id: c, title: C, prompt: Go, worker: m }] }
	EOF
	background dshboard run --quiet
	eventually waits_for_lane a
	eventually waits_for_lane b
	release go
	eventually is_completed
	is "$(requests 'map(select(.body).open) | "\(length) \(max)"')" '5 1'
}

waits_for_lane() {
	of "$1" .reason | grep -q 'waits for a lane on'
}

test_agents_share_a_server_that_is_no_configured_model() {
	serve <<-'EOF'
		get: { /props: { total_slots: 1, default_generation_settings: { n_ctx: 65536 } } }
		rules: [{ text: Hello, gate: go }]
	EOF
	relayed_agent <<-'EOF'
		on_prompt() { post /chat/completions >/dev/null && report Done; }
	EOF
	echo '{ summary: Plan, tasks: [{ id: a, title: A, prompt: Go }, { id: b, title: B, prompt: Go }] }' | approved
	background dshboard run --quiet
	eventually shows_reason 'waits for a lane on localhost'
	release go
	eventually is_completed
	is "$(requests 'map(select(.body).open) | "\(length) \(max)"')" '2 1'
}

test_the_sheet_says_where_an_agent_is_not_metered() {
	answers 'rules: []'
	relayed_agent </dev/null
	echo '{ summary: Plan, tasks: [{ id: t, title: T, prompt: Go }] }' | plan
	lacks "$(dshboard status P-1)" 'not metered'
	has "$(MY_KEY='' dshboard status P-1)" 'not metered'
}

run_tests "$@"
