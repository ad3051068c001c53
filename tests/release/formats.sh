#!/bin/sh
# What version 0.2.0 stored keeps its meaning, and work goes on from it. store.sh made the fixtures,
# and says what each id stands for.
# shellcheck source=tests/agents/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/agents/lib.sh"

stored=$DSH_SOURCE/tests/release/stored/0.2.0

# short_hash TEXT: as in the names of folders in the state folder.
short_hash() {
	printf %s "$1" | sha256sum | cut -c1-16
}

# restore_with FORGE: makes this the stored workspace. FORGE is the host and port of its issues.
restore_with() {
	git init -q -b main
	git config user.name Tester
	git config user.email tester@example.invalid
	git fast-import --quiet <"$stored/checkout.export"
	git reset -q --hard
	echo 'unattended: true' | configure

	# Running a task makes the folders that the fixtures go into, and the shadow repository.
	echo 'tasks: [{ id: a, run: "true" }]' | approved
	exits 0 dshboard run
	state=$XDG_STATE_HOME/dshboard/ws-$(short_hash "$(pwd -P)")
	sync=$XDG_STATE_HOME/dshboard/sync/$(short_hash "$(pwd -P)/.dsh/tasks.json")
	undo=$(echo "$state"/board-*)
	rm -r "$state/plans" "$state/streams" "$state/shown" "${undo:?}"/*
	git --git-dir "$state/git" fast-import --quiet <"$stored/saved-work.export"

	cp -R "$stored" "$T/stored"
	chmod -R u+w "$T/stored"
	find "$T/stored" -type f -exec sed -i "s/@FORGE@/$1/g" {} +
	mkdir -p "$sync"
	cp "$T"/stored/tasks.* .dsh
	cp -R "$T/stored/state/." "$state"
	cp "$T/stored/user-daily-tokens" "$state/../.daily-tokens"
	cp -R "$T/stored/undo/." "$undo"
	cp -R "$T/stored/sync/." "$sync"
}

# restore: with a model. It also stands for the forge and the proxy, so nothing else can be dialled.
restore() {
	model 'api: messages' <<-'EOF'
		rules: [{ report: { status: done, summary: Again } }]
	EOF
	server_address=127.0.0.1:$(cat "$T/model/port")
	export https_proxy="http://$server_address"
	restore_with "$server_address"
}

# show ID FILTER
show() {
	dshboard show "$1" --json | jq -rc "$2"
}

# states PLAN: its status, and then the state of each task.
states() {
	dshboard status "$1" --json | jq -r '[.status, .tasks[].state] | join(" ")'
}

test_every_kind_of_record_has_a_fixture() {
	source=$DSH_SOURCE/src/plan
	sed -n '/kind_names\[RECORD_KIND_COUNT\]/,/^};/p' "$source/records/json.c" |
		grep -o '"[^"]*"' | sort >kinds
	is "$(wc -l <kinds)" "$(sed -n 's/^#define RECORD_KIND_COUNT //p' "$source/record.h")"
	find "$stored/.." -name '*.jsonl' -exec cat {} + | jq '.e // empty' | sort -u >covered
	is "$(comm -23 kinds covered)" ''
}

test_the_board_and_its_archive() {
	restore
	is "$(show T-1 '[.due, (.comments[] | .by, .text)]')" '["2031-03-05","Tester","Not on a Friday"]'
	is "$(show T-3 '[.title, .parent, .defer, .formerIds]')" '["Write the notes 修复","T-1","2031-03-01",["T-2"]]'
	is "$(show T-9 .tries) $(show T-13 .network)" '2 ["a.test"]'
	is "$(dshboard list --archived | cut -f1,4)" "$(printf 'T-17\tFinished')"

	whole=$(jq -c '.tasks, .plans' .dsh/tasks.json)
	echo damaged >.dsh/tasks.json
	exits 0 dshboard doctor --restore
	is "$(jq -c '.tasks, .plans' .dsh/tasks.json)" "$whole"

	exits 0 dshboard archive --restore T-17
	is "$(show T-17 '[.status, .notes, .parent]')" '["done","Kept for later","T-1"]'
	echo '- [ ] Imported' >list.md
	exits 0 dshboard import list.md
	is "$(dshboard list Imported | cut -f1)" T-4

	# As when git brings back an older board, only the state folder knows the last ids.
	git checkout -q .dsh/tasks.json
	is "$(dshboard add New) $(echo 'tasks: [{ id: a, run: "true" }]' | dshboard plan --file - --json | jq -r .id)" 'T-19 P-8'
}

test_a_reference_follows_the_time_of_its_target() {
	restore
	sed -i 's/"id": "T-3"/"id": "T-30"/; /"formerIds"/{n;s/"T-2"/"T-3"/}' .dsh/tasks.json
	is "$(show T-2 .dependsOn)" '["T-30"]'
}

test_kept_diffs() {
	restore
	sed -i 's/^+b$/+kept/' "$state"/diffs/P-2.*/*.patch
	has "$(dshboard diff T-8)" '+kept'
}

