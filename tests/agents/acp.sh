#!/bin/sh
# ACP agents as workers, when all goes well.
# The agents' scripts are expanded when they run.
# shellcheck source=tests/agents/lib.sh disable=SC2016
. "${DSH_SOURCE:-$PWD}/tests/agents/lib.sh"

test_write_and_accept() {
	agent <<-'EOF'
		on_prompt() {
			update agent_thought_chunk '"content":{"type":"text","text":"Hmm"}'
			say '<orchestra-result>{\"status\":\"failed\",\"summary\":\"early\"}</orchestra-result>'
			update tool_call '"toolCallId":"c","title":"write","kind":"edit","status":"pending","rawInput":{}'
			update tool_call_update '"toolCallId":"c","status":"in_progress","locations":[{"path":"'"$PWD"'/a.txt"}]'
			echo LOUD >a.txt
			update tool_call_update '"toolCallId":"c","status":"completed","content":[{"type":"content","content":{"text":"Wrote it"}}]'
			update plan '"entries":[{"content":"Shout","status":"completed"}]'
			update something_new '"x":1'
			update usage_update '"used":5000,"size":9000,"cost":{"amount":0.25,"currency":"USD"}'
			update usage_update '"used":6000,"size":9000,"cost":{"amount":0.5,"currency":"USD"}'
			put '"id":12345678901234567890,"method":"fs/write_text_file","params":{}'
			hear
			report 'Loud now' '"usage":{"inputTokens":100,"cachedReadTokens":50,"outputTokens":10,"totalTokens":160}'
		}
	EOF
	writer 'verify: [grep -q LOUD a.txt]'
	before=$(fingerprint)
	exits 4 dshboard run
	is "$(of t '[.state, .report.summary, .tokens, .usage.cached, .usage.cost] | join(" ")')" 'review Loud now 160 50 0.5'
	is "$(sent session/new)" "{\"cwd\":\"$(pwd -P)\",\"mcpServers\":[]}"
	has "$(prompted 1)" 'Rules that always hold'
	has "$(prompted 1)" 'Make it loud'
	for line in '~ Hmm' '> write a.txt' 'Wrote it' '[x] Shout' '"id":12345678901234567890,"error"'; do
		has "$(dshboard log T-1)" "$line"
	done
	is "$(fingerprint) $(agent_homes)" "$before 1"
	dshboard accept T-1
	is "$(git show HEAD:a.txt) $(agent_homes)" 'LOUD 0'
}

test_only_its_last_message_is_evidence() {
	agent <<-'EOF'
		on_prompt() {
			say '<orchestra-result>{\"status\":\"done\",\"summary\":\"early\"}</orchestra-result>'
			update tool_call '"toolCallId":"c","title":"read"'
			echo changed >a.txt
			say 'I '
			say 'wonder'
			finish end_turn
		}
	EOF
	reader
	exits 4 dshboard run
	is "$(of t .state) $(of t .report.summary) $(head -n1 a.txt)" 'review I wonder one'
}

# second_round CAPABILITIES [SCRIPT]: runs a writer, rejects its result and runs it again.
second_round() {
	agent 'writable: [~/.it]' <<-EOF
		can='$1'
		on_prompt() { echo round >>a.txt; echo x >>~/.it/rounds; report "Round \$(wc -l <~/.it/rounds)"; }
		${2:-}
	EOF
	writer
	exits 4 dshboard run
	dshboard reject T-1 'Even louder'
	exits 4 dshboard run
	is "$(of t .report.summary | xargs) $(dshboard diff T-1 | grep -c '^+round')" 'Round 1 In a later round: Round 2 2'
}

test_reject_resumes() {
	second_round '{"loadSession":true,"sessionCapabilities":{"resume":{}}}'
	is "$(sent session/resume | jq -r .sessionId) $(sent session/new | wc -l)" 'S 1'
	has "$(prompted 2)" 'Even louder'
	lacks "$(prompted 2)" 'Make it loud'
	dshboard dispatch T-1
	exits 4 dshboard run
	is "$(of t .report.summary) $(agent_homes)" 'Round 1 1'
	lacks "$(prompted 3)" 'Even louder'
	dshboard rm P-1
	is "$(agent_homes)" 0
}

