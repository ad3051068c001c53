#!/bin/sh
# The board through git: merges, rebases, renumbering, worktrees and the archive.
# shellcheck disable=SC2016 source=tests/board/git-lib.sh
. "${DSH_SOURCE:-$PWD}/tests/board/git-lib.sh"

test_edits_to_different_tasks_merge_with_plain_git() {
	clones a b
	at a add Gone
	git reset -q --hard HEAD~
	at a edit T-1 --status 'done' --tag new
	at a comment T-3 'On the last row'
	at b edit T-2 --title Second
	at b add Four
	git pull -q --no-rebase "$T/a" main
	is "$(board '.[] | "\(.title) \(.status)"')" 'One done|Second todo|Three todo|Four todo'
	is "$(dshboard merge)$(git status --short)" 'the board has no conflict'
}

# Git takes the lines of the last row for those of the new one, so the two additions do not meet.
test_two_additions_beside_an_edit_of_the_last_task_get_two_ids() {
	clones a b
	at a add Older
	at a edit T-3 --tag new
	at b add Mine
	pull --rebase a
	is "$(board '.[3:][] | .id, .title')" 'T-4|Older|T-5|Mine'
}

test_one_task_merges_field_by_field() {
	clones a b
	at a edit T-1 --notes "$(printf '%s\n' '[ ] x' '[ ] y')"
	cd "$T/b" && pull --rebase a
	at a edit T-1 --title Earlier --tag a --status 'done' --notes "$(printf '%s\n' '[x] x' '[ ] y' 'from a')"
	at a rm T-2 T-3
	at b edit T-1 --title Later --tag b -p P0 --notes "$(printf '%s\n' '[ ] x' '[x] y' 'from b')"
	at b edit T-2 --tag needed
	exits 1 git pull -q --no-rebase "$T/a" main
	exits 1 dshboard list
	has "$said" "'dshboard merge' resolves it"
	exits 1 dshboard doctor --restore
	exits 0 dshboard merge
	has "$said" 'both sides changed the title of T-1; the later change replaced: Earlier'
	has "$said" "one side removed T-2 'Two' and the other changed it, so it stays"
	git commit -q --no-edit
	is "$(board '.[0] | .title, .status, .priority, (.tags | join(",")), .notes, .doneAt != null')" \
		'Later|done|P0|a,b|[x] x|[x] y|from a|from b|true'
	has "$(board '.[0].comments[0].text')" Earlier
	is "$(board '.[].id')" 'T-1|T-2'
}

# Both clones make a T-4 and a P-1, and let T-1 or T-2 depend on their own T-4.
diverge() {
	clones a b
	for side in a:T-1 b:T-2; do
		clone=${side%:*}
		echo "{summary: plan-$clone, tasks: [{id: t, title: task-$clone, run: 'echo $clone >a.txt',
			readOnly: false, writeScopes: [a.txt]}]}" >"$T/plan"
		at "$clone" plan --file "$T/plan"
		at "$clone" edit "${side#*:}" --after T-4
	done
}

wires() {
	jq -r '(.tasks | INDEX(.id)) as $tasks | (.plans | INDEX(.id)) as $plans | .tasks[] |
		select(.plan or .dependsOn) | "\(.id) \(.title) \($plans[.plan // ""].summary //
		$tasks[.dependsOn[0]].title)"' .dsh/tasks.json | paste -sd '|'
}

kept_apart='T-1 One task-a|T-2 Two task-b|T-4 task-a plan-a|T-5 task-b plan-b'

test_the_older_keeps_its_id_whoever_merges() {
	diverge
	git clone -q "$T/b" "$T/b-before"
	pull --no-rebase a
	has "$(cat "$T/said")" "both sides made a T-4, so 'task-b' is now T-5"
	is "$(wires)" "$kept_apart"
	is "$(board '.[4].formerIds[]')" T-4
	cd "$T/a"
	dshboard init >/dev/null
	git pull -q --no-rebase "$T/b-before" main >/dev/null
	cmp .dsh/tasks.json "$T/b/.dsh/tasks.json"
}

test_a_plan_without_a_summary_is_announced_without_one() {
	clones a b
	echo '{tasks: [{id: t, run: "true"}]}' >"$T/plan"
	at a plan --file "$T/plan"
	at b plan --file "$T/plan"
	pull --no-rebase a
	has "$(cat "$T/said")" 'both sides made a P-1, so the newer one is now P-2'
}

