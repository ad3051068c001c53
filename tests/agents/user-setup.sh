#!/bin/sh
# An agent works in a task as it does at the user's terminal, or the log says what it lacks.
# shellcheck source=tests/agents/lib.sh
. "${DSH_SOURCE:-.}/tests/agents/lib.sh"

# preset NAME PROGRAM: a project whose worker is that preset, played by the scripted agent.
preset() {
	project
	acp_program "$2"
	PATH=$T/tools:$PATH
	echo "worker: $1" | configure
	export ANTHROPIC_API_KEY=made-up-key ANTHROPIC_BASE_URL=http://127.0.0.1:9
	export GEMINI_API_KEY=made-up-key GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:9
}

test_each_part_is_there_or_is_named() {
	preset claude claude-agent-acp <<-'EOF'
		on_prompt() { report "$ANTHROPIC_MODEL $(~/tools/hook; cat ~/notes.md) $(cd ~/.claude && find . -name '*.md' | sort | xargs)"; }
	EOF
	mkdir -p ~/.claude/skills/debug ~/.claude/debug ~/dotfiles/linked ~/big ~/shown .claude
	touch ~/.claude/skills/debug/a.md ~/.claude/debug/old.md ~/dotfiles/linked/b.md ~/private.txt ~/shown/hook.sh
	truncate -s 101M ~/big/c.md
	ln -s ../../dotfiles/linked ~/big ~/.claude/skills
	ln -s .. ~/dotfiles/linked/up
	ln -s ~ ~/.claude/home
	echo 'echo hooked' | program ~/tools/hook
	echo hidden >~/notes.md
	echo '@~/notes.md' >~/.claude/CLAUDE.md
	jq -n '{ hooks: [{ command: "\"$HOME\"/tools/hook --now" }, "~/shown/hook.sh"], deny: ["Read(~/private.txt)"] }' \
		>~/.claude/settings.json
	echo 'agents: { claude: { readable: [~/shown] } }' | configure
	printf 'CLAUDE.local.md\n.claude\n' >>.git/info/exclude
	echo 'Call me Sam.' >CLAUDE.local.md
	echo '{}' >.claude/settings.local.json
	reader
	ANTHROPIC_MODEL=mine ANTHROPIC_CUSTOM_HEADERS='a: b' exits 0 dshboard run

	is "$(of t .report.summary)" 'mine hooked ./CLAUDE.md ./skills/debug/a.md ./skills/linked/b.md'
	has "$(prompted 1)" 'Call me Sam.'
	log=$(dshboard log T-1)
	has "$(echo "$log" | grep 'variables of yours')" ANTHROPIC_CUSTOM_HEADERS
	lacks "$(echo "$log" | grep 'variables of yours')" ANTHROPIC_MODEL
	has "$log" "its settings name: $HOME/notes.md; 'agents.claude.readable' adds them"
	has "$log" "git ignores: .claude/settings.local.json; 'copyIgnored' adds them"
	has "$log" 'skills/big: it holds over 100 MiB'
	has "$log" 'linked/up: it leads in a circle'
	has "$log" '.claude/home: it leads to a private folder'
}

test_local_notes_are_not_read_through_a_link() {
	preset claude claude-agent-acp </dev/null
	echo 'Dear diary' >~/diary
	echo CLAUDE.local.md >>.git/info/exclude
	ln -s ~/diary CLAUDE.local.md
	reader
	exits 0 dshboard run
	lacks "$(prompted 1)" 'Dear diary'
	logged T-1 'is not given CLAUDE.local.md'
}

test_the_project_is_trusted_only_in_the_sandbox() {
	preset gemini gemini <<-'EOF'
		on_prompt() { report "${GEMINI_CLI_TRUST_WORKSPACE:-no}"; }
	EOF
	reader
	exits 0 dshboard run
	is "$(of t .report.summary)" true
	echo 'sandbox: off' | configure
	dshboard dispatch T-1
	exits 0 dshboard run
	is "$(of t .report.summary)" no
}

test_the_classifier_is_spared_only_where_we_allow_commands() {
	preset claude claude-agent-acp <<-'EOF'
		mode=auto
		on_new() { result '{"sessionId":"S","modes":{"currentModeId":"auto"}}'; }
		on_set_mode() { mode=${line##*modeId\":\"} && result '{}'; }
		on_prompt() { report "${mode%%\"*}"; }
	EOF
	reader
	exits 0 dshboard run
	is "$(of t .report.summary)" acceptEdits
	echo 'sandbox: off' | configure
	dshboard dispatch T-1
	exits 0 dshboard run
	is "$(of t .report.summary)" auto
}

test_a_command_shows_while_it_is_pending() {
	agent <<-'EOF'
		on_prompt() {
			update tool_call '"toolCallId":"1","kind":"execute","title":"Terminal","status":"pending","rawInput":{}'
			update tool_call_update '"toolCallId":"1","rawInput":{"description":"Build"}'
			update tool_call_update '"toolCallId":"1","title":"make slowly","rawInput":{"command":"make slowly"}'
		}
	EOF
	reader
	background dshboard run --quiet
	eventually logged T-1 'make slowly'
	lacks "$(dshboard log T-1)" Terminal
	dshboard stop T-1
	eventually in_state t stopped
}

test_what_stays_in_the_sandbox_waits_for_nobody() {
	agent <<-'EOF'
		on_prompt() {
			for call in '"kind":"edit","locations":[{"path":"/tmp/try.py"}]' '"kind":"switch_mode"' \
				'"kind":"edit","locations":[{"path":"/tmp/try.py"},{"path":"a.txt"}]'; do
				number=$((${number:-0} + 1))
				ask "\"toolCallId\":\"$number\",$call"
				all="${all:-}$granted "
			done
			report "$all"
		}
	EOF
	reader
	exits 0 dshboard run
	is "$(of t .report.summary | xargs)" 'yes yes no'
}

# The npm wrapper of codex-acp ends at SIGTERM, and leaves its native child running.
test_a_child_that_outlives_sigterm_is_ended_without_the_sandbox() {
	agent <<-EOF
		on_prompt() { (trap '' TERM && exec sleep $(marker)) & wait; }
	EOF
	echo 'sandbox: off' | configure
	reader
	background dshboard run --quiet
	eventually sleeping
	dshboard stop T-1
	eventually in_state t stopped
	eventually nothing_sleeps
}

run_tests "$@"
