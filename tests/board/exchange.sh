#!/bin/sh
# import and export.
# shellcheck source=tests/lib.sh
. "$DSH_SOURCE/tests/lib.sh"

samples=$DSH_SOURCE/tests/board/samples
TZ=UTC0
export TZ

# rows FILTER: a line for each task, by id.
rows() {
	dshboard list --sort id --json | jq -c ".[] | $1"
}

elsewhere() {
	mkdir "$T/$1"
	cd "$T/$1" || exit
}

test_taskwarrior() {
	dshboard add Mine
	exits 0 dshboard import "$samples/taskwarrior.json"
	has "$said" 'left out 2: deleted'
	has "$said" 'imported 3 tasks'
	is "$(rows '[.title, .status, .priority, .tags, .dependsOn, .doneAt]' | sed 1d)" \
		'["Fix the café'\''s login","in_progress","P1",["web.auth","api"],null,null]
["Release","todo","P2",[],["T-2","T-4"],null]
["Back up","done","P3",[],null,"2027-01-02T09:58:58.000Z"]'
	is "$(rows '[.notes, .createdAt, .updatedAt]' | sed -n 2p)" \
		'["- 2027-01-02: Only with \"remember me\"","2027-01-02T07:58:58.000Z","2027-01-02T08:58:58.000Z"]'
	dshboard edit 2 --title Renamed
	is "$(dshboard import "$samples/taskwarrior.json" --json)" '{"imported":[],"known":3}'
	dshboard undo
	dshboard undo
	is "$(rows .title)" '"Mine"'
}

test_older_taskwarrior() {
	dshboard import "$samples/taskwarrior.json"
	expected=$(rows 'del(.rev)')
	elsewhere lines
	jq -c '.[] | .depends |= (values | join(","))' "$samples/taskwarrior.json" | dshboard import -
	is "$(rows 'del(.rev)')" "$expected"
	elsewhere commas
	sed '1d; $d; s/$/\r/' "$samples/taskwarrior.json" | dshboard import -
	is "$(rows 'del(.rev)')" "$expected"
}

test_a_later_export_depends_on_an_earlier_one() {
	jq '.[:1]' "$samples/taskwarrior.json" | dshboard import -
	jq '.[1]' "$samples/taskwarrior.json" >second
	exits 0 dshboard import second
	has "$said" 'left out 1: dependencies'
	is "$(rows .dependsOn | xargs)" 'null [T-1]'
}

test_checklist() {
	exits 0 dshboard import "$samples/checklist.md"
	has "$said" 'left out 1: list items'
	# shellcheck disable=SC2016
	is "$(rows '[.title, .status, .tags, .dependsOn]')" \
		'["Ship the café'\''s `login`","todo",["api","Backend"],["T-2","T-3"]]
["Write it","done",["Backend"],null]
["Test it","todo",["Backend"],["T-4"]]
["On a phone","todo",["Backend"],null]
["Migrate users","blocked",["Backend"],null]
["Test it","done",["Docs"],null]'
	is "$(rows '[.assignee, .priority, .notes]' | head -n 1)" \
		'["sam","P1","Needs a review.\n\nAnd a second paragraph."]'
	sed 's/\[ \] On/[x] On/; s/^- A remark/- [ ] New/; s/$/\r/' "$samples/checklist.md" >later.md
	is "$(dshboard import later.md)" 'imported 1 task; the board already had 6'
}

test_loose_checklists() {
	printf '[a link](x)\n\n\t- [ ] twice\n\t\t- [ ] #only\n\t- [ ] twice\n\t- [ ] \n\t- [x] last' >a.md
	dshboard import a.md
	is "$(rows '[.title, .dependsOn]' | xargs)" '[twice,[T-2]] [#only,null] [twice,null] [last,null]'
	is "$(dshboard import a.md)" 'imported 0 tasks; the board already had 4'
}