test_later_commits_of_a_rebase_follow_the_new_ids() {
	diverge
	at b edit T-4 -p P0
	pull --rebase a
	is "$(wires)" "$kept_apart"
	is "$(board '.[] | select(.priority == "P0").title')" task-b
}

test_a_former_id_that_no_task_has_leads_to_its_task() {
	clones a b
	at a add Older
	at b add Mine
	pull --no-rebase a
	has "$(dshboard show T-4)" Older
	at b rm T-4
	exits 0 dshboard show t-4
	has "$said" 't-4 is a former id of T-5'
	has "$said" Mine
	exits 1 dshboard rm T-4
	has "$said" 'there is no task T-4 on this board; T-5 once had that id'
}

test_a_waiting_result_and_the_history_follow() {
	diverge
	dshboard approve P-1 >/dev/null 2>&1
	exits 4 dshboard run
	at b edit T-4 --tag mine
	git branch before
	# The other clone merges, so this one only learns of it from the board.
	cd "$T/a" && pull --no-rebase b
	cd "$T/b" && pull --no-rebase a
	is "$(dshboard inbox --json | jq -r '[.. | .id? // empty] | map(select(startswith("T"))) | unique[]')" T-5
	has "$(dshboard log T-5)" 'echo b'
	git checkout -q before
	has "$(dshboard diff T-4)" +b
	git checkout -q main
	has "$(dshboard undo)" 'undid edit T-5'
	is "$(board '.[].tags[]')" ''
	exits 4 dshboard accept T-4
	exits 0 dshboard accept T-5
	is "$(git show HEAD:a.txt)" b
	exits 0 dshboard undo
	has "$(git show HEAD:a.txt)" one
	has "$(dshboard doctor 2>&1 | grep journals)" 'none is damaged'
}

test_a_renumbered_plan_leaves_nothing_under_its_old_id() {
	diverge
	dshboard approve P-1 >/dev/null 2>&1
	exits 4 dshboard run
	commit
	pull --no-rebase a
	is "$(dshboard status --json | jq -r '.[] | "\(.id) \(.summary)"' | paste -sd '|')" 'P-1 plan-a|P-2 plan-b'
	has "$(dshboard status P-1)" 'echo a >a.txt'
}

test_a_look_at_a_plan_approves_no_other_that_takes_its_id() {
	diverge
	has "$(dshboard status P-1)" plan-b
	pull --no-rebase a
	exits 3 dshboard approve P-1
	has "$said" 'the plan that was shown as P-1 is now P-2'
	is "$(plan_status P-1)" plan-only
	exits 0 dshboard approve P-1
}

test_a_discard_is_undone_under_the_new_id() {
	diverge
	dshboard approve P-1 >/dev/null 2>&1
	exits 4 dshboard run
	at b stop T-4
	pull --no-rebase a
	has "$(dshboard undo)" 'undid stop T-5'
	exits 0 dshboard accept T-5
	is "$(git show HEAD:a.txt)" b
}

test_a_running_task_finishes_before_it_is_renumbered() {
	clones a b
	at a add Older
	cd "$T/b"
	echo '{"rules": [{"gate": "go", "report": {"status": "done", "summary": "Read"}}]}' | model
	echo '{summary: Plan, tasks: [{id: t, title: Reads, prompt: Read}, {id: u, run: "true", dependsOn: [t]}]}' | approved P-1
	background dshboard run --quiet >/dev/null 2>&1
	eventually requested 1
	commit
	pull --no-rebase a
	release go
	wait $!
	is "$(board '.[3:][] | "\(.id) \(.title) \(.status)"')" 'T-4 Older todo|T-5 u done|T-6 Reads done'
	is "$(requests length)" 1
}

test_a_run_goes_on_under_its_new_id() {
	diverge
	echo '{"rules": [{"gate": "go", "report": {"status": "done", "summary": "Read"}}]}' | model
	at a plan --file "$T/plan"
	cd "$T/b"
	echo '{summary: Mine, tasks: [{id: t, prompt: Read}, {id: u, run: "true", dependsOn: [t]}]}' | approved P-2
	background dshboard run P-2 >"$T/out" 2>&1
	eventually requested 1
	commit
	pull --no-rebase a
	exits 4 dshboard approve P-4
	has "$said" 'a merge has changed ids in P-4'
	release go
	wait $! || die "$(cat "$T/out")"
	has "$(cat "$T/out")" 'P-4 completed (2/2) Mine'
}