test_reject_loads() {
	second_round '{"loadSession":true}'
	is "$(sent session/load | jq -r .sessionId)" S
	lacks "$(dshboard log T-1)" replayed
}

test_a_lost_session_gets_brief_and_note() {
	second_round '{"loadSession":true}' 'on_load() { error -32002 gone; }'
	for part in 'Make it loud' 'Round 1' 'Even louder'; do
		has "$(prompted 2)" "$part"
	done
}

test_a_failed_check_goes_back() {
	agent <<-'EOF'
		on_prompt() {
			case $line in *'failed on your result'*) echo LOUD >a.txt ;; esac
			report Done
		}
	EOF
	writer 'verify: [grep -q LOUD a.txt]'
	exits 4 dshboard run
	has "$(dshboard result T-1)" 'pass  grep -q LOUD a.txt'
	has "$(prompted 2)" 'Make it loud'
}

asks() {
	case $(of t .reason) in *"asks to: $1"*) ;; *) false ;; esac
}

test_permissions() {
	agent <<-'EOF'
		on_prompt() {
			case $line in *'Use the cache'*) report "$all"; return ;; esac
			update tool_call '"toolCallId":"1","kind":"edit","locations":[{"path":"'"$PWD"'/src/new"}]'
			for call in '"toolCallId":"1"' '"toolCallId":"2","kind":"execute","title":"make"' \
				'"toolCallId":"3","kind":"read","locations":[{"path":"a.txt"}]' '"toolCallId":"4"' \
				'"toolCallId":"5","kind":"edit","content":[{"type":"diff","path":"src/../c.txt"}]' \
				'"toolCallId":"6","kind":"delete","locations":[{"path":"a.txt"},{"path":"/else"}]' \
				'"toolCallId":"7","kind":"other","title":"Fetch a page"'; do
				ask "$call"
				all="${all:-}$granted "
			done
			finish end_turn
		}
	EOF
	writer
	background dshboard run --quiet
	eventually asks 'edit c.txt'
	dshboard say T-1 Yes.
	eventually asks 'delete a.txt /else'
	dshboard say T-1 'yes, but not that one'
	eventually asks 'Fetch a page'
	dshboard say T-1 'Use the cache'
	eventually in_state t review
	is "$(of t .report.summary | xargs)" 'yes yes yes no yes no no'
}

# fetching_agent [MORE]: it asks to fetch, fails at that, and reports the answer that it got.
fetching_agent() {
	agent "$@" <<-'EOF'
		on_prompt() {
			ask '"toolCallId":"1","kind":"fetch","title":"Fetch a page"'
			update tool_call_update '"toolCallId":"1","status":"failed"'
			report "$granted"
		}
	EOF
}

test_nobody_is_asked_for_a_fetch_that_the_sandbox_holds() {
	fetching_agent
	reader
	background dshboard run --quiet
	eventually in_state t passed
	is "$(of t .report.summary)" yes
	logged T-1 "perhaps for lack of the network; 'network: true'"
}

test_a_person_is_asked_for_a_fetch_that_could_bypass_the_relay() {
	mkdir ~/.it
	echo '{ "refresh": "first" }' >~/.it/auth.json
	fetching_agent 'writable: ~/.it, logins: [{ file: ~/.it/auth.json, tokens: [refresh], hosts: login.example.test }]'
	reader
	background dshboard run --quiet
	eventually asks 'Fetch a page'
}

test_an_allowed_command_takes_one_line_of_the_log() {
	agent <<-'EOF'
		on_prompt() {
			update tool_call '"toolCallId":"1","kind":"execute","rawInput":{"command":"make","description":"Build"},"title":"make","content":[{"content":{"text":"Build"}}]'
			ask '"toolCallId":"1"'
			update tool_call_update '"toolCallId":"1","status":"completed"'
			ask '"toolCallId":"2","kind":"execute","title":"make check"'
			report Done
		}
	EOF
	reader
	exits 0 dshboard run
	is "$(dshboard log T-1 | grep -v '^got ' | grep 'make\|Build')" '> make
> make check'
}