awkward_board() {
	dshboard add 'Not #tag @name p:P1 <!-- x --> \* [y](z)' -t 'two words' -t 42 --assignee 'A B' -p P0
	printf '# Head\n\n- [ ] inner\n    deep\n> quote' | dshboard add 修复🚀 --notes - -s blocked --after 1
	dshboard add "Done" -s 'done' --after 1,2
}

test_exports_come_back() {
	awkward_board
	fields='[.title, .status, .priority, .tags, .assignee, .notes, .dependsOn]'
	expected=$(rows "$fields")
	dshboard export >"$T/a.json"
	dshboard export --json >"$T/b.json"
	dshboard list --json >"$T/c.json"
	dshboard export --format markdown >"$T/d.md"
	cp .dsh/tasks.json "$T/e.json"
	for file in a.json b.json c.json d.md e.json; do
		elsewhere "from-$file"
		dshboard import "$T/$file"
		is "$(rows "$fields")" "$expected"
		is "$(dshboard import "$T/a.json" --json | jq .known)" 3
		is "$(dshboard export | dshboard -C "$T/ws" import - --json)" '{"imported":[],"known":3}'
	done
}

test_json_loses_nothing() {
	printf '[{"title": "a\342\200\250b\342\200\256", "big": 9007199254740993, "plan": 1, "Plan": "P-1"}]' >in
	dshboard import in
	exported=$(dshboard export)
	has "$exported" '"title":"a\u2028b\u202e"'
	has "$exported" '"big":9007199254740993'
	lacks "$exported" P-1
}

test_a_bad_file_imports_nothing() {
	dshboard add Mine
	cp .dsh/tasks.json "$T/before"
	while IFS='|' read -r text message; do
		printf '%b' "$text" >in
		exits 1 dshboard import in
		has "$said" "$message"
	done <<-'END'
		|no checklist items
		- plain|no checklist items
		// mine\n[]|JSON has no comments
		- [ ] caf\0351|not UTF-8
		[{"description":"a"},\n{"description":"b"|line 2, column 19
		{"description":"a"}\n{"uuid":"b"}|line 2: a task has no description
		{"description":"a","status":"odd"}|unknown status 'odd'
		{"uuid":"1","description":"a","depends":"1"}|'a' is in a cycle
		{"version":2,"tasks":[]}|upgrade dshboard
		{"name":"package"}|no "tasks" list
	END
	jq -nc '{ title: "deep", x: (reduce range(199) as $i (0; [.])) }' >in
	exits 1 dshboard import in
	jq -n '{ title: "wide" } + ([range(1000) | { key: "k\(.)" }] | from_entries)' >in
	exits 1 dshboard import in
	has "$said" 'more than 1000 members'
	exits 1 dshboard import missing
	cmp .dsh/tasks.json "$T/before"
}

test_utf16_with_a_byte_order_mark() {
	for order in LE BE; do
		printf '\357\273\277Title\tTags\r\nCafé %s\t標\r\n' $order | iconv -f UTF-8 -t UTF-16$order >sheet.txt
		exits 0 dshboard import sheet.txt
	done
	is "$(rows '[.title, .tags[]]' | paste -sd ' ')" '["Café LE","標"] ["Café BE","標"]'
	printf x >>sheet.txt
	exits 1 dshboard import sheet.txt
	has "$said" 'damaged UTF-16'
}

test_an_item_may_follow_quoted_notes() {
	for title in One Two Three; do
		dshboard add $title --notes "About $title" >/dev/null
	done
	dshboard export --format markdown >"$T/list.md"
	printf '%s\n' '- [x] Four' '  > Quoted' '- \[ ] No task' >>"$T/list.md"
	rm -r .dsh
	exits 0 dshboard import "$T/list.md"
	has "$said" 'left out 1: list items'
	is "$(dshboard list --json | jq -c 'map(.notes)')" '["About One","About Two","About Three","Quoted"]'
}

run_tests "$@"