# runs_while_other_does ARGS...: the other clone runs that command and so takes our ids. Our task
# T-4 of P-1 runs, as $scheduler, until "go" is released.
runs_while_other_does() {
	echo '{summary: Theirs, tasks: [{id: x, run: "true"}]}' >"$T/theirs"
	clones a b
	at a "$@"
	cd "$T/b"
	model <<-'EOF'
		{"rules": [{"turn": 0, "calls": [{"name": "read_file", "arguments": {"path": "a.txt"}}]},
			{"gate": "go", "report": {"status": "done", "summary": "Read"}}]}
	EOF
	echo '{summary: Mine, tasks: [{id: t, title: Reads, prompt: Read}, {id: u, run: "true", dependsOn: [t]}]}' | approved P-1
	background dshboard run --quiet >/dev/null 2>&1
	scheduler=$!
	eventually requested 2
	eventually card_is_in_progress
	commit
}

card_is_in_progress() {
	[ "$(board '.[3].status')" = in_progress ]
}

# goes_on_as PLAN: our running task is T-6 of that plan.
goes_on_as() {
	is "$(plan_status "$1") $(of t '.id + " " + .state' "$1") $(of u .state "$1")" 'running T-6 running queued'
	is "$(dshboard status --json | jq -r '.[] | select(.summary == "Mine").id')" "$1"
	lacks "$(dshboard inbox)" Mine
	has "$(dshboard log T-6)" a.txt
	exits 4 dshboard approve "$1"
	has "$said" "a merge has changed ids in $1"
	exits 4 dshboard diff T-6
	has "$said" "a merge has changed ids in $1"
	dshboard dispatch T-6 >/dev/null 2>&1 || true
	if dshboard rm T-6; then die 'a running task was removed'; fi
	exits 0 dshboard say T-6 'One more thing'
	background dshboard wait "$1" >"$T/plan-ended" 2>&1
	plan_waiter=$!
	background dshboard wait T-6 >"$T/task-ended" 2>&1
	task_waiter=$!
	exits 4 dshboard wait "$1" --seconds 1
	has "$said" "$1 running"
	release go
	wait "$task_waiter" || die "$(cat "$T/task-ended")"
	wait "$plan_waiter" || die "$(cat "$T/plan-ended")"
	wait "$scheduler"
	has "$(cat "$T/task-ended")" 'T-6 passed'
	has "$(cat "$T/plan-ended")" "$1 completed (2/2) Mine"
	is "$(requests 'map(select(.body.messages | length == 2)) | length')" 1
	has "$(requests last)" 'One more thing'
}

test_a_running_task_is_shown_and_reached_under_its_new_id() {
	runs_while_other_does add Older
	pull --no-rebase a
	goes_on_as P-1
}

test_a_running_plan_is_shown_and_reached_under_its_new_id() {
	runs_while_other_does plan --file "$T/theirs"
	pull --no-rebase a
	goes_on_as P-2
}

test_a_running_task_that_keeps_its_id_is_found_in_its_renumbered_plan() {
	runs_while_other_does add Older
	# This is the board after a merge in which another plan has kept the id.
	jq '.plans[0] += {id: "P-2", formerIds: ["P-1"]} | .tasks[3:][].plan = "P-2"' .dsh/tasks.json >"$T/merged"
	mv "$T/merged" .dsh/tasks.json
	exits 4 dshboard wait T-4 --seconds 0
	has "$said" 'T-4 running'
	release go
	wait "$scheduler"
}

