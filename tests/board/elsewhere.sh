#!/bin/sh
# Imports from other trackers and from spreadsheets.
# shellcheck source=tests/lib.sh
. "$DSH_SOURCE/tests/lib.sh"

samples=$DSH_SOURCE/tests/board/samples
# These zones need no zone files.
berlin=CET-1
new_york=EST5
TZ=$berlin
export TZ

# rows FILTER: a line for each task, by id.
rows() {
	dshboard list --sort id --json | jq -c ".[] | $1" | tr -d '"'
}

outline='[.title, .status, .priority, .tags, .dependsOn, .parent]'

# imports_once FILE: the file is imported, and a second import adds nothing.
imports_once() {
	dshboard import "$1" 2>"$T/notices"
	is "$(dshboard import "$1" --json 2>/dev/null | jq -c .imported)" '[]'
	notices=$(cat "$T/notices")
}

# same_from FILE...: each file gives a new board the tasks that this one has.
same_from() {
	content='del(.rev, .createdAt, .updatedAt, .doneAt, .importedFrom)'
	expected=$(rows "$content")
	for file; do
		mkdir "$T/from-$file"
		cd "$T/from-$file" || exit
		exits 0 dshboard import - <"$T/ws/$file"
		is "$(rows "$content")" "$expected"
	done
}

# as_windows_saves FILE: prints it with a BOM and CRLF.
as_windows_saves() {
	printf '\357\273\277'
	sed 's/$/\r/' "$1"
}

refused() {
	printf '%b' "$2" >"$1"
	exits 1 dshboard import "$1"
	has "$said" "$3"
	is "$(dshboard list --json)" '[]'
}

test_beads() {
	imports_once "$samples/beads.jsonl"
	is "$(rows "$outline")" '[Checkout,in_progress,P0,[epic,web],null,null]
[Pay by card,todo,P3,[],[T-3],T-1]
[Choose a provider,done,P2,[],null,null]'
	is "$(rows '[.due, .defer, .comments, .notes]' | sed -n 2p)" \
		'[2027-03-05,2027-02-01,[{at:2026-12-02T09:00:00.000Z,by:ann,text:Visa first}],Cards only\n\n## Acceptance criteria\n\nA test payment works]'
	is "$(rows .doneAt | sed -n 3p)" 2026-12-03T18:00:00.000Z
	has "$notices" 'left out 1: deleted tasks'
	has "$notices" 'left out 1: links that are neither a dependency nor the parent (related)'
	has "$notices" 'left out 1: values that a task has no field for (estimated_minutes)'
	jq -s 'map(with_entries(.key |= ascii_upcase))' "$samples/beads.jsonl" >list
	as_windows_saves "$samples/beads.jsonl" >windows
	same_from list windows
}

test_github() {
	imports_once "$samples/github.json"
	is "$(rows "$outline")" '[Fix @login,todo,P2,[bug,1.0],[T-2],null]
[Fax support,done,P2,[not_planned],null,null]'
	is "$(rows '[.assignee, .notes, .comments[0].by]' | head -n 1)" \
		'[ann,One\nTwo\n\n- assignees: bob,cy]'
	sed 's|/shop/|/docs/|g' "$samples/github.json" >other
	is "$(dshboard import other 2>/dev/null)" 'imported 2 tasks'
	echo '[{"title": "Bare", "state": "CLOSED"}]' | dshboard import -
	is "$(rows .status | tail -n 1)" 'done'
}

test_github_with_few_fields() {
	echo '[{"title": "A", "body": "Text", "labels": [{"name": "bug"}]}]' | dshboard import -
	is "$(rows '[.notes, .tags]')" '[Text,[bug]]'
	jq -n '{number: 1, title: "B"} as $first | ($first + {url: "https://example.com/1"}) as $link |
		[$first, {number: 2, title: "C", parent: $link,
			blockedBy: {nodes: [$link, $link + {title: "In another repository"}]}}]' >linked
	imports_once linked
	is "$(rows '[.parent, .dependsOn]' | tail -n 1)" '[T-2,[T-2]]'
	has "$notices" 'left out 1: dependencies'
}

test_other_signs_that_work_is_finished() {
	printf '%s\n' Task,Complete,Status,Resolution A,✓,, B,TRUE,, C,,Verified,Fixed D,,Verified,Unresolved >a.csv
	dshboard import a.csv
	is "$(rows .status | xargs)" 'done done done todo'
}

