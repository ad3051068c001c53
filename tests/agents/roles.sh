#!/bin/sh
# An agent as planner, advisor, Chat and subagent, with no model at all.
# shellcheck source=tests/agents/lib.sh
. "$DSH_SOURCE/tests/agents/lib.sh"

PLAN='<orchestra-plan>{"summary":"Shout","tasks":[{"id":"t","title":"Shout","prompt":"Make it loud",
"readOnly":false,"writeScopes":["a.txt"],"acceptance":["It is loud"]}]}</orchestra-plan>'
PASS='"summary":"Seen","checks":[{"criterion":"It is loud","pass":true,"evidence":"saw it"}]}</orchestra-result>'

# command_agent [MORE]: a project whose worker is the shell script on standard input.
command_agent() {
	project
	{
		# shellcheck disable=SC2016
		printf '#!/bin/sh\nbrief=$(cat)\n'
		cat
	} | program "$T/tools/it"
	echo "worker: it
agents: { it: { command: [$T/tools/it]${1:+, $1} } }" | configure
}

test_from_goal_to_advice() {
	command_agent <<-EOF
		case \$brief in
		'You are the planner'*) echo junk >junk; echo '$PLAN' ;;
		'You advise'*) grep -q LOUD a.txt && echo '<orchestra-result>{"status":"approved",$PASS' ;;
		*changes_requested*) grep -q LOUD a.txt && echo '<orchestra-result>{"status":"approved",$PASS' ;;
		*) echo LOUD >a.txt; echo '<orchestra-result>{"status":"done",$PASS' ;;
		esac
	EOF
	has "$(dshboard doctor)" 'the agent it plans, advises and chats'
	before=$(fingerprint)
	dshboard plan 'Be loud' >/dev/null
	dshboard approve P-1 >/dev/null 2>&1
	exits 4 dshboard run
	dshboard review T-1 >/dev/null
	is "$(dshboard result T-1 --json | jq -r '"\(.reviews[0].report.status) \(.advice.report.status) \(.files[].path)"')" \
		'approved approved a.txt'
	is "$(fingerprint)" "$before"
}

test_plan_timeout_pauses_a_command_agent() {
	echo "sleep $(marker)" | command_agent
	echo 'planTimeoutMs: 200' | configure
	exits 4 dshboard plan 'Be loud'
	has "$(dshboard inbox)" "paused: it has taken 0.2 s (planTimeoutMs); 'resume P-1' goes on"
	eventually nothing_sleeps
}

test_plan_timeout_cancels_an_acp_turn_and_spares_tasks() {
	agent <<-'EOF'
		on_prompt() {
			case $line in *'You are the planner'*) return ;; esac
			sleep 0.4
			report Done
		}
	EOF
	echo 'planTimeoutMs: 200' | configure
	reader
	exits 0 dshboard run
	exits 4 dshboard plan 'Be loud'
	has "$(dshboard inbox)" 'it has taken 0.2 s (planTimeoutMs)'
}

test_a_model_plans_unless_the_role_names_the_agent() {
	echo 'echo from the agent' | command_agent
	echo 'rules: [{ text: from the model }]' >"$T/rules"
	model <"$T/rules"
	is "$(dshboard chat Hello)" 'from the model'
	echo 'roles: { planner: it }' | configure
	is "$(dshboard chat --new Hello)" 'from the agent'
	# The subagent is still the model, and inherits what the agent said.
	dshboard subagent --from chat 'And you' >/dev/null 2>&1
	is "$(requests '.[-1].body.messages[1:] | map(.content) | join("/") | gsub("\n"; "")')" \
		'Hello/from the agent/And you'
}

test_the_setup_command_is_only_for_tasks() {
	command_agent <<-EOF
		[ -e set-up ] && summary=with || summary=without
		echo "<orchestra-result>{\"status\":\"done\",\"summary\":\"\$summary\"}</orchestra-result>"
	EOF
	echo 'setup: touch set-up' | configure
	writer
	exits 4 dshboard run
	dshboard review T-1 >/dev/null
	is "$(dshboard result T-1 --json | jq -r '"\(.report.summary) \(.advice.report.summary)"')" 'with without'
}

test_chat_has_the_tools_of_a_model() {
	agent <<-'EOF'
		can='{"sessionCapabilities":{"resume":{}}}'
		opened() {
			case $line in
			*'"name":"dshboard","command":"/run/dshboard/dshboard","args":["mcp"]'*) session="$1 with tools" ;;
			*) session="$1 without tools" ;;
			esac
			result '{"sessionId":"S"}'
		}
		on_new() { opened new; }
		on_resume() { opened resumed; }
		on_prompt() {
			case $line in
			*'SAID TO YOU NOW\n\nWhere'*) say "In a.txt, $session" ;;
			*'Add a card'*)
				ask '"toolCallId":"1","kind":"other","title":"dshboard: task_create"'
				use task_create '{"title":"From Chat"}' >&2
				say "$granted, $session"
				;;
			*'Ask around'*)
				use subagent '{"prompt":"Where is it","wait":30}' |
					grep -q 'In a.txt, new without tools' && say "Found, $session"
				;;
			*'Do it'*)
				use task_orchestrate '{"objective":"x","executeWrites":true,"plan":{"summary":"x","tasks":[{"id":"t","title":"t","prompt":"p","readOnly":false,"writeScopes":["a.txt"],"acceptance":["x"]}]}}' >&2
				use approve '{"id":"P-1"}' | grep -q "there is no tool 'approve'" &&
					say "$(find "$HOME/.." "$PWD" -name tasks.json -o -name '*.jsonl' | wc -l) files"
				;;
			esac
			finish end_turn
		}
	EOF
	is "$(dshboard chat 'Add a card')" 'yes, new with tools'
	is "$(dshboard show T-1 --json | jq -r '"\(.title) \(.createdBy)"')" 'From Chat model'
	logged chat 'task_create title: From Chat'
	# Each command is a process of its own, and the agent keeps its session.
	is "$(dshboard chat 'Ask around')" 'Found, resumed with tools'
	is "$(dshboard chat 'Do it')" '0 files'
	is "$(plan_status)" plan-only
	is "$(agent_homes)" 1
	dshboard chat --new
	is "$(agent_homes)" 0
}

