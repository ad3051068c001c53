#!/bin/sh
# Dates, subtasks, comments and searches, as commands and as tools.
# shellcheck source=tests/mcp/lib.sh
. "$DSH_SOURCE/tests/mcp/lib.sh"

# field ID FILTER
field() {
	dshboard show "$1" --json | jq -cr "$2"
}

ids() {
	dshboard ls "$@" | cut -f1 | xargs
}

# rows JSON...: makes those rows the board.
rows() {
	mkdir -p .dsh
	printf '%s\n' "$@" | jq -s '{tasks: .}' >.dsh/tasks.json
}

as_sam() {
	printf '[user]\nname = Sam Lee\nemail = sam@example.com\n' >"$HOME/.gitconfig"
	export GIT_CONFIG_GLOBAL="$HOME/.gitconfig"
}

test_due_and_defer() {
	dshboard add Late --due 2020/3/5
	dshboard add -q 'Later due:+3d defer:friday #x due:whenever'
	dshboard add Plain
	is "$(jq -r '.tasks[0].due' .dsh/tasks.json)" 2020-03-05
	is "$(field 2 '[.due, .defer | test("^[0-9]{4}-[0-9]{2}-[0-9]{2}$")]')" '[true,true]'
	has "$(field 2 .title)" due:whenever
	is "$(ids --ready)/$(ids is:ready)/$(ids is:deferred)" 'T-1 T-3/T-1 T-3/T-2'
	is "$(ids is:overdue)/$(ids due:)/$(ids due:none)" 'T-1/T-1 T-2/T-3'
	is "$(ids due:today)/$(ids due:+1w)/$(ids 'due:>today')/$(ids due:=2020-03-05)" 'T-1/T-1 T-2/T-2/T-1'
	dshboard edit 2 --defer today --due 2019-01-01
	is "$(ids --ready)/$(ids --sort due)" 'T-1 T-2 T-3/T-2 T-1 T-3'
	dshboard 'done' 1
	is "$(ids is:overdue)" T-2
	dshboard edit 2 --due '' --defer none
	is "$(jq -c '.tasks[1] | [has("due"), has("defer")]' .dsh/tasks.json)" '[false,false]'
	exits 2 dshboard edit 3 --due 2027-02-30
	has "$said" "due: '2027-02-30' is no day"
}

test_days_written_by_hand() {
	rows '{"id": 1, "title": "a", "due": "2027-03-04T23:00:00Z"}' '{"id": 2, "title": "b", "Due": "5 March 2027"}' \
		'{"id": 3, "title": "c", "due": "friday", "defer": {}}'
	export TZ=CET-1
	is "$(ids due:=2027-03-05 2>/dev/null)" 'T-1 T-2'
	exits 0 dshboard edit 3 --tag x
	has "$said" 'T-3 has "friday" as its due, which is ignored'
	has "$said" 'T-3 has {} as its defer'
	is "$(jq -c '.tasks[2] | [.due, .defer]' .dsh/tasks.json)" '["friday",{}]'
	dshboard edit 2 --due 2028-01-01
	is "$(field 2 .due)" 2028-01-01
	dshboard edit 2 --due ''
	is "$(field 2 .due)" null
}

test_subtasks() {
	dshboard add Whole
	dshboard add Half --parent t1
	dshboard add Other half --parent 1 --status 'done'
	dshboard add Quarter --parent 2
	is "$(field 2 .parent) $(field 1 .progress)" 'T-1 {"done":1,"total":2}'
	has "$(dshboard show 1)" '1 of 2 done'
	is "$(ids --parent 1)/$(ids -parent:1)" 'T-2 T-3/T-1 T-4'
	exits 1 dshboard edit 1 --parent 4
	has "$said" 'a subtask of itself'
	exits 1 dshboard edit 1 --parent 1
	exits 2 dshboard add Lost --parent 9
	exits 1 dshboard list parent:99
	has "$said" T-99
	exits 0 dshboard list parent:4
	exits 0 dshboard 'done' 1
	has "$said" 'only 1 of its 2 subtasks'
	for verb in rm archive; do
		dshboard $verb 1
		is "$(jq -c '[.tasks[].parent]' .dsh/tasks.json)" '[null,null,"T-2"]'
		dshboard undo
		is "$(ids parent:1)" 'T-2 T-3'
	done
	rows '{"id": 1, "title": "a", "parent": 2}' '{"id": 2, "title": "b", "parent": 1}' '{"id": 3, "title": "c", "parent": 9}'
	dshboard edit 3 --tag still-editable
	found=$(dshboard doctor || true)
	has "$found" 'T-1 is a subtask of itself'
	has "$found" 'T-3 is a subtask of T-9, which is gone'
}

