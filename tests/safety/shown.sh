#!/bin/sh
# A person accepts what they were shown, and is shown all of the worker's change and no more.
# shellcheck disable=SC2016,SC2119 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

another_round() {
	dshboard dispatch "$id" >/dev/null 2>&1 || :
	exits 4 dshboard run "$plan"
}

test_undoing_a_removal_needs_no_second_look() {
	project
	echo 'tasks: [{ id: a, run: "true" }, { id: b, run: "true" }, { id: c, run: "true" }]' | approved
	dshboard rm T-1 && dshboard undo && dshboard rm T-2
	exits 0 dshboard approve P-1
	for look in result diff; do
		exits 1 dshboard "$look" P-1
		has "$said" 'P-1 has no result that waits in review'
	done
}

test_an_unseen_round_is_not_accepted() {
	project
	for look in diff result; do
		writes "date +%N >$look"
		dshboard "$look" "$id"
		another_round
		exits 3 dshboard accept "$id"
		has "$said" 'changed since it was shown'
		exits 3 dshboard accept "$id" --force
		test ! -e "$look"
		dshboard "$look" "$id" >/dev/null
		dshboard accept "$id"
	done >/dev/null
}

test_a_result_that_was_never_shown_is_accepted() {
	project
	writes 'date +%N >y'
	another_round
	dshboard accept "$id"
}

test_a_script_s_look_at_checks_is_not_a_person_s() {
	project
	printf 'test:\n\tfalse\n' >Makefile
	echo 'tasks: [{ id: t, run: touch y, writeScopes: [y] }]' | plan
	dshboard status P-1 >/dev/null
	exits 0 as_person 'dshboard approve P-1'
	has "$said" 'approve P-1 --checks'

	echo false >test.sh
	writes 'echo true >test.sh; touch y' 'verify: ["sh test.sh"]'
	dshboard result "$id" >/dev/null
	exits 3 as_person "dshboard accept $id"
	has "$said" "needs a person's look"
}

test_the_rev_names_one_round_or_amendment() {
	project
	writes 'echo y | tee y >z' 'verify: ["true"]'
	first=$(result .rev)
	another_round
	second=$(result .rev)
	dshboard drop "$id" z
	third=$(result .rev)
	exits 3 dshboard accept "$id" --if-rev "$first"
	exits 3 dshboard accept "$id" --if-rev "$second"
	exits 3 dshboard accept "$id" --if-rev ''
	# That it must be checked again does not make it another result.
	dshboard accept "$id" --if-rev "$third"
}

test_a_read_only_result_has_a_rev() {
	project
	task 'verify: ["false"]' true
	exits 4 dshboard run "$plan"
	first=$(result .rev)
	another_round
	exits 3 dshboard accept "$id" --force
	exits 3 dshboard accept "$id" --force --if-rev "$first"
	dshboard accept "$id" --force --if-rev "$(result .rev)"
}

test_only_a_persons_look_replaces_theirs() {
	project
	writes 'date +%N >y'
	as_person "dshboard diff $id" >/dev/null
	another_round
	jq -cn --arg id "$id" '{jsonrpc: "2.0", id: 1, method: "initialize", params: {protocolVersion: "2025-06-18"}},
		{jsonrpc: "2.0", id: 2, method: "tools/call", params: {name: "orchestra_board", arguments: {taskId: $id}}}' |
		dshboard mcp >"$T/seen"
	has "$(cat "$T/seen")" claimed
	exits 3 dshboard accept "$id"
	dshboard diff "$id" >/dev/null
	exits 3 as_person "dshboard accept $id"
	as_person "dshboard result $id && dshboard accept $id" >/dev/null
}

test_the_last_round_alone_does_not_show_a_missed_one() {
	project
	writes 'date +%N >y'
	dshboard diff "$id" >/dev/null
	another_round
	another_round
	dshboard diff "$id" --last-round >/dev/null
	exits 3 dshboard accept "$id"
	dshboard diff "$id" >/dev/null
	another_round
	dshboard diff "$id" --last-round >/dev/null
	dshboard accept "$id"
}

test_ones_own_changes_need_no_second_look() {
	project
	writes 'echo y | tee y >z'
	dshboard diff "$id" >/dev/null
	dshboard drop "$id" z
	echo mine >"$(dshboard open "$id")/y"
	dshboard open "$id" --done
	dshboard accept "$id"

	writes 'date +%N | tee v >w'
	dshboard diff "$id" >/dev/null
	another_round
	dshboard drop "$id" w
	exits 3 dshboard accept "$id"
}

test_text_with_a_nul_is_shown() {
	project
	printf '#!/bin/sh\n# \0\n' >tool.sh
	echo '* binary' >.gitattributes
	git add . && git commit -qm Tool
	writes 'printf "hidden \033]0;line\a \0 end\n" >>tool.sh; echo four >>a.txt; printf "a\0b\nc\n" >new.c
		printf "\211\377\0\1\2" >image'
	is "$(result '[.files[] | "\(.path) \(.added) \(.binary)"] | join(", ")')" \
		'a.txt 1 null, image 0 true, new.c 2 null, tool.sh 1 null'
	has "$(dshboard result "$id")" 'A image binary'
	has "$(as_person "dshboard diff $id")" '+hidden \u001b]0;line\u0007 \u0000 end'
	has "$(dshboard diff "$id" --json | jq -r .text)" ' end'
	has "$(dshboard diff "$id" | tr -d '\0')" 'Binary files /dev/null and b/image differ'
	dshboard diff "$id" | git apply --cached --exclude=image
	git reset -q --soft "$(git commit-tree -m Shown "$(git write-tree)")"
	is "$(git show :new.c | tr '\0' 0 | xargs) $(git show :a.txt | tail -n 1)" 'a0b c four'
}

test_what_setup_makes_is_not_the_workers() {
	project
	configure <<-'EOF'
	setup: echo gen | tee generated.h again.h >edited.h; echo lock >>a.txt; ln -s a.txt link; git init -q dep; echo d >dep/d
	EOF
	writes 'cp generated.h seen; echo gen >again.h; echo more >>edited.h' 'verify: ["test -f generated.h"]'
	is "$(changes) $(result '.checks[0].pass')" 'A edited.h, A seen true'
}

run_tests "$@"
