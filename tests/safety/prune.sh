#!/bin/sh
# What is removed after keepDays, and what never is.
# shellcheck disable=SC2119 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

# age: makes the state folder 40 days old, but for the mark that would start a prune unasked.
age() {
	find "$(state_folder)" ! -name pruned -exec touch -h -d '40 days ago' {} +
}

shadow_git() {
	git --git-dir="$(state_folder)/git" "$@"
}

plans_with_logs() {
	find "$(state_folder)/streams" -type f -printf '%f\n' | cut -d . -f 1 | sort | xargs
}

test_only_spent_things_go_unasked() {
	project
	writes 'echo forgotten >f'
	dshboard accept "$id"
	rm "$(state_folder)"/board-*/history.jsonl
	writes 'echo discarded >d'
	dshboard rm "$plan"
	writes 'echo waiting >w'
	echo edited >"$(dshboard open "$id")/w"
	exits 1 dshboard accept "$id"
	echo passing >scratch
	passes true
	rm scratch
	writes 'echo landed >l'
	echo since >>a.txt
	dshboard accept "$id"
	echo again >>a.txt
	passes true
	exits 0 dshboard prune
	is "$(plans_with_logs) / $(saved f)" 'P-1 P-2 P-3 P-4 P-5 P-6 / forgotten'

	passing=$(echo passing | git hash-object --stdin)
	shadow_git cat-file -e "$passing"
	age
	exits 0 dshboard prune
	has "$said" 'P-1: removed its saved work'
	has "$said" 'P-2: kept its saved work, which never landed'
	has "$said" 'P-5: kept its saved work, which is there for undo'
	is "$(plans_with_logs) $(saved d) $(plan_status P-1)" 'P-3 discarded completed'
	has "$(dshboard log T-1 2>&1)" 'after keepDays'
	exits 1 shadow_git cat-file -e "$passing"
	shadow_git fsck --no-dangling
	dshboard undo --skip # the making of the last plan
	dshboard undo
	test ! -e l
	dshboard open T-3 --done
	dshboard accept T-3
	is "$(cat w)" edited
}

test_a_resting_chat_is_kept() {
	project
	echo 'rules: [{ text: Noted. }]' | model
	dshboard chat Remember this
	age
	dshboard prune --force
	dshboard chat And this
	is "$(requests '.[1].body.messages[1].content')" 'Remember this'
}

test_force_takes_the_rest_and_says_so() {
	project
	writes 'echo discarded >d'
	dshboard rm "$plan"
	writes 'echo landed >l'
	dshboard accept "$id"
	rm l
	passes true
	age
	exits 0 dshboard prune --force
	has "$said" 'P-1: removed its saved work, which never landed'
	is "$(shadow_git for-each-ref)" ''
	exits 3 dshboard diff T-2
	has "$said" 'has been pruned'
	dshboard undo --skip # the making of the last plan
	exits 3 dshboard undo
	has "$said" 'has been pruned'
	writes 'grep one a.txt'
}

test_what_a_killed_writer_started_from_stays() {
	project
	echo before >scratch
	task "$writer" 'echo up; sleep 999'
	background dshboard run >/dev/null 2>&1
	runner=$!
	eventually sh -c "dshboard log $id | grep -qx ' *up'"
	kill -9 "$runner"
	wait "$runner" || :
	dshboard stop "$id"
	rm scratch
	passes true
	age
	exits 0 dshboard prune
	is "$(saved scratch)" before
}

test_a_scheduler_prunes_once_a_week() {
	project
	passes true
	age
	touch -d '8 days ago' "$(state_folder)/pruned"
	# It fails at its last step, so that the test can tell when it is over.
	echo broken >"$(state_folder)/git/refs/broken"
	passes true
	eventually grep -qs 'git gc failed' "$(state_folder)/detached.log"
	is "$(plans_with_logs) $(find "$(state_folder)/pruned" -mtime +1)" 'P-2 '
}

run_tests "$@"
