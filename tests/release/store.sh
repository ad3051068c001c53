#!/bin/sh
# store.sh FOLDER: uses the program until it has stored one of everything, and copies that to FOLDER
# as fixtures for formats.sh. Run it in the build folder, with DSH_SOURCE set. The fixtures of a
# version that was released are never made again; a later version gets a folder of its own.
# shellcheck source=tests/safety/network_lib.sh
. "$DSH_SOURCE/tests/safety/network_lib.sh"
# shellcheck source=tests/agents/lib.sh
. "$DSH_SOURCE/tests/agents/lib.sh"
# shellcheck source=tests/sync/origin.sh
. "$DSH_SOURCE/tests/sync/origin.sh"

# next_plan [ARGS...]: saves standard input as $plan, and approves it with those arguments.
next_plan() {
	plan=$(dshboard plan --file - --json | jq -r .id)
	exits 0 dshboard approve "$plan" "$@"
}

start_servers() {
	serve github
	cloned
	# Whatever a task asks of another host could only reach this server.
	peer upstream
	export https_proxy="http://127.0.0.1:$port"
	worker
	sed -i '/^models/d' "$XDG_CONFIG_HOME/dshboard/config.yaml"
	url=http://127.0.0.1:$(cat "$T/model/port")/v1
	acp_program it <<-'EOF'
		on_prompt() {
			case $line in
			*'Remove it'*) ask '"toolCallId":"1","kind":"other","rawInput":{"command":["rm","x"]}' ;;
			*) report 'Found x' ;;
			esac
		}
	EOF
	configure <<-EOF
		models: { m: { baseUrl: '$url', model: scripted, api: messages, price: { input: 1, output: 2 } } }
		worker: m
		maxDailyTokens: 1000000
		maxAwaitingReview: 9
	EOF
	script <<-'EOF'
		rules:
		- { when: Talk on, calls: [{ name: list_files }] }
		- { last: Hello, text: Good day. }
		- { when: Write the word, turn: 0, reasoning: A short one will do., calls: [{ name: write_file, arguments: { path: word, content: first } }] }
		- { report: { status: done, summary: Written } }
	EOF
}

# T-1 to T-4. Both clones issue T-2, so the merge gives ours the id T-3. Theirs depends on it.
make_cards() {
	dshboard add Release --due 2031-03-05 --assignee sam
	git add .dsh
	git commit -qm 'Add the board'
	git clone -q . "$T/other"
	(
		cd "$T/other" || exit
		XDG_STATE_HOME=$T/other-state dshboard add Theirs
		git -c user.name=Tester -c user.email=tester@example.invalid commit -qam 'Add a task'
	)
	dshboard add 'Write the notes 修复' --parent T-1 --defer 2031-03-01
	git commit -qam 'Add a subtask'
	git pull -q --no-rebase "$T/other" main || dshboard merge
	git commit -qm 'Merge the boards'
	git push -q origin main
	dshboard comment T-1 'Not on a Friday'
	dshboard edit T-2 --after T-3
	echo '- [ ] Imported' >list.md
	dshboard import list.md
	rm list.md
}

# T-2 is bound to issue 1, and lost its title in a conflict.
make_issues() {
	dshboard sync push T-2
	dshboard edit T-2 --title 'Our title'
	change 1 '{"title": "Their title"}'
	dshboard sync
}

# Issue 2 was made for T-4, but the answer never came.
lose_a_push() {
	order '{"fault": {"match": "POST", "drop": "after"}}'
	exits 1 dshboard sync push T-4
}

# P-1 with T-5: a pull request whose CI has passed.
make_pull_request() {
	mkdir node_modules
	echo 1 >node_modules/index.js
	echo node_modules >.git/info/exclude
	next_plan --verify 'test -f a.txt' <<-'EOF'
		tasks: [{ id: pull, run: echo more >>a.txt, writeScopes: [a.txt] }]
	EOF
	exits 4 dshboard run "$plan"
	dshboard accept T-5 --pr
	happens 1 '"job": {"name": "unit", "status": "passed"}'
	dshboard sync
}

