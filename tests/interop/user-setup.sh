#!/bin/sh
# Real agents keep the user's own set-up in a task, show a command as it starts, and ask nobody.
# shellcheck source=tests/interop/lib.sh
. "$DSH_SOURCE/tests/interop/lib.sh"

if [ -z "${DSH_ISOLATED:-}" ]; then
	need_npm claude @agentclientprotocol/claude-agent-acp@0.117.1
	need_npm codex @zed-industries/codex-acp@0.16.0
	need_npm codex-next @agentclientprotocol/codex-acp@2.14.1
	need_npm gemini @google/gemini-cli@0.72.0
	need_conda ripgrep ripgrep
	isolate "$@"
fi
leave_root "$@"
PATH=$interop/node/env/bin:$interop/ripgrep/env/bin:$PATH
DSH_PATIENCE=180

# scripted AGENT INSTALLATION SHELL: the worker and its model, and sets $url. SHELL is a jq filter
# that makes a call of a command.
scripted() {
	project
	PATH=$interop/$2/node_modules/.bin:$PATH
	printf 'worker: %s\nrequireReview: false\n' "$1" | configure
	mkdir "$T/model"
	jq -n --arg hang "tail -f $PWD/src/b.txt" "def shell: $3;"'
		"<orchestra-result>{\"status\":\"done\",\"summary\":\"Seen\"}</orchestra-result>" as $report |
		[{ when: "Work it out", call: ("python3 -c \"print(1234 * 1001)\"" | shell), text: $report },
		 { when: "Hang now", call: ($hang | shell), text: $report }]' >"$T/model/script.json"
	background node "$DSH_SOURCE/tests/interop/agent-model.js" "$T/model"
	eventually test -s "$T/model/port"
	url=http://127.0.0.1:$(cat "$T/model/port")
}

was_told() {
	grep -q "$1" "$T/model/requests" || die "the model was never told '$1': $(dshboard log T-1)"
}

reads_unasked() {
	echo '{ summary: Look, tasks: [{ id: t, title: Look, prompt: Work it out }] }' | approved
	timeout 180 dshboard run --quiet || die "$(dshboard log T-1)"
	dshboard log T-1
	was_told 1235234
	logged T-1 1235234
	is "$(dshboard inbox)" ''
}

hanging() {
	pgrep -fx "tail -f $PWD/src/b.txt" >/dev/null
}

# Every process of the agent has its installation's folder in its command line.
agent_has_ended() {
	! pgrep -u "$(id -u)" -f "$interop/$1/node_modules" | sed 's|.*|/proc/&/environ|' | xargs -r grep -ls "$T" | grep -q .
}

shows_a_command_and_stops() {
	echo '{ summary: Hang, tasks: [{ id: h, title: Hang, prompt: Hang now }] }' | approved
	id=$(dshboard list --json | jq -r '.[] | select(.title == "Hang").id')
	background dshboard run --quiet
	eventually hanging
	eventually logged "$id" 'tail -f'
	exits 1 agent_has_ended "$1"
	dshboard stop "$id"
	eventually agent_has_ended "$1"
}

# skill FOLDER NAME
skill() {
	mkdir -p "$1"
	printf -- '---\nname: %s\ndescription: The skill called %s\n---\nDo it.\n' "$2" "$2" >"$1/SKILL.md"
}

test_claude_code() {
	scripted claude claude '{ name: "Bash", input: { command: ., description: "Try" } }'
	export ANTHROPIC_API_KEY=made-up-key ANTHROPIC_BASE_URL="$url" ANTHROPIC_MODEL=claude-haiku-mine
	skill ~/.claude/skills/debug debug
	skill ~/dotfiles/linked linked
	ln -s ~/dotfiles/linked ~/.claude/skills
	mkdir ~/tools
	echo 'echo The hook has spoken' >~/tools/hook.sh
	jq -n '{ hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command: "sh ~/tools/hook.sh" }] }] } }' \
		>~/.claude/settings.json
	echo CLAUDE.local.md >>.git/info/exclude
	echo 'Call me Sam.' >CLAUDE.local.md
	reads_unasked
	was_told '"model":"claude-haiku-mine"'
	was_told 'The skill called debug'
	was_told 'The skill called linked'
	was_told 'Call me Sam'
	was_told 'The hook has spoken'
	lacks "$(dshboard log T-1)" '[session/'
	shows_a_command_and_stops claude
}

test_claude_code_asks_no_classifier() {
	scripted claude claude '{ name: "Bash", input: { command: ., description: "Try" } }'
	export ANTHROPIC_API_KEY=made-up-key ANTHROPIC_BASE_URL="$url"
	reads_unasked
	logged T-1 '> python3'
	is "$(grep -c '<block>' "$T/model/requests")" 0
}

test_claude_code_makes_no_worktree_in_its_copy() {
	scripted claude claude '{ name: "EnterWorktree", input: {} }'
	export ANTHROPIC_API_KEY=made-up-key ANTHROPIC_BASE_URL="$url"
	echo "{ summary: Work, tasks: [{ id: t, title: Work, prompt: Work it out, writeScopes: ['**'] }] }" | approved
	timeout 180 dshboard run --quiet || :
	logged T-1 'EnterWorktree is disabled'
	lacks "$(dshboard result T-1)" worktrees
}

test_gemini_cli() {
	scripted gemini gemini '{ name: "run_shell_command", input: { command: . } }'
	export GEMINI_API_KEY=made-up-key GOOGLE_GEMINI_BASE_URL="$url"
	echo 'Our notes for Gemini.' >GEMINI.md
	reads_unasked
	was_told 'Our notes for Gemini'
	lacks "$(dshboard log T-1)" '[STARTUP]'
}

codex_works() {
	scripted codex "$1" '{ name: "exec_command", input: { cmd: ., sandbox_permissions: "require_escalated" } }'
	export OPENAI_API_KEY=made-up-key
	mkdir ~/.codex
	echo "openai_base_url = '$url/v1'" >~/.codex/config.toml
	reads_unasked
	lacks "$(dshboard log T-1)" ERROR
	shows_a_command_and_stops "$1"
}

test_codex() {
	codex_works codex
}

test_the_successor_of_codex_acp() {
	codex_works codex-next
}

run_tests "$@"
