#!/bin/sh
# State that the release made goes on with this program, and the examples of its manual still work.
# $DSH_RELEASE is a folder with the release's source and its program; `make upgrade` builds one.
# shellcheck source=tests/sync/forge.sh
. "$DSH_SOURCE/tests/engine/lib.sh"

released() {
	"$DSH_RELEASE/dshboard" "$@"
}

test_a_waiting_result_and_its_conversation_go_on() {
	project
	model <<-'EOF'
		rules:
		- { when: Write the first, turn: 0, calls: [{ name: write_file, arguments: { path: a.txt, content: first } }] }
		- { when: Write the first, turn: 2, calls: [{ name: write_file, arguments: { path: a.txt, content: mended } }] }
		- { report: { status: done, summary: Written } }
	EOF
	released plan --file - >/dev/null <<-'EOF'
		tasks:
		- { id: first, prompt: Write the first, writeScopes: [a.txt], verify: [test -s a.txt] }
		- { id: second, run: cp a.txt c.txt, writeScopes: [c.txt], dependsOn: first }
	EOF
	released approve P-1 >/dev/null 2>&1
	exits 4 released run
	has "$(dshboard diff T-1)" +first
	exits 0 dshboard reject T-1 Mend it
	exits 4 dshboard run
	has "$(requests '.[-1].body.messages[2].tool_calls[0].function.arguments')" first
	# The plan was approved when a dependent waited for acceptance.
	in_state second queued
	has "$(dshboard diff T-1)" +mended
	exits 0 dshboard accept T-1
	exits 4 dshboard run
	exits 0 dshboard accept T-2
	is "$(git show HEAD:c.txt)" mended
}

test_the_history_is_undone() {
	project
	released add One --notes Kept >/dev/null
	echo 'tasks: [{ id: t, run: echo new >a.txt, writeScopes: [a.txt] }]' | released plan --file - >/dev/null
	released approve P-1 >/dev/null 2>&1
	exits 4 released run
	exits 0 released accept T-2
	released rm T-1 >/dev/null
	exits 0 dshboard undo
	is "$(dshboard show T-1 --json | jq -r .notes)" Kept
	exits 0 dshboard undo
	is "$(head -n 1 a.txt)" one
	exits 0 dshboard redo
	is "$(git show HEAD:a.txt)" new
	# A colleague who stays on the release can use the board as this program saved it.
	dshboard add Two >/dev/null
	is "$(released add Three)" T-4
}

# A colleague may still run the release on a committed board.
test_the_release_keeps_our_members() {
	project
	mkdir .dsh
	cp "$DSH_SOURCE"/tests/release/stored/0.2.0/tasks.json .dsh
	untouched='del(.tasks[] | .priority, .updatedAt) | .tasks, .plans'
	before=$(jq -Sc "$untouched" .dsh/tasks.json)
	for id in $(released list | cut -f1); do
		exits 0 released edit "$id" --priority P0
	done
	exits 0 released rm T-3
	exits 0 released undo
	is "$(jq -Sc "$untouched" .dsh/tasks.json)" "$before"

	# It must not take a list of hosts for the whole network.
	has "$(released approve P-5 2>&1)" 'network must be true or false'
}

test_a_bound_issue_stays_bound() {
	. "$DSH_SOURCE/tests/sync/forge.sh"
	serve github
	released add One >/dev/null
	exits 0 released sync push T-1
	change 1 '{"title": "Theirs"}'
	dshboard edit T-1 --notes Ours >/dev/null
	exits 0 dshboard sync
	is "$(task T-1 .title) $(server '.issues | length')" 'Theirs 1'
	has "$(issue 1 .body)" Ours
}

test_the_examples_of_its_manual_work() {
	DSH_SOURCE=$DSH_RELEASE sh "$DSH_RELEASE/tests/board/manual.sh" test_the_examples_work >&2
}

run_tests "$@"