is_watching() {
	grep -qs '^inotify' "/proc/$1"/fdinfo/*
}

test_a_wait_from_before_a_merge_follows_the_new_ids() {
	runs_while_other_does plan --file "$T/theirs"
	background dshboard wait T-4 >"$T/ended" 2>&1
	waiter=$!
	eventually is_watching "$waiter"
	pull --no-rebase a
	release go
	wait "$waiter" || die "$(cat "$T/ended")"
	has "$(cat "$T/ended")" 'T-4 is now T-6'
	has "$(cat "$T/ended")" 'T-6 passed'
}

# stop_after_merge MEMBER ARGS...: the other clone runs that command and so takes our ids. Our
# running task is then stopped by that member of its card.
stop_after_merge() {
	member=$1
	shift
	clones a b
	at a "$@"
	cd "$T/b"
	echo '{"rules": [{"gate": "go", "report": {"status": "done", "summary": "Read"}}]}' | model
	echo '{summary: Plan, tasks: [{id: t, title: Reads, prompt: Read}, {id: u, run: "true", dependsOn: [t]}]}' | approved P-1
	background dshboard run P-1 --quiet >/dev/null 2>&1
	eventually requested 1
	commit
	pull --no-rebase a
	card=$(board '.[] | select(.title == "Reads") | tojson')
	lacks "$(echo "$card" | jq -r .id)" T-4
	exits 0 dshboard stop "$(echo "$card" | jq -r ".$member")"
	wait $! || true
	is "$(dshboard status "$(echo "$card" | jq -r .plan)" --json | jq -r '.tasks[] | select(.key == "t") | .state')" stopped
}

test_a_running_task_stops_by_its_new_id() {
	stop_after_merge id add Older
}

test_a_task_of_a_renumbered_plan_stops_by_its_new_id() {
	echo '{summary: Theirs, tasks: [{id: x, run: "true"}]}' >"$T/theirs"
	stop_after_merge id plan --file "$T/theirs"
}

test_a_running_plan_stops_by_its_new_id() {
	echo '{summary: Theirs, tasks: [{id: x, run: "true"}]}' >"$T/theirs"
	stop_after_merge plan plan --file "$T/theirs"
}

test_a_branch_and_a_file_that_are_named_after_a_task_keep_their_names() {
	clones a b
	at a add Older
	cd "$T/b"
	echo '{summary: Plan, tasks: [{id: t, run: "echo x >T-4.md", readOnly: false, writeScopes: [T-4.md]}]}' | approved
	exits 4 dshboard run
	exits 0 dshboard accept T-4 --branch T-4.fix
	commit
	pull --no-rebase a
	lacks "$(dshboard result T-5 --json)" T-5.
	exits 0 dshboard undo
	is "$(of t .state)" review
}

test_cards_do_not_move_during_a_rebase() {
	diverge
	dshboard approve P-1 >/dev/null 2>&1
	exits 4 dshboard run
	commit
	exits 1 git pull -q --rebase "$T/a" main
	dshboard merge >/dev/null 2>&1
	exits 4 dshboard run P-2
	exits 0 git rebase --continue
	is "$(board '.[4] | .id, .status')" 'T-5|in_progress'
}

test_prune_keeps_a_renumbered_result() {
	diverge
	dshboard approve P-1 >/dev/null 2>&1
	exits 4 dshboard run
	commit
	pull --no-rebase a
	echo 'keepDays: 0' | configure
	lacks "$(dshboard prune 2>&1)" 'removed its saved work'
	has "$(git --git-dir "$(echo "$XDG_STATE_HOME"/dshboard/b-*/git)" for-each-ref)" refs/work/P-2_
}

# The other clone has already given our T-4, Mine, the id T-5.
renumbered_elsewhere() {
	clones a b
	at a add Older
	at b add Mine
	cd "$T/a" && pull --no-rebase b
}

test_no_reader_sees_a_dependency_that_plain_git_left_under_an_old_id() {
	renumbered_elsewhere
	at b edit T-1 --after T-4 --parent T-4
	at b edit T-3 --after T-4
	git pull -q --no-rebase "$T/a" main
	git clone -q . "$T/c"
	for clone in c b; do
		cd "$T/$clone"
		is "$(board '.[] | select(.dependsOn) | .id, .dependsOn[], .parent // empty')" 'T-1|T-5|T-5|T-3|T-5'
	done
	lacks "$(dshboard show T-1 --json; dshboard show T-1)" linkTimes
	has "$(dshboard merge)" 'T-1 named a task by its former id'
	is "$(jq -c '[.tasks[].dependsOn[]?]' .dsh/tasks.json)" '["T-5","T-5"]'
	dshboard undo >/dev/null
	is "$(board '.[] | select(.dependsOn) | .id, .dependsOn[]')" 'T-1|T-5'
	at b edit T-1 --after T-4
	is "$(board '.[0].dependsOn | sort[]')" 'T-4|T-5'
}