test_a_draft_and_trust() {
	restore
	cp "$stored/config.yaml" .dsh
	lacks "$(dshboard doctor 2>&1)" 'dshboard trust'
	rm "$state/trusted"
	has "$(dshboard doctor 2>&1)" 'dshboard trust'
	rm .dsh/config.yaml
	open_term 80 24 dshboard
	shows ' help'
	keys N
	shows 'Half a thought'
}

test_the_history() {
	restore
	has "$(dshboard history T-2)" 'Our title'
	has "$(dshboard redo)" 'redid add T-18'
	is "$(show T-18 .title)" Undone
	dshboard undo >/dev/null
	has "$(dshboard undo)" 'undid archive T-17 (from another terminal)'
	is "$(show T-17 .notes) $(dshboard list --archived)" 'Kept for later '
	has "$(dshboard undo)" 'undid add T-17'

	is "$(states P-7) $(git ls-files one two | paste -s)" "completed passed passed $(printf 'one\ttwo')"
	has "$(dshboard undo)" 'undid accept P-7'
	is "$(states P-7) $(git ls-files one two)" 'waiting review review '
	exits 0 dshboard redo
	is "$(git log -1 --format=%s) $(cat one two | paste -sd +)" 'Count to two 1+2'
}

test_a_stack_and_its_conversation() {
	restore
	is "$(states P-2)" 'waiting review review review'
	is "$(dshboard result T-8 --json | jq -c '[.files[].path]')" '["beside"]'
	# The final checks ran on a checkout without the files of P-7.
	git rm -q one two
	git commit -qm 'Remove the numbers'
	is "$(dshboard result P-2 --json | jq -c '[.checks[] | .command, .pass]')" '["test -s word",true,"test -f a.txt",true]'
	has "$(dshboard log T-6)" 'Look again'
	exits 4 dshboard accept T-7
	has "$said" 'stands on the work of T-6'

	exits 0 dshboard reject T-6 'Once more'
	exits 4 dshboard run P-2
	is "$(requests '[.[-1].body.messages[].role] | join(" ")')" 'user assistant user assistant user assistant user'
	is "$(requests '.[-1].body.messages[1].content[] | .input.content // empty')" first
	is "$(requests '.[-1].body | tostring | [scan("Look again")] | length')" 1
	dshboard result P-2 >/dev/null
	exits 0 dshboard accept P-2
	is "$(git show HEAD:word HEAD:beside)" firstb
}

test_tries_and_chat() {
	restore
	is "$(dshboard result T-9 --json | jq -c '[.tries[] | select(.chosen).try]')" '[2]'
	exits 0 dshboard reject T-9 'Once more'
	exits 4 dshboard run P-3
	is "$(requests '.[-1].body.messages[1].content[] | .input.content // empty')" first
	dshboard diff T-9 >/dev/null
	exits 0 dshboard accept T-9
	is "$(git show HEAD:word)" first

	exits 0 dshboard chat Thanks
	has "$(requests '.[-1].body.messages | tostring')" 'Good day.'
}