test_task_master() {
	imports_once "$samples/task-master.json"
	is "$(rows "$outline")" '[Set up,done,P1,[],null,null]
[Sign in,in_progress,P2,[],[T-1],null]
[Add the route,todo,P2,[],null,T-2]
[Store the token,todo,P2,[deferred],[T-3],T-2]
[Fax,done,P3,[cancelled],[T-4],null]
[Sketch,todo,P2,[mobile],null,null]
[Build,todo,P2,[mobile],[T-6],null]'
	is "$(rows .notes | sed -n 2p)" 'OAuth\n\n## Details\n\nUse PKCE\n\n## Test strategy\n\nBy hand'
	# Another project has the same ids.
	jq '.master | .tasks[].title += " again"' "$samples/task-master.json" >unwrapped
	is "$(dshboard import unwrapped)" 'imported 5 tasks'
	is "$(rows "$outline" | sed -n 9p)" '[Sign in again,in_progress,P2,[],[T-8],null]'
}

backlog_folder() {
	mkdir -p backlog/tasks backlog/completed backlog/archive/tasks
	cp "$samples/backlog.md" 'backlog/tasks/back-10.1 - Fix-login.md'
	printf -- '---\nid: BACK-10\ntitle: Accounts\nstatus: To Do\n---\n' >backlog/tasks/back-10.md
	printf -- '---\nid: BACK-2\ntitle: Set up\nstatus: Done\n---\n' >backlog/completed/back-2.md
	echo '# About' | tee backlog/tasks/readme.md >backlog/archive/tasks/back-1.md
}

test_backlog() {
	backlog_folder
	imports_once backlog
	is "$(rows "$outline")" '[Set up,done,P2,[],null,null]
[Fix login,in_progress,P1,[auth],[T-1],T-3]
[Accounts,todo,P2,[],null,null]'
	is "$(rows '[.assignee, .createdAt, .due, .comments, .notes]' | sed -n 2p)" \
		'[ann,2026-12-01T10:30:00.000Z,2027-03-05,[{at:2026-12-02T08:00:00.000Z,by:bob,text:Seen on iOS: too}],It loops.\n\n## Acceptance Criteria\n- [ ] #1 No loop\n- [x] #2 A test]'
	has "$notices" 'left out 1: files in the folder archive'
	has "$notices" 'left out 1: entries that are no tasks (readme.md)'
	exits 1 dshboard import backlog/archive
	has "$said" 'no tasks of Backlog.md'
}

test_backlog_file_by_file() {
	backlog_folder
	dshboard import backlog/completed/back-2.md
	as_windows_saves "$samples/backlog.md" | dshboard import -
	is "$(rows '[.title, .dependsOn]' | xargs)" '[Set up,null] [Fix login,[T-1]]'
	is "$(dshboard import backlog 2>/dev/null)" 'imported 1 task; the board already had 2'
}

test_spec_kit() {
	imports_once "$samples/spec-kit.md"
	is "$(rows "$outline")" '[Create the project,done,P2,[phase-1],null,null]
[Configure @eslint/js,todo,P2,[parallel,phase-1],null,null]
[Create the model,todo,P1,[parallel,US1,phase-3],null,null]
[Write the service,todo,P1,[US1,phase-3],[T-1,T-2,T-3],null]
[Handle errors,todo,P1,[phase-3],null,T-4]'
	has "$notices" 'left out 1: items without an id'
	as_windows_saves "$samples/spec-kit.md" >windows
	same_from windows
	printf '## Phase\302\2407: Last (Priority:\302\240P0)\n- [ ] T001 Spaced\n' >spaced.md
	dshboard import spaced.md
	is "$(dshboard list Spaced --json | jq -c '.[0] | [.priority, .tags]')" '["P0",["phase-7"]]'
}

test_jira() {
	imports_once "$samples/jira.csv"
	is "$(rows "$outline")" '[Checkout,in_progress,P1,[epic,web,q4],null,null]
[Pay by card,in_progress,P0,[with vendor],[T-3],T-1]
[Choose a provider,done,P3,[bug,won'\''t do],null,null]'
	is "$(rows '[.due, .createdAt, .comments]' | head -n 1)" \
		'[2027-01-15,2026-12-01T13:05:00.000Z,[{at:2026-12-02T08:00:00.000Z,by:ann,text:Soon; I hope}]]'
	has "$notices" 'left out 1: values that a task has no field for (Sprint)'
	sed 's/Pay by card/Renamed/' "$samples/jira.csv" >later.csv
	is "$(dshboard import later.csv 2>/dev/null)" 'imported 0 tasks; the board already had 3'
}

test_linear() {
	TZ=$new_york
	imports_once "$samples/linear.csv"
	is "$(rows "$outline")" '[-v crashes,in_progress,P0,[Bug,CLI],[T-2],null]
[Add export,done,P2,[canceled],null,T-1]'
	is "$(rows '[.due, .notes]' | head -n 1)" '[2027-03-05,Steps:\n- [ ] reproduce]'
	as_windows_saves "$samples/linear.csv" >windows
	same_from windows
}