test_a_dependency_under_the_old_id_of_a_removed_task_names_no_other() {
	renumbered_elsewhere
	at a rm T-5
	at b edit T-1 --after T-4
	git pull -q --no-rebase "$T/a" main
	is "$(board '.[] | .title, .dependsOn[]?')" 'One|Two|Three|Older'
}

test_a_restored_task_finds_its_renumbered_parent_and_dependency() {
	clones a b
	at a add Older
	at b add Mine
	at b add Part --parent T-4 --after T-4
	at b archive T-5
	pull --no-rebase a
	exits 0 dshboard archive --restore T-5
	is "$(board '.[3:][] | .title, .parent // empty, .dependsOn[]?')" 'Older|Part|T-6|T-6|Mine'
}

test_a_changed_creation_time_drops_no_reference_in_silence() {
	clones a
	at a edit T-1 --after T-2
	sed -i '/createdAt/s/Z"/+00:00"/' .dsh/tasks.json
	is "$(board '.[0].dependsOn[]')" T-2
	sed -i '/createdAt/s/: "..../: "2001/' .dsh/tasks.json
	exits 0 dshboard list
	has "$said" 'T-1 loses a reference'
}

test_a_task_added_beside_a_renumbering_gets_an_id_of_its_own() {
	renumbered_elsewhere
	at b add Later --after T-4
	pull --no-rebase a
	is "$(board '.[3:][] | .id, .title, .dependsOn[]?')" 'T-4|Older|T-5|Mine|T-6|Later|T-5'
}

# Both clones get the task Copied, and an edit of it, from copies of two commits.
copied() {
	clones a b
	at a add Copied
	at a edit T-4 --tag both
	at b edit T-1 --tag b
	git fetch -q "$T/a" main
	git cherry-pick FETCH_HEAD~ FETCH_HEAD >/dev/null
}