test_comments_and_history() {
	as_sam
	dshboard add One
	lacks "$(dshboard show 1)" History
	dshboard comment 1 It is slow
	dshboard start 1
	printf 'two\n\033[31mlines\n' | dshboard comment t1 -
	dshboard edit 1 --due 2027-03-05 --notes Text
	dshboard undo
	is "$(jq -c '.tasks[0].comments | map(keys_unsorted + [.by])[0]' .dsh/tasks.json)" '["at","by","text","Sam Lee"]'
	is "$(dshboard history 1 --json | jq -r '.[] | [.kind, .by, .text[:48]] | join("|")' | grep -v lines)" \
		'change|Sam Lee|created
comment|Sam Lee|It is slow
change|Sam Lee|status todo -> in_progress
comment|Sam Lee|two
change|Sam Lee|notes changed; due none -> 2027-03-05
change|Sam Lee|notes changed; due 2027-03-05 -> none (undo)'
	has "$(dshboard show 1)" '    | two
    | lines'
	exits 2 dshboard comment 1 ' '
	rows '{"id": 1, "title": "Another task", "comments": "By hand"}'
	dshboard comment 1 More
	is "$(dshboard history 1 --json | jq -c 'map(.text)')" '["By hand","More"]'
}

test_plans_take_no_notice_of_these_fields() {
	project
	dshboard add Whole
	echo 'requireReview: false' | configure
	model <<-E
		rules:
		  - { last: Change it, plan: { summary: Again, tasks: [{ id: a, prompt: Read more, comments: Theirs, parent: x }] } }
		  - plan: { summary: First, tasks: [{ id: a, prompt: Read it }] }
	E
	dshboard plan Look around
	before=$(dshboard status P-1 --json | jq -r .rev)
	dshboard edit 2 --due friday --defer friday --parent 1 --comment 'Not approved'
	is "$(dshboard status P-1 --json | jq -r .rev)" "$before"
	lacks "$before" null
	is "$(field 2 '.comments | map(.text)')" '["Not approved"]'
	lacks "$(dshboard brief 2)" 'Not approved'
	dshboard say P-1 Change it
	exits 4 dshboard run
	is "$(field 2 '[.prompt, .parent, .comments[0].text, has("due"), has("defer")]')" \
		'["Read more","T-1","Not approved",true,true]'
}

test_searches() {
	as_sam
	dshboard add -q 'Crash, see T-4 #bug @sam'
	dshboard add -q 'Use std::vector at https://example.com/a @me'
	dshboard add -q 'Run npm:build --force #bug @ann p:P0'
	dshboard add Spam filter
	exits 0 dshboard list -tbug
	has "$said" 'for the tag, use -t bug'
	exits 0 dshboard list -test
	lacks "$said" 'for the tag'
	is "$(field 2 .assignee)" 'Sam Lee'
	is "$(ids -#bug)/$(ids -spam -p:P0)/$(ids -@none -@ann)" 'T-2 T-4/T-1 T-2/T-1 T-2'
	is "$(ids @me)/$(ids @none)/$(ids @none @ann)/$(ids --assignee @me -t bug)" 'T-1 T-2/T-4/T-3 T-4/T-1'
	is "$(ids '-"spam filter"' -s:done -stodo -pP2)" 'T-1 T-2'
	is "$(ids std::vector)/$(ids https://example.com)/$(ids npm:build)/$(ids -- --force)" T-2/T-2/T-3/T-3
	is "$(ids std::map)$(ids '"no:such"')" ''
	is "$(ids T-4)/$(ids '#4')" 'T-4 T-1/T-4'
	for term in s:bogus -p:P9 is:late due:someday stauts:done filter:none; do
		exits 2 dshboard list $term
		has "$said" "${term#*:}"
	done
	exits 2 dshboard list -x
	has "$said" 'has no option -x'
}

test_names_with_spaces_are_typed_in_quotes() {
	dshboard add -q 'One #"help wanted" @"Ann Lee"'
	dshboard add -q 'Ask @"Ann Lee" if "help wanted" fits @ann'
	is "$(field 1 '[.title, .tags, .assignee]')" '["One",["help wanted"],"Ann Lee"]'
	is "$(field 2 .title)" 'Ask @"Ann Lee" if "help wanted" fits'
	is "$(ids '@"ann lee"')/$(ids '#"help wanted"')/$(ids '-#"help wanted"')" T-1/T-1/T-2
}

test_a_search_for_a_parent_or_plan_takes_an_id_or_none() {
	dshboard add Epic
	dshboard add Part --parent 1
	is "$(ids parent:none)/$(ids -parent:none)/$(ids --parent none)/$(ids plan:none)" 'T-1/T-2/T-1/T-1 T-2'
	for term in parent:epic plan:login --parent=epic --plan=login; do
		exits 2 dshboard list $term
		has "$said" 'or none'
	done
}