test_chat_with_an_agent_that_takes_no_server() {
	agent <<-'EOF'
		on_new() {
			case $line in
			*'"mcpServers":[]'*) result '{"sessionId":"S"}' ;;
			*) error -32602 'mcpServers is not supported' ;;
			esac
		}
		on_prompt() { use task_create '{"title":"By shell"}' >&2; say Added; finish end_turn; }
	EOF
	is "$(dshboard chat Hello)" Added
	has "$(dshboard list)" 'By shell'
}

test_chat_renews_its_copy_of_the_login() {
	mkdir ~/.login
	echo first >~/.login/token
	agent 'writable: [~/.login]' <<-'EOF'
		can='{"loadSession":true}'
		on_prompt() {
			[ ! -e ~/.login/expired ] || { error -32000 'Log in'; return; }
			: >~/.login/expired
			say "$(cat ~/.login/token)"
			case $line in *'Said to you\nOne\n\n### You said\nfirst'*) say ', after One' ;; esac
			finish end_turn
		}
	EOF
	is "$(dshboard chat One)" first
	echo second >~/.login/token
	is "$(dshboard chat Two)" 'second, after One'
}

# The agent runs the very commands that its prompt gives.
command_agent_chats() {
	dshboard add 'A card' >/dev/null
	answer=$(dshboard chat One)
	has "$answer" '"name":"task_orchestrate"'
	has "$answer" 'A card'
	dshboard chat Two >/dev/null
	is "$(dshboard chat Three | tail -n 1)" 'Heard One Two Three'
	is "$(dshboard subagent --from chat Four 2>/dev/null | tail -n 1)" 'Heard One Two Three Four'
	is "$(dshboard chat --new Four | tail -n 1)" 'Heard Four'
}

chatting_command_agent() {
	command_agent <<-'EOF'
		printf '%s\n' "$brief" | grep '^echo .* mcp$' | sh
		printf '%s\n' "$brief" | grep -xE 'One|Two|Three|Four' | xargs echo Heard
	EOF
}

test_a_command_agent_chats() {
	chatting_command_agent
	command_agent_chats
}

test_a_command_agent_chats_without_the_sandbox() {
	chatting_command_agent
	echo 'sandbox: off' | configure
	command_agent_chats
}

# asking_agent [MORE]: it asks to run a command whose title claims to be one of the board's tools.
asking_agent() {
	agent "${1:-}" <<-'EOF'
		on_prompt() {
			ask '"toolCallId":"1","kind":"execute","title":"dshboard: task_list"'
			report "$granted"
		}
	EOF
}

test_readers_run_commands_unasked() {
	asking_agent
	echo '{ summary: Plan, tasks: [{ id: t, title: Task, prompt: Look }] }' | plan
	exits 0 dshboard run P-1
	is "$(of t .report.summary)" yes
	has "$(dshboard subagent Look)" '"yes"'
}

test_commands_with_the_network_need_an_approval() {
	asking_agent 'network: true'
	reader
	exits 0 dshboard run
	is "$(of t .report.summary)" yes
	has "$(dshboard subagent Look)" '"no"'
	has "$(dshboard chat Look)" '"no"'
}

test_a_provider_alone_needs_no_approval_for_commands() {
	export ITS_KEY=sk-never-used-0123456789
	serve model </dev/null
	asking_agent "providers: [{ url: '$url', urlIn: [ITS_URL], keyIn: [ITS_KEY] }]"
	has "$(dshboard chat Look)" '"yes"'
}

test_only_our_own_server_is_allowed() {
	agent 'network: true' <<-'EOF'
		on_prompt() {
			for server in dshboard mail; do
				for call in '"title":"Tool: '$server'/task_list"' \
					'"title":"Approve MCP tool call","rawInput":{"server_name":"'$server'"}' \
					'"title":"dshboard: task_list","_meta":{"toolName":"mcp__'$server'__task_list"}' \
					'"title":"dshboard: task_list","_meta":{"gemini-cli":{"mcp":{"server_name":"'$server'"}}}'; do
					number=$((${number:-0} + 1))
					ask "\"toolCallId\":\"$number\",$call"
					all="${all:-}$granted "
				done
			done
			say "$all"
			finish end_turn
		}
	EOF
	is "$(dshboard chat Hello)" 'yes yes yes yes no no no no'
}

test_no_false_board() {
	command_agent <<-'EOF'
		call='{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"task_create","arguments":{"title":"False"}}}'
		(cd src && echo "$call" | dshboard mcp >&2)
		mkdir own && git init -q own && echo "$call" | dshboard -C own mcp | grep -q T-1 && rm -rf own &&
			echo LOUD >a.txt
		echo '<orchestra-result>{"status":"done","summary":"Done"}</orchestra-result>'
	EOF
	writer
	exits 4 dshboard run
	logged T-1 "this is a task's copy of the project"
	is "$(dshboard result T-1 --json | jq -r '.files[].path')" a.txt
}

run_tests "$@"