test_a_removed_task_does_not_come_back_from_a_copied_commit() {
	copied
	at a edit T-4 --title Renamed
	at a rm T-4
	for setup in : 'dshboard init'; do
		for way in a:b:--no-rebase b:a:--no-rebase b:a:--rebase; do
			cd "$T" && rm -rf c && git clone -q "$T/${way%%:*}" "$T/c" && cd "$T/c"
			$setup >/dev/null
			way=${way#*:}
			# Git would skip a commit whose patch is the same.
			if [ "${way#*:}" = --rebase ]; then
				git fetch -q "$T/a" main
				git rebase -q --reapply-cherry-picks FETCH_HEAD >/dev/null 2>&1 ||
					until dshboard merge >/dev/null 2>&1 && git rebase --continue >/dev/null 2>&1; do
						[ -n "$(git ls-files --unmerged)" ] || die 'the rebase is stuck'
					done
			else
				pull --no-rebase "${way%:*}"
			fi
			is "$setup $way $(board '.[] | .title, .tags[]')" "$setup $way One|b|Two|Three"
		done
	done
	has "$(cat "$T/said")" "both sides had 'Copied' from copies of one commit"
}

test_a_copied_task_that_was_changed_or_restored_stays() {
	copied
	git clone -q . "$T/c"
	at a rm T-4
	at b edit T-4 --tag needed
	pull --no-rebase a
	is "$(board '.[3].tags[]')" 'both|needed'
	at c rm T-4
	at c undo
	pull --no-rebase a
	is "$(board '.[3].title')" Copied
}

test_removing_two_neighbours_ends_with_the_next_step() {
	clones a b
	at a rm T-1
	at b rm T-2
	exits 1 git pull -q --rebase "$T/a" main
	exits 1 dshboard list
	has "$said" "'dshboard merge' resolves it"
	has "$(dshboard merge)" "go on with 'git rebase --continue'"
	exits 0 git rebase --continue
	is "$(board '.[].id')" T-3
}

test_a_merge_names_what_neither_side_meant() {
	clones a b
	echo '- [ ] Listed' >"$T/list.md"
	at a import "$T/list.md"
	at a rm T-3
	at a edit T-1 --after T-2 --parent T-2
	at b add Mine
	at b import "$T/list.md"
	at b edit T-2 --parent T-1 --after T-1 --after T-3 --notes "$(printf 'See\nT-4')"
	pull --no-rebase a
	said=$(cat "$T/said")
	has "$said" "one side removed T-3, so T-2 no longer has it in 'dependsOn'"
	has "$said" 'is in a cycle of dependencies'
	has "$said" 'T-1 is among its own subtasks'
	has "$said" 'check the notes of T-2 for an id that has changed'
	has "$said" 'both sides imported the same task, as T-5 and T-4'
}

# joined BASE OURS THEIRS: merges these as members of one task, and prints its notes and comments.
joined() {
	for version in 1 2 3; do
		printf '{"tasks": [{"id": "T-1", "title": "Task", %s}]}' "$1" >"$T/$version"
		shift
	done
	dshboard merge "$T/1" "$T/2" "$T/3" >/dev/null
	jq -r '.tasks[0] | .notes, (.comments | length)' "$T/2" | xargs
}

test_notes_join_around_added_and_removed_lines() {
	base='"notes": "a\nb\nc\nd"'
	is "$(joined "$base" '"notes": "top\na\nb\nd"' '"notes": "a\nB\nc\nD\nend"')" 'top a B D end 0'
	is "$(joined "$base" '"notes": "a\nx\nb\nc\nd"' '"notes": "a\nx\nb\nc"')" 'a x b c 0'
	is "$(joined "$base" '"notes": "a\nc\nd"' '"notes": "a\nB\nc\nd"')" 'a c d 1'
}

test_two_syncs_of_one_issue_leave_no_comment() {
	set -- '"remote": {"url": "u", "synced": 1}' '"remote": {"url": "u", "synced": 2}'
	is "$(joined "$@" '"remote": {"url": "u", "synced": 3}')" 'null 0'
	is "$(joined "$@" '"remote": {"url": "other"}')" 'null 1'
}

test_crossed_merges_announce_no_id_that_is_not_given() {
	clones a b
	at a add Older
	at b add Younger
	git clone -q "$T/b" "$T/b-before"
	pull --no-rebase a
	at b edit T-4 --tag b
	cd "$T/a" && pull --no-rebase b-before
	at a edit T-4 --tag a
	dshboard init >/dev/null
	exits 0 git pull -q --no-rebase "$T/b" main
	lacks "$said" 'is now'
	is "$(board '.[3:][] | .id, .title, .tags[]')" 'T-4|Older|a|b|T-5|Younger'
}

test_an_emptied_archive_merges() {
	clones a b
	at a archive T-1
	cd "$T/b" && pull --rebase a
	at a archive --restore T-1
	at b archive T-3
	pull --no-rebase a
	is "$(jq -r .id .dsh/tasks.archive.jsonl) $(board '.[].id')" 'T-3 T-1|T-2'
}

test_rules_keep_their_tasks() {
	clones a b
	for side in a:T-1 b:T-2; do
		at "${side%:*}" rules add --level 3 "Rule of ${side%:*}"
		at "${side%:*}" edit "${side#*:}" --rule R-7
	done
	pull --rebase a
	is "$(jq -r '(.rules | INDEX(.id)) as $rules | .tasks[:2][] | $rules[.rules[0]].text' .dsh/tasks.json | xargs)" \
		'Rule of a Rule of b'
}

test_halves_that_were_both_kept_hide_nothing() {
	clones a b
	at a add 'From a'
	at b add 'From b'
	exits 1 git pull -q --no-rebase "$T/a" main
	commit 'Commit the markers'
	cp .dsh/tasks.json "$T/marked"
	sed -i '/^[<=>]\{7\}/d' .dsh/tasks.json
	exits 0 dshboard list
	has "$said" 'the task "From b" shares its row with another'
	has "$(dshboard doctor 2>&1)" 'shares its row'
	dshboard doctor --renumber >/dev/null 2>&1 || :
	is "$(board '.[3:][].title')" 'From a|From b'
	cp "$T/marked" .dsh/tasks.json
	exits 0 dshboard merge
	is "$(board '.[3:][].title')" 'From a|From b'
}

test_a_damaged_side_changes_nothing() {
	clones a b
	at b edit T-1 --title B
	cd "$T/a" && echo '{"tasks": [' >.dsh/tasks.json && commit
	cd "$T/b"
	exits 1 git pull -q --no-rebase "$T/a" main
	exits 1 dshboard merge
	has "$said" 'cannot merge their version of the board: it is damaged at line 2'
	has "$(git status --short)" 'UU .dsh/tasks.json'
}

test_the_driver_serves_a_workspace_in_a_subfolder() {
	project
	mkdir -p 'sub 100%/.dsh'
	cd 'sub 100%'
	: >.dsh/config.yaml
	dshboard init >/dev/null
	has "$(dshboard init)" already
	git checkout -qb other && dshboard add Other >/dev/null && git add .dsh/tasks.json && git commit -qm Other
	git checkout -q main && dshboard add Main >/dev/null && commit
	git merge -q --no-edit other >/dev/null
	is "$(board '.[].title')" 'Other|Main'
}

test_worktrees_never_issue_the_same_id() {
	clones a
	cd "$T/a"
	dshboard add 'Before any worktree' >/dev/null
	git worktree add -q "$T/linked"
	for place in a linked; do
		for _ in 1 2 3 4 5; do dshboard -C "$T/$place" add Task; done >"$T/ids-$place" &
	done
	wait
	is "$(sort -uV "$T"/ids-* | xargs)" 'T-5 T-6 T-7 T-8 T-9 T-10 T-11 T-12 T-13 T-14'
	echo 'worktrees: shared' | configure
	dshboard -C "$T/linked" add Shared >/dev/null
	is "$(board '.[-1] | .id, .title')" 'T-15|Shared'
}

archived() {
	dshboard list --archived --sort id --json | jq -r '.[].title' | paste -sd '|'
}

test_the_archive_is_undone_and_restored() {
	clones
	dshboard edit T-1 T-2 --status 'done' >/dev/null
	dshboard edit T-3 --after T-1 >/dev/null
	commit
	is "$(dshboard archive --done)" 'archived 2 tasks'
	is "$(board '.[] | .title, .dependsOn') / $(archived)" 'Three|null / One|Two'
	is "$(dshboard list --archived two --json | jq -r '.[].id')" T-2
	dshboard undo >/dev/null
	is "$(board '.[] | .title, .dependsOn[]?') / $(archived) / $(ls .dsh)" 'One|Two|Three|T-1 /  / tasks.json'
	dshboard redo >/dev/null
	is "$(dshboard archive --restore 2) / $(archived)" 'restored T-2 Two / One'
	dshboard undo >/dev/null
	is "$(archived) $(dshboard add Four)" 'One|Two T-4'
	exits 1 dshboard archive --restore T-3
	exits 2 dshboard archive
	printf '\357\273\277%s\r\n\r\n' "$(cat .dsh/tasks.archive.jsonl)" >"$T/saved"
	cp "$T/saved" .dsh/tasks.archive.jsonl
	is "$(archived)" 'One|Two'
	echo '{"id": ' >>.dsh/tasks.archive.jsonl
	exits 1 dshboard list --archived
	has "$said" 'damaged at line 4'
}

test_a_plan_is_archived_only_whole() {
	project
	echo '{summary: Plan, tasks: [{id: t, run: "true"}, {id: u, run: "false"}]}' | approved P-1
	dshboard run >/dev/null 2>&1 || :
	is "$(dshboard archive --done)" 'nothing to archive'
	dshboard edit T-2 --status 'done' >/dev/null
	dshboard archive --done >/dev/null
	is "$(archived) $(jq .plans .dsh/tasks.json)" 't|u null'
	has "$(cat .dsh/tasks.archive.jsonl)" '"summary":"Plan"'
}

# moves SEED: lines of clone, move, and two numbers to choose by.
moves() {
	awk -v seed="$1" -v count="${MOVES:-45}" 'BEGIN {
		srand(seed)
		kinds = split("add add plan tag tag after after rm archive merge merge rebase rebase", kind)
		for (i = 1; i <= count; i++)
			print substr("abc", int(rand() * 3) + 1, 1), kind[int(rand() * kinds) + 1], int(rand() * 999), int(rand() * 999)
	}'
}