test_restored_tasks_keep_the_links_that_are_sure() {
	dshboard add Epic
	dshboard add First --parent 1
	dshboard add Second --parent 1 --after 2
	dshboard archive 1 2 3
	dshboard archive --restore 3 2 1
	is "$(field 3 '[.parent, .dependsOn]')" '["T-1",["T-2"]]'
	dshboard archive 2 3
	exits 0 dshboard archive --restore 3
	has "$said" 'T-3 no longer depends on T-2'
	is "$(field 3 '[.parent, .dependsOn]')" '["T-1",null]'
	# In a merge, the parent loses its id to an older task.
	dshboard archive 3
	rows '{"id": "T-1", "title": "Older"}' '{"id": "T-9", "title": "Epic", "formerIds": ["T-1"]}'
	exits 0 dshboard archive --restore 3
	is "$(field 3 .parent)" null
}

test_an_undo_has_its_own_time_in_the_history() {
	rows '{"id": "T-1", "title": "Old", "updatedAt": "2020-01-01T00:00:00.000Z"}'
	dshboard archive 1
	dshboard undo
	is "$(dshboard history 1 | sed 's/.*: //' | xargs)" 'archived restored (undo)'
}

test_saved_filters() {
	dshboard add One --tag bug
	dshboard add Two --tag bug --status 'done'
	dshboard add Three
	echo 'filters: { bugs: "#bug", open: "filter:bugs -s:done", loop: "filter:loop filter:loop", bad: [x] }' | configure
	is "$(ids --filter bugs)/$(ids filter:open)/$(ids -filter:open)" 'T-1 T-2/T-1/T-3 T-2'
	exits 2 dshboard list -f loop
	has "$said" 'leads back to itself'
	exits 2 dshboard list -f bad
	exits 2 dshboard list -f other
	has "$said" 'has bugs, open'
}

test_done_has_the_newest_first_and_a_terminal_only_the_recent() {
	mkdir .dsh
	jq -n '{tasks: [range(1; 14) | {id: ., title: "Task \(.).", status: "done", doneAt: (1700000000 + . * 1000)}]}' >.dsh/tasks.json
	dshboard add Open --due 2020-01-01
	dshboard add Part --parent 14
	dshboard 'done' 15
	is "$(ids | cut -d' ' -f1-4) $(dshboard list --json | jq length)" 'T-14 T-15 T-13 T-12 15'
	open_term 80 24 'dshboard list'
	shows '4 older done tasks are left out'
	on_screen 'Task 5.'
	off_screen 'Task 4.'
	screen | grep -q 'Open .*d late  *1/1'
}

test_show_takes_several_ids_and_archived_tasks() {
	dshboard add One
	dshboard add Two
	dshboard archive 1
	is "$(dshboard show 1 2 --json | jq -c 'map([.id, .archived])')" '[["T-1",true],["T-2",null]]'
	exits 0 dshboard show 2 1
	has "$said" 'T-1 is in the archive'
	has "$said" ': archived'
	exits 1 dshboard show 2 3
}

test_errors_under_json() {
	for words in 'show 9' 'nonsense' 'list --bogus' 'add x --due x'; do
		status=0
		# shellcheck disable=SC2086
		dshboard $words --json >"$T/out" 2>"$T/err" || status=$?
		is "$(jq -c '[.status, (.error | length > 0)]' "$T/err")" "[$status,true]"
		is "$(cat "$T/out")" ''
	done
}

test_models_have_the_same() {
	dshboard add Whole
	connect
	call task_create '{"title": "Part", "parent": 1, "due": "2020-01-01", "defer": "+3d"}'
	is "$(result '[.parent, .due]')" '["T-1","2020-01-01"]'
	call task_create '{"title": "Other"}'
	call task_list '{"text": "is:overdue"}'
	is "$(result '.tasks | map(.id)')" '["T-2"]'
	refused task_list '{"text": "s:bogus"}' 'unknown status'
	refused task_update '{"id": 2, "comment": "x", "commentBy": "Sam"}' "takes no 'commentBy'"
	call task_update '{"id": 2, "comment": "Begun", "due": null}'
	call task_get '{"id": 2}'
	is "$(result '[.due, .comments[0].by, .comments[0].text]')" '[null,"model","Begun"]'
	call task_get '{"id": 1}'
	is "$(result .progress)" '{"done":0,"total":1}'
	disconnect
	jq '.tasks[0].comments = [range(2000) | {text: "Comment \(.)"}]' .dsh/tasks.json >"$T/board"
	cp "$T/board" .dsh/tasks.json
	connect
	call task_get '{"id": 1}'
	is "$(result '[.comments[-1].text, .earlierComments + (.comments | length)]')" '["Comment 1999",2000]'
	call task_create '{"title": "In another conversation"}'
	is "$(jq -c '.tasks | map(.sessionId) | [.[0], .[1] == .[2], (unique | length)]' .dsh/tasks.json)" '[null,true,3]'
}

run_tests "$@"