test_sheets() {
	printf '%s\n' 'Name,Task,Done,Due,Depends on,Priority' 'x,"Buy ""good"" paint",TRUE,25/03/2027,,high' \
		'x,Paint,,03/04/2027,"Buy ""good"" paint",' 'x,Paint,,soon,,asap' 'x,,,,,' >plain
	imports_once plain
	is "$(rows '[.status, .due, .dependsOn, .notes]')" '[done,2027-03-25,null,]
[todo,2027-04-03,[T-1],]
[todo,null,null,- Due: soon\n- Priority: asap]'
	has "$notices" 'left out 1: items without a title'
	has "$notices" 'put in the notes 2'
	tr , ';' <plain | sed '1y/amsk/AMSK/' >semicolons
	tr , '\t' <plain >tabbed
	{ printf 'Tasks,,\n,,\n' && as_windows_saves plain | tail -c +4; } >titled
	same_from semicolons tabbed titled
}

test_an_unknown_status_is_named() {
	printf 'Title,Status\nOne,With legal\n' >a.csv
	exits 0 dshboard import a.csv
	has "$said" 'put in To Do 1: tasks with an unknown status, which is now a tag (With legal)'
	is "$(rows .tags)" '[with legal]'
}

test_a_cycle_in_finished_work_is_broken() {
	printf 'ID,Title,Status,Depends on\n1,A,✅ Done,2\n2,B,Won\342\200\231t do,1\n3,C,Open,"1, 2"\n' >a.csv
	exits 0 dshboard import a.csv
	has "$said" 'left out 1: dependencies that close a cycle'
	is "$(rows '[.status, .dependsOn]' | xargs)" '[done,[T-2]] [done,null] [todo,[T-1,T-2]]'
}

test_an_archived_task_is_not_imported_again() {
	dshboard import "$samples/jira.csv"
	dshboard archive --done
	is "$(dshboard import "$samples/jira.csv" --json)" '{"imported":[],"known":3}'
}

test_the_order_of_dates_is_never_guessed() {
	refused a.csv 'Title,Due\nA,13/04/2027\nB,04/13/2027\n' 'line 3: the date 04/13/2027 has its month first'
	refused a.csv 'Title,Due\nA,05/05/2027\nB,03/04/2027\n' 'line 3: the date 03/04/2027 could have'
	exits 2 dshboard import a.csv --dates ydm
	dshboard import a.csv --dates mdy
	printf 'Title,Due,Created\nC,03/04/27,12/31/2026 9:00 PM\nD,03.04.2027,\n' | dshboard import -
	is "$(rows .due | xargs)" '2027-05-05 2027-03-04 2027-03-04 2027-04-03'
}

test_taskwarrior_keeps_the_local_day() {
	echo '{"description": "a", "due": "20270304T230000Z", "wait": "20270301T160000Z"}' | dshboard import -
	is "$(rows '[.due, .defer, .notes]')" '[2027-03-05,2027-03-01,- wait: 2027-03-01 17:00]'
}

test_what_we_do_not_know_is_refused() {
	refused a.csv 'Name,Email\nAnn,ann@example.com\n' 'no row is a header with a column of titles'
	refused a.csv 'What needs doing,Status,Priority\nOne,To Do,Low\nTwo,Done,Low\n' 'no row is a header'
	refused a.csv 'Title,Status\nOne, two,Done\n' 'line 2 has more cells'
	refused a.csv 'Title,Status\n"One\nline",Done\n"Two,Done\nThree,Done\n' 'line 4: a quote'
	refused a.csv 'ID,Title,Parent\n1,A,2\n2,B,1\n' 'subtask of itself'
	refused a.csv 'ID,Title,Blocks\n1,A,2\n2,B,1\n' 'cycle of dependencies'
	refused a.json '{"name": "shop", "description": "A shop"}' 'no "tasks" list'
	refused a.json '[{"id": "7", "content": "A", "description": "B"}]' "the key 'content'"
	refused a.json '[{"title": "A", "due_date": "2027-03-05"}]' "the key 'due_date'"
	refused a.json '[{"id": 1, "description": "A", "done": true}]' "the key 'done'"
	refused a.json '[{"iid": 1, "title": "A", "state": "closed"}]' "the key 'state' would have no effect"
	exits 0 dshboard import a.json --format json
}

test_exports_keep_dates_subtasks_and_comments() {
	dshboard import "$samples/beads.jsonl"
	dshboard edit 1 --title 'Talk about due:friday to'
	dshboard comment 1 'Ends --> here, 100%'
	dshboard export >a.json
	dshboard export --format markdown >a.md
	fields='[.title, .due, .defer, .comments]'
	expected=$(rows "$fields" | sort)
	for file in a.json a.md; do
		rm -r .dsh
		dshboard add Mine
		dshboard import $file
		is "$(rows "$fields" | sed 1d | sort)" "$expected"
		is "$(dshboard show "$(rows '.parent | values')" --json | jq -r .priority)" P0
	done
}

run_tests "$@"