# choose NUMBER: sets $id and $title to those of a task that is in no plan.
choose() {
	chosen=$(jq -r --argjson n "$1" '[.tasks[] | select(.plan == null)] | select(length > 0) |
		.[$n % length] | "\(.id) \(.title)"' .dsh/tasks.json)
	id=${chosen% *} title=${chosen#* }
	[ -n "$chosen" ]
}

# Each task has a title of its own. $T/facts gets what was done, by those titles.
play() {
	cd "$T/$1"
	turn=$((turn + 1))
	other=$(echo abc | tr -d "$1" | cut -c $(($3 % 2 + 1)))
	case $2 in
	add) at "$1" add "t$turn" && echo "made t$turn" ;;
	plan)
		echo "{summary: t$turn, tasks: [{id: t, title: t$turn, run: 'true'}]}" >"$T/plan"
		at "$1" plan --file "$T/plan" && echo "made t$turn"
		;;
	tag) ! choose "$3" || { at "$1" edit "$id" --tag "g$turn" && echo "tag $title g$turn"; } ;;
	after)
		# The newest task is the likeliest to get another id.
		choose -1 || return 0
		first=$id first_title=$title
		choose "$4"
		! dshboard edit "$id" --after "$first" >/dev/null 2>&1 || { commit && echo "after $title $first_title"; }
		;;
	rm | archive) ! choose "$3" || { at "$1" "$2" "$id" && echo "$2 $title"; } ;;
	merge) pull --no-rebase "$other" ;;
	rebase) pull --rebase "$other" ;;
	esac >>"$T/facts"
	# A later change could correct a crossed dependency, so this cannot wait for the end.
	case $2 in merge | rebase) lacks "$(judge)" crossed ;; esac
}