test_caps_on_tokens() {
	restore
	is "$(states P-4)" 'blocked stopped'
	is "$(dshboard status P-4 --json | jq '.tokens == .usage.prompt + 20 and .usage.cost > 0.002')" true

	# It is about noon in this zone, so the day does not change during the test.
	export TZ="UTC$(($(date -u +%-H) - 12))"
	sed -i "s/^[^ ]*/$(date +%F)/" "$state/daily-tokens" "$state/../.daily-tokens"
	exits 0 dshboard resume P-4
	printf 'maxDailyTokens: 10000\nmaxPlanTokens: 3000\n' | configure
	exits 4 dshboard run P-4
	has "$said" maxDailyTokens

	# The plan's cap counts from the stored allowance, so one more request fits.
	exits 0 dshboard resume T-10
	exits 0 dshboard run P-4
}

test_an_agent_and_what_a_person_chose() {
	restore
	is "$(of lacks .reason P-5 | cut -d';' -f1) $(of host .state P-5)" "unknown worker 'gone' failed"
	is "$(dshboard hosts | tr -s ' ' | paste -sd '|')" 'b.test for tasks|c.test for nobody'
	lacks "$(dshboard inbox)" 'c.test'

	acp_program it </dev/null
	echo "agents: { it: { acp: [$T/tools/it] } }" | configure
	exits 0 dshboard resume T-11
	dshboard run P-5 >/dev/null 2>&1 || :
	in_state asks passed P-5
	has "$(dshboard log T-11 | grep session/prompt)" 'Found x'
	has "$(dshboard log T-11 | grep session/prompt)" 'Remove it'

	echo 'tasks: [{ id: a, run: echo >a.txt, writeScopes: [a.txt] }]' | approved P-8
	is "$(jq -c '.terms // empty | [.warm, .verify]' "$state"/plans/open/P-8.*)" '[["node_modules/"],["test -f a.txt"]]'
}

test_a_proposed_setup_still_reaches_less_than_a_persons_own() {
	project
	# It has no composer.json to install from, so the setup fails, and the log names its reach.
	: >composer.lock
	model </dev/null
	export https_proxy="${url%/v1}"
	state=$XDG_STATE_HOME/dshboard/ws-$(short_hash "$(pwd -P)")
	mkdir -p .dsh "$state/plans/open"
	cp "$stored/proposed-setup/tasks.json" .dsh
	cp "$stored/proposed-setup/preparation.json" "$state"
	cp "$stored"/proposed-setup/P-1.* "$state/plans/open"
	chmod -R u+w .dsh "$state"
	exits 0 dshboard run
	has "$(dshboard log T-1)" "it reaches only the project's registries"

	# Where the mode approves, the remembered command is used and no other is proposed.
	rm composer.lock
	printf 'mode: auto\nallowWrites: true\n' | configure
	echo 'tasks: [{ id: a, run: "true" }]' | plan
	exits 0 dshboard run P-2
	has "$(dshboard log T-2)" "it reaches only the project's registries"
}

test_a_rename_and_an_edit_that_was_held_back() {
	project
	state=$XDG_STATE_HOME/dshboard/ws-$(short_hash "$(pwd -P)")
	mkdir -p .dsh "$state/plans/open"
	cp "$stored/held-back-edit/tasks.json" .dsh
	cp "$stored"/held-back-edit/P-1.* "$state/plans/open"
	chmod -R u+w .dsh "$state"
	exits 0 dshboard result T-1
	has "$said" 'R old -> new +1 -0'
	has "$said" 'checked with the committed version of app.yml'
}

test_issues_and_a_pull_request() {
	# shellcheck source=tests/sync/forge.sh
	. "$DSH_SOURCE/tests/sync/forge.sh"
	serve github
	restore_with "${origin#http://}"
	is "$(states P-1) $(show T-5 '.pullRequest | [.number, .state, .ci, .branch]')" 'waiting passed [1,"open","passed","dsh/t-5-pull"]'

	while read -r stored_issue; do
		order "{\"add\": $stored_issue}"
	done <"$stored/issues.jsonl"
	exits 0 dshboard sync push T-4
	is "$(show T-4 .remote.number) $(server '.issues | length')" '2 2'
	exits 0 dshboard sync restore T-2
	exits 0 dshboard sync push T-2
	is "$(issue 1 .title)" 'Their title'
}

run_tests "$@"