# P-2 with T-6 to T-8: a stack that was checked as a whole. T-8 was discarded and brought back,
# and a file was dropped from it.
make_stack() {
	next_plan <<-'EOF'
		summary: A stack
		tasks:
		- { id: low, prompt: Write the word, writeScopes: [word], verify: [test -s word] }
		- { id: high, run: cp word copy, writeScopes: [copy], dependsOn: low }
		- { id: beside, run: echo b >beside; echo x >extra, writeScopes: [beside, extra] }
	EOF
	exits 4 dshboard run "$plan"
	dshboard stop T-8
	dshboard undo
	dshboard drop T-8 extra
	dshboard say T-6 'Look again'
	exits 4 dshboard run "$plan"
	dshboard result "$plan"
}

# P-3 with T-9: the second of two tries was chosen.
make_tries() {
	next_plan <<-'EOF'
		tasks: [{ id: tried, prompt: Write the word, writeScopes: [word], tries: 2 }]
	EOF
	exits 4 dshboard run "$plan"
	dshboard choose T-9 1
	dshboard choose T-9 2
}

# P-4 with T-10: it reached the cap on tokens, was given more, and was then stopped.
make_stopped_plan() {
	next_plan <<-'EOF'
		tasks: [{ id: talk, prompt: Talk on }]
	EOF
	cp "$XDG_CONFIG_HOME/dshboard/config.yaml" "$T/capped.yaml"
	echo 'maxPlanTokens: 3000' >>"$T/capped.yaml"
	exits 4 dshboard --config "$T/capped.yaml" run "$plan"
	dshboard --config "$T/capped.yaml" resume "$plan"
	dshboard stop "$plan"
}

asks() {
	case $(of asks .reason "$plan") in *'asks to'*) ;; *) false ;; esac
}

# P-5 with T-11 to T-13: an agent's question, a worker that has gone, and a host that was refused.
make_waiting_plan() {
	cp "$XDG_CONFIG_HOME/dshboard/config.yaml" "$T/agents.yaml"
	echo "agents: { it: { acp: [$T/tools/it] }, gone: { acp: [$T/tools/it] } }" >>"$T/agents.yaml"
	plan=$(dshboard --config "$T/agents.yaml" plan --file - --json <<-'EOF' | jq -r .id
		tasks:
		- { id: asks, prompt: Ask, worker: it }
		- { id: lacks, prompt: Wait, worker: gone }
		- { id: host, run: 'curl -sf https://b.test || curl -sf https://c.test', network: [a.test] }
	EOF
	)
	dshboard --config "$T/agents.yaml" approve "$plan"
	sed -i 's/, gone: [^}]*}//' "$T/agents.yaml"
	dshboard --config "$T/agents.yaml" run "$plan" || :
	dshboard say T-11 'Remove it'
	background dshboard --config "$T/agents.yaml" run "$plan" --quiet
	runner=$!
	eventually asks
	dshboard stop T-11
	wait "$runner" || :
	dshboard allow T-13 b.test --always
	dshboard allow T-13 c.test --never
	dshboard dispatch T-12
}

# P-6 with T-14 was removed. P-7 with T-15 and T-16 was accepted as one commit, undone and redone.
make_ended_plans() {
	next_plan <<-'EOF'
		tasks: [{ id: removed, run: 'true' }]
	EOF
	dshboard rm P-6
	next_plan <<-'EOF'
		summary: Count to two
		tasks:
		- { id: one, run: echo 1 >one, writeScopes: [one] }
		- { id: two, run: echo 2 >two, writeScopes: [two], dependsOn: one }
	EOF
	exits 4 dshboard run "$plan"
	dshboard accept "$plan" --squash
	dshboard undo
	dshboard redo
}

# T-17 is in the archive. T-18 was added and undone, so only the state folder knows its id.
make_archive() {
	dshboard add Finished --status 'done' --notes 'Kept for later' --parent T-1
	dshboard archive T-17
	dshboard add Undone
	dshboard undo
}