# Prints each way in which the board and the archive differ from $T/facts.
judge() {
	dshboard merge >/dev/null
	git diff --quiet || commit 'Correct references'
	dshboard list --archived --json >"$T/archived"
	jq -r --rawfile facts "$T/facts" --slurpfile archived "$T/archived" '
		($facts | split("\n") | map(split(" "))) as $facts | (.tasks | INDEX(.title)) as $on |
		(.tasks | INDEX(.id)) as $ids | (.plans // [] | INDEX(.id)) as $plans |
		def did($kind; $title): any($facts[]; .[0] == $kind and .[1] == $title);
		def left($title): did("rm"; $title) or did("archive"; $title);
		(select((.tasks | length) != ($on | length) or ($on | length) != ($ids | length)) | "a task is there twice"),
		(.tasks[] | . as $task |
			(select(.plan and $plans[.plan].summary != .title) | "\(.title) is in another plan"),
			(.dependsOn[]? | ["after", $task.title, $ids[.].title] | select(IN($facts[]) | not) | "crossed: \(.)"),
			(select(left(.title) and (did("tag"; .title) or did("after"; .title) | not)) | "\(.title) is back")),
		($facts[] | . as [$kind, $title, $value] |
			select($kind == "made" and $on[$title] == null and (left($title) | not) or
				$kind == "archive" and ($title | IN($on[].title, $archived[0][].title) | not) and (did("rm"; $title) | not) or
				$kind == "tag" and (left($title) | not) and ($value | IN($on[$title].tags[]?) | not) or
				$kind == "after" and (left($title) or left($value) | not) and
					($on[$value].id | IN($on[$title].dependsOn[]?) | not)) | "lost: \(.)")' .dsh/tasks.json
}

test_three_clones_converge() {
	seed=${SEED:-1} turn=0
	clones a b c
	printf 'made %s\n' One Two Three >"$T/facts"
	for clone in ${WITH_INIT-a b}; do dshboard -C "$T/$clone" init >/dev/null; done
	moves "$seed" >"$T/moves"
	while read -r clone move first second; do play "$clone" "$move" "$first" "$second"; done <"$T/moves"
	for pair in a:b a:c b:a c:a; do cd "$T/${pair%:*}" && pull --no-rebase "${pair#*:}"; done
	cmp "$T/a/.dsh/tasks.json" "$T/b/.dsh/tasks.json" && cmp "$T/a/.dsh/tasks.json" .dsh/tasks.json
	is "$(judge)" ''
	has "$(cat "$T/said")" 'is now T-'
}

run_tests "$@"