test_the_output_of_a_command_is_logged_in_each_form() {
	agent <<-'EOF'
		on_prompt() {
			ask '"toolCallId":"1","kind":"execute","title":"make","rawInput":{"command":["/bin/bash","-lc","make"]},"content":[{"content":{"text":"Why"}}]'
			update tool_call_update '"toolCallId":"1","status":"completed"'
			update tool_call '"toolCallId":"2","title":"make all","_meta":{"terminal_output_delta":{"data":"in "}}'
			update tool_call_update '"toolCallId":"2","status":"completed","_meta":{"terminal_output_delta":{"data":"pieces"}}'
			update tool_call '"toolCallId":"3","title":"make check","status":"completed","rawOutput":{"aggregated_output":"whole"}'
			report Done
		}
	EOF
	reader
	exits 0 dshboard run
	is "$(dshboard log T-1 | grep -v '^got \|^--\|orchestra' | xargs)" '> make > make all in pieces > make check whole'
}

test_a_reader_may_not_edit_and_still_reports() {
	agent <<-'EOF'
		on_prompt() {
			case $line in *'That was denied'*) report "$granted"; return ;; esac
			ask '"toolCallId":"1","kind":"edit","locations":[{"path":"a.txt"}]'
			finish cancelled
		}
	EOF
	reader
	exits 0 dshboard run
	is "$(of t .report.summary)" no
}

test_stop_cancels_a_question() {
	agent <<-'EOF'
		on_prompt() { ask '"toolCallId":"1","kind":"other","rawInput":{"command":["rm","x"]}'; }
	EOF
	reader
	background dshboard run --quiet
	eventually asks 'other rm x'
	dshboard stop T-1
	eventually in_state t stopped
	has "$(dshboard log T-1)" '"id":"a-1","result":{"outcome":{"outcome":"cancelled"}}'
	is "$(sent session/cancel)" '{"sessionId":"S"}'
}

test_say_follows_the_turn() {
	mkdir "$T/gate"
	agent "readable: [$T/gate]" <<-EOF
		on_prompt() { say Working; until [ -e $T/gate/open ]; do sleep 0.02; done; report "Turn \$id"; }
	EOF
	reader
	background dshboard run --quiet
	eventually logged T-1 Working
	dshboard say T-1 'Also this'
	: >"$T/gate/open"
	eventually in_state t passed
	is "$(prompted 2) $(of t .report.summary)" 'Also this Turn 4'
}

test_it_resumes_after_our_death() {
	agent <<-EOF
		can='{"sessionCapabilities":{"resume":{}}}'
		on_prompt() {
			case \$line in *interrupted*) report "\$(cat a.txt)"; return ;; esac
			echo half >a.txt
			say Working
			say ' on it'
			sleep $(marker)
		}
	EOF
	writer
	background dshboard run --quiet
	eventually logged T-1 'on it'
	eventually sleeping
	kill -KILL $!
	eventually nothing_sleeps
	exits 4 dshboard run
	is "$(of t .report.summary) $(sent session/resume | wc -l)" 'half 1'
}

test_a_note_is_not_repeated_after_a_stop() {
	agent <<-'EOF'
		can='{"sessionCapabilities":{"resume":{}}}'
		on_prompt() { case $line in *'Take long'*) say 'Taking long' ;; *) report Done ;; esac; }
	EOF
	writer
	exits 4 dshboard run
	dshboard reject T-1 'Take long'
	background dshboard run --quiet
	eventually logged T-1 'Taking long'
	dshboard stop T-1
	eventually in_state t stopped
	dshboard say T-1 'Be quick'
	exits 4 dshboard run
	is "$(prompted 3)" 'Be quick'
}

test_limits_pause() {
	agent <<-'EOF'
		can='{"sessionCapabilities":{"resume":{}}}'
		on_prompt() {
			if [ ! -e src/1 ]; then
				: >src/1
				finish max_tokens
			elif [ ! -e src/2 ]; then
				: >src/2
				update agent_message_chunk '"_meta":{"usage":{"inputTokens":900,"outputTokens":200}}'
			else
				report Done
			fi
		}
	EOF
	echo 'maxPlanTokens: 1000' | configure
	writer
	for reason in 'its own limit' maxPlanTokens; do
		exits 4 dshboard run
		has "$(of t .reason)" "$reason"
		dshboard resume P-1
	done
	exits 4 dshboard run
	is "$(of t .state) $(of t .tokens) $(sent session/cancel | wc -l)" 'review 1100 1'
}

run_tests "$@"
