#!/bin/sh
# A person's edits of a result go only by a stop, in whatever state their task is.
# shellcheck source=tests/safety/lib.sh
. "${DSH_SOURCE:-.}/tests/safety/lib.sh"

stack() {
	project
	approved <<-'EOF'
		tasks:
		- { id: low, run: touch low spare, writeScopes: [low, spare] }
		- { id: high, run: touch high extra, writeScopes: [high, extra], dependsOn: low }
	EOF
	exits 4 dshboard run
}

# edit ID FILE
edit() {
	echo mine >>"$(dshboard open "$1")/$2"
	exits 0 dshboard open "$1" --done
}

is_edited() {
	has "$(dshboard diff "$1")" +mine
}

# refused TEXT COMMAND...: each command is refused with that text.
refused() {
	text=$1
	shift
	for command; do
		# shellcheck disable=SC2086
		exits 3 dshboard $command
		has "$said" "$text"
	done
}

test_edits_are_kept_while_their_result_is_out_of_review() {
	stack
	edit T-2 high
	dshboard drop T-2 extra
	dshboard drop T-1 spare
	in_state high blocked
	refused "lose the edits to its result; 'resume T-2' goes on with it, and 'stop T-2' discards it" \
		'dispatch T-2' 'dispatch T-2 --tries 2' 'reject T-2 Again' 'move T-2 --status todo' \
		'done T-2' 'archive T-2'
	dshboard resume T-2
	refused 'lose the edits' 'dispatch T-2 --force' 'done T-2'
	# Stopping the plan discards no result.
	dshboard stop P-1
	refused 'lose the edits' 'dispatch T-2' 'reject T-2 Again'
	dshboard resume P-1
	exits 4 dshboard run
	dshboard accept P-1
	is "$(cat high)" mine
	test ! -e extra
}

test_a_stop_discards_edits_that_are_out_of_review() {
	stack
	edit T-2 high
	dshboard drop T-1 spare
	has "$(dshboard stop T-2)" 'its result was discarded'
	is "$(dshboard undo) $(of high .state)" 'undid stop T-2 (by you) blocked'
	refused 'lose the edits' 'dispatch T-2'
	dshboard resume T-2
	has "$(dshboard stop T-2)" 'its result was discarded'
	dshboard dispatch T-2
	exits 4 dshboard run
	lacks "$(dshboard diff T-2)" mine
}

test_edits_are_kept_while_a_model_goes_on_from_them() {
	project
	model <<-'EOF'
		rules:
		- { last: Again, report: { status: blocked, summary: Stuck } }
		- { report: { status: done, summary: Written } }
	EOF
	writes '' 'prompt: "Write"'
	edit "$id" a.txt
	dshboard reject "$id" Again
	exits 4 dshboard run
	is "$(state)" blocked
	refused 'lose the edits' "dispatch $id"
	dshboard stop "$id"
	dshboard undo
	is "$(state)" blocked
	refused 'lose the edits' "dispatch $id"
	is_edited "$id"
	dshboard resume "$id"
	dshboard edit "$id" --prompt '' --run true
	dshboard status P-1
	refused 'would run as a command, and lose the edits' 'approve P-1'
}

test_an_approval_does_not_lose_the_edits_of_a_removed_task() {
	stack
	edit T-1 low
	dshboard rm T-1
	refused 'T-1 has left P-1, and an approval would lose the edits' 'approve P-1'
	dshboard undo
	is_edited T-1
	dshboard rm T-1
	exits 0 dshboard stop T-1
	has "$said" 'the result of T-1 was discarded'
	dshboard status P-1
	dshboard approve P-1
}

test_a_result_that_goes_with_its_task_is_named() {
	stack
	dshboard rm T-1
	exits 0 dshboard approve P-1
	has "$said" 'T-1 has left P-1, so its result is given up'
	has "$(dshboard undo)" 'approved without T-1, so no earlier result comes back'
}

test_a_removed_task_is_not_shown_as_landing() {
	stack
	dshboard rm T-1
	has "$(dshboard result P-1)" 'It cannot land: T-1 has left the board'
	dshboard undo
	dshboard rm T-2
	lacks "$(dshboard result P-1) $(dshboard result P-1 --json) $(dshboard diff P-1)" high
	dshboard accept P-1
	is "$(git show --format= --name-only | xargs)" 'low spare'
}

test_a_discarded_task_is_left_out_of_its_plan_without_force() {
	stack
	dshboard stop T-2
	dshboard accept P-1
	test -e low
	test ! -e high
}

test_an_edited_try_is_kept_while_another_is_chosen() {
	project
	writes 'echo new >new'
	dshboard dispatch T-1 --tries 2
	exits 4 dshboard run
	edit T-1 new
	is_edited T-1.try1
	exits 0 dshboard choose T-1 2
	has "$said" 'try 1 is set aside with your edits'
	has "$(dshboard result T-1)" 'try 1 (edited)'
	refused "lose the edits to T-1.try1; 'choose T-1 1'" 'dispatch T-1'
	exits 0 dshboard stop T-1
	has "$said" 'your edits to try 1 are discarded too'
	dshboard undo
	dshboard choose T-1 1
	is_edited T-1
	exits 0 dshboard accept T-1 --try 2
	has "$said" 'try 1 is set aside with your edits'
	dshboard dispatch T-1
}