# A new task's title was typed and not saved.
make_draft() {
	open_term 80 24 dshboard
	shows ' help'
	keys N 'Half a thought' Escape
	shows 'your text is kept'
	keys q
	shows '[exit 0]'
}

make_trust() {
	echo 'setup: make all' >.dsh/config.yaml
	dshboard trust
}

# Caches, locks and copies are left out, since the program makes them again. Kept diffs stay, because
# they are shown unchecked. Folders lose the hash of a path from their names, and texts get
# placeholders for what differs between runs.
copy_to() {
	state=$(echo "$XDG_STATE_HOME"/dshboard/ws-*)
	mkdir "$1"
	cp .dsh/tasks.json .dsh/tasks.archive.jsonl .dsh/config.yaml "$1"
	server '.issues[] | {title, body}' >"$1/issues.jsonl"
	cp -R "$state" "$1/state"
	cp "$XDG_STATE_HOME/dshboard/.daily-tokens" "$1/user-daily-tokens"
	cp -R "$XDG_STATE_HOME"/dshboard/sync/* "$1/sync"
	(
		cd "$1" || exit
		mv state/board-* undo
		rm -rf undo/previous.old sync/lock sync/issues-*
		cd state || exit
		rm -rf git copies history before-merge engine pulls registries checked endpoints owner \
			pruned sandbox-trial harmless-files conflicts.json plans/checked ./*.log streams/P-[13457].* \
			diffs/P-[137].* conversations/P-4.* conversations/*.try1.*
	)
	find "$1" -type f -exec sed -i "s|${origin#http://}|@FORGE@|g" {} +
	# No process has so high an id, so the steps are another terminal's wherever the tests run.
	sed -i 's/"terminal":-\?[0-9]*/"terminal":9999999/' "$1/undo/history.jsonl"
	git fast-export --branches >"$1/checkout.export"
	git --git-dir "$state/git" fast-export --all >"$1/saved-work.export"
	! grep -rF "$T" "$1"
}

# store_proposed_setup FOLDER: a second workspace, whose P-1 was approved with a setup command that
# we proposed. It is apart, since all later plans of a workspace get that command.
store_proposed_setup() {
	mkdir "$1" "$T/proposed"
	cd "$T/proposed" || exit
	export XDG_STATE_HOME="$T/proposed-state"
	git init -q -b main
	: >composer.lock
	echo 'tasks: [{ id: a, run: "true" }]' | approved
	cp .dsh/tasks.json "$(state_folder)/preparation.json" "$(state_folder)"/plans/open/P-1.* "$1"
}

# store_held_back_edit FOLDER: a third workspace, whose T-1 renames a file and was checked without
# an edit that holds a secret. It is apart, since that edit would be in all later results.
store_held_back_edit() {
	mkdir "$1" "$T/held-back"
	cd "$T/held-back" || exit
	export XDG_STATE_HOME="$T/held-back-state"
	git init -q -b main
	seq 9 >old
	: >app.yml
	git add .
	git -c user.name=Tester -c user.email=tester@example.invalid commit -qm First
	echo 'password: Xk29fmq0Lp3zz' >app.yml
	echo 'tasks: [{ id: a, run: mv old new; echo 10 >>new, writeScopes: [old, new], verify: ["true"] }]' | approved
	exits 4 dshboard run
	cp .dsh/tasks.json "$(state_folder)"/plans/open/P-1.* "$1"
}

set -eu
folder=$(realpath "$1")
enter_scratch "${TMPDIR:-/tmp}/tmp.XXXXXXXXXX"
start_servers
make_cards
make_draft
make_issues
make_pull_request
make_stack
make_tries
make_stopped_plan
make_waiting_plan
make_ended_plans
dshboard chat Hello
lose_a_push
make_archive
make_trust
copy_to "$folder"
store_proposed_setup "$folder/proposed-setup"
store_held_back_edit "$folder/held-back-edit"
