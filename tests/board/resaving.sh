#!/bin/sh
# A board that another program has saved again, with other escapes, line ends or indentation.
# shellcheck disable=SC2016 source=tests/board/git-lib.sh
. "${DSH_SOURCE:-$PWD}/tests/board/git-lib.sh"

store=.dsh/tasks.json
archive=.dsh/tasks.archive.jsonl

# resave FILE COMMAND...: replaces the file with what the command makes of it.
resave() {
	file=$1
	shift
	"$@" <"$file" >"$T/resaved"
	cp "$T/resaved" "$file"
}

# laid_out STYLE: prints the JSON of standard input in that style.
laid_out() {
	case $1 in
	plain) jq . ;;
	crlf) jq . | sed 's/$/\r/' ;;
	tabs) jq --tab . ;;
	four) jq --indent 4 . ;;
	compact) jq -c . ;;
	esac
}

# with_tasks TITLE...: the clones a and b, which merge with dshboard, have these from T-4 on.
with_tasks() {
	clones a b
	for title; do at a add "$title"; done
	dshboard init >/dev/null
	cd "$T/b" && dshboard init >/dev/null && pull --rebase a
}

test_escapes_revert_no_rename_and_revive_no_task() {
	with_tasks café café2
	at a edit T-4 --title renamed
	at a rm T-5
	cd "$T/b" && resave $store jq --ascii-output .
	at b edit T-4 -p P0
	pull --no-rebase a
	is "$(board '.[3:][] | .title, .priority, .comments')" 'renamed|P0|null'
}

test_escapes_revive_no_line_of_the_archive() {
	with_tasks café café2
	at a 'done' T-4 T-5
	at a archive T-4 T-5
	cd "$T/b" && pull --rebase a
	at a archive --restore T-4
	at a rm T-4
	cd "$T/b" && resave $archive jq -c --ascii-output --sort-keys . && commit
	pull --no-rebase a
	is "$(jq -r .title $archive)" café2
}

test_a_merge_has_the_style_of_our_side() {
	with_tasks Four
	start=$(git rev-parse HEAD)
	for styles in plain:crlf crlf:plain plain:tabs tabs:four four:four crlf:compact; do
		cd "$T/a" && git reset -q --hard "$start"
		dshboard edit T-1 T-2 --tag theirs >/dev/null
		dshboard add Theirs --tag new >/dev/null
		resave $store jq '.other = {list: [1]} | .rules = [{id: "R-7", level: 2, text: "x"}]'
		resave $store laid_out "${styles#*:}" && commit
		cd "$T/b" && git reset -q --hard "$start"
		dshboard edit T-1 --tag ours >/dev/null
		resave $store laid_out "${styles%:*}" && commit
		pull --no-rebase a
		is "$(board '.[].tags | join(",")')" 'ours,theirs|theirs|||new'
		is "$(cat $store)" "$(laid_out "${styles%:*}" <$store)"
	done
}

test_undo_keeps_the_style_that_the_file_has_now() {
	dshboard add café --tag a/b
	dshboard add Second --tag x
	dshboard edit T-1 --tag é
	dshboard rm T-2
	resave $store laid_out crlf
	resave $store sed 's|a/b|a\\/b|; s/é/\\u00e9/'
	dshboard undo
	dshboard undo
	is "$(board '.[].tags[]')" 'a/b|x'
	is "$(grep -c "$(printf '\r')\$" $store)" "$(grep -c '' $store)"
}

test_undo_drops_no_value_that_lost_a_merge() {
	with_tasks Four
	at a edit T-1 -p P0
	at b edit T-1 -p P3
	at b edit T-1 --title Mine
	pull --no-rebase a
	exits 0 dshboard undo
	exits 3 dshboard undo
	has "$said" "another branch changed the priority of T-1 to 'P0'"
	is "$(board '.[0] | .title, .priority')" 'One|P3'

	# An edit after the merge was made in sight of the comment.
	dshboard edit T-1 -p P1
	exits 0 dshboard undo
}

test_an_approval_outlasts_another_spelling() {
	project
	echo 'tasks: [{ id: a, title: café, run: "echo é/" }]' | approved
	resave $store jq --ascii-output --sort-keys .
	exits 0 dshboard run
	is "$(plan_status)" completed
}

test_a_task_without_a_uuid_is_imported_once() {
	echo '{"description":"café","status":"pending","entry":"20260101T000000Z"}' >"$T/task"
	dshboard import --format taskwarrior "$T/task"
	jq --ascii-output --sort-keys . "$T/task" >"$T/sorted"
	exits 0 dshboard import --format taskwarrior "$T/sorted"
	has "$said" 'already had 1'

	# Version 0.2.0 hashed the members in the order of the file.
	hash=$(printf %s "$(cat "$T/task")" | md5sum | cut -d ' ' -f 1)
	resave $store jq --arg origin "taskwarrior:$hash" '.tasks[0].importedFrom = $origin'
	exits 0 dshboard import --format taskwarrior "$T/task"
	has "$said" 'already had 1'
}

test_a_title_takes_one_line() {
	dshboard add "$(printf 'one\r\ntwo\rthree')"
	is "$(board '.[].title')" 'one two three'
	resave $store jq '.tasks[0].title = "one\r\ntwo"'
	is "$(dshboard edit T-1 -p P0)" 'T-1 todo one two'
	is "$(dshboard 'done' T-1)" 'T-1 done one two'
	is "$(dshboard rm T-1)" 'removed T-1 one two'
}

test_markdown_says_how_many_tasks_lose_fields() {
	echo '- [ ] Imported #tag' | dshboard import -
	exits 0 dshboard export --format markdown
	lacks "$said" 'no place'
	dshboard add Checked --verify true
	dshboard add Scoped --write 'src/**' --prompt Do
	exits 0 dshboard export --format markdown
	has "$said" 'some fields of 2 tasks'
	has "$said" "'export --format json'"
	lacks "$(dshboard export --format markdown 2>/dev/null)" 'no place'
}

run_tests "$@"