test_a_discard_is_undone_after_the_task_was_marked_done() {
	project
	writes 'echo new >new'
	edit "$id" new
	dshboard stop "$id"
	dshboard 'done' "$id"
	dshboard undo
	dshboard undo
	dshboard accept "$id"
	is "$(xargs <new)" 'new mine'
}

# merged ID FILE LINE...: the opened file has markers, which keep it out until the lines replace it.
merged() {
	task=$1 file=$(dshboard open "$1")/$2
	shift 2
	grep -qE '^<<<<<<< (result|your-edits)-' "$file"
	grep -q mine "$file"
	exits 3 dshboard open "$task" --done
	has "$said" 'Resolve the conflict markers in'
	printf '%s\n' "$@" >"$file"
	exits 0 dshboard open "$task" --done
}

test_an_edited_command_result_is_merged_by_hand() {
	project
	writes 'echo four >>a.txt' 'verify: ["grep four a.txt"]'
	edit "$id" a.txt
	echo theirs | tee other >>a.txt
	git add other && git commit -qam Theirs
	refused "'resolve' lets you merge by hand" "accept $id"
	has "$(dshboard inbox)" "'resolve $id' lets you merge by hand"
	has "$(dshboard resolve "$id")" "Then run 'dshboard open $id --done'"
	exits 1 dshboard accept "$id"
	merged "$id" a.txt theirs four mine
	is "$(changes)" 'M a.txt'
	dshboard accept "$id"
	is "$(cat a.txt other | xargs) $(dirt)" 'theirs four mine theirs '
}

test_a_conflict_without_markers_waits_until_its_helper_is_gone() {
	project
	printf '\0base' >bin
	seq 10 >gone
	seq 20 30 >removed
	seq 40 50 >./link
	seq 60 70 >old
	git add . && git commit -qm More
	writes 'printf "\0result" >bin; echo w | tee -a gone link >x; rm removed; mv old ours; touch spare'
	dshboard drop "$id" spare
	printf '\0project' >bin
	echo project >>removed
	rm gone
	mv old theirs
	ln -sf a.txt link
	mkdir x && touch x/y
	git add . && git commit -qm Theirs
	has "$(dshboard resolve "$id")" 'here as in the result, and bin~binary-in-project has it as in the project'
	refused 'gone was deleted in the project, and is here as in the result' "open $id --done"
	has "$said" 'removed was deleted in the result, and is here as in the project'
	has "$said" 'ours was given another name in the project'
	lacks "$said" marker
	folder=$(dshboard open "$id")
	(cd "$folder" && mv bin~* bin && rm gone* removed~* ours~* theirs* link~*)
	refused 'x is a folder or a symlink on one side' "open $id --done"
	lacks "$said" binary
	mv "$folder"/x~* "$folder/x/w"
	dshboard open "$id" --done
	dshboard accept "$id"
	is "$(git show --name-status --no-renames --format= | xargs)" 'A ours D theirs A x/w'
}

test_a_worker_cannot_pass_over_a_conflict_without_markers() {
	project
	model <<-'EOF'
		rules:
		- { turn: 0, calls: [{ name: run_command, arguments: { command: "head -c 2 /dev/zero >bin; echo w >x" } }] }
		- { last: A conflict is still there, calls: [{ name: run_command, arguments: { command: "mv bin~* bin; mv x~* x/w" } }] }
		- { report: { status: done, summary: Written } }
	EOF
	writes '' 'prompt: "Go"'
	head -c 1 /dev/zero >bin
	mkdir x && touch x/y
	has "$(dshboard inbox)" 'with the checkout in bin, x ('
	dshboard resolve "$id"
	exits 4 dshboard run
	has "$(requests '.[2].body.messages')" 'bin~binary-in-result has it as in the result'
	lacks "$(requests 'last.body.messages')" marker
	is "$(changes)" 'M bin, A x/w'
}

test_an_edited_command_result_is_merged_by_hand_with_the_work_below() {
	project
	approved <<-'EOF'
		tasks:
		- { id: low, run: touch low, writeScopes: [low, high] }
		- { id: high, run: touch high, writeScopes: [high], dependsOn: low }
	EOF
	exits 4 dshboard run
	edit T-2 high
	echo below >"$(dshboard open T-1)/high"
	dshboard open T-1 --done
	dshboard resume T-2
	exits 4 dshboard run
	dshboard resolve P-1
	merged T-2 high below mine
	lacks "$(dshboard diff T-2)" +below
	dshboard accept P-1
	is "$(xargs <high)" 'below mine'
}

test_opened_edits_are_merged_by_hand_with_a_newer_result() {
	project
	writes 'echo four >>a.txt; touch new'
	echo mine >>"$(dshboard open "$id")/a.txt"
	dshboard drop "$id" a.txt
	refused 'now holds both your edits and the newer result' "open $id --done"
	merged "$id" a.txt mine
	dshboard accept "$id"
	is "$(cat a.txt new)" mine
}

test_undo_names_what_it_takes_back() {
	project
	writes 'echo new >new'
	dshboard rm "$id"
	is "$(dshboard undo)" 'undid rm T-1 (by you): P-1 is back, and its results wait again'
	dshboard approve P-1
	dshboard dispatch T-1 --tries 2
	exits 4 dshboard run
	is "$(dshboard undo)" 'undid set the tries of T-1 (by you)'
}

run_tests "$@"
