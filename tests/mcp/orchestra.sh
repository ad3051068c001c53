#!/bin/sh
# Importing the data file of dsh-orchestra.
# shellcheck disable=SC2119
# shellcheck source=tests/engine/lib.sh
. "$DSH_SOURCE/tests/engine/lib.sh"

sample=$DSH_SOURCE/tests/mcp/orchestra.json

own_rules() {
	dshboard rules --json | jq -r '.[] | select(.builtIn | not) | "\(.id) \(.level) \(.enabled) \(.text)"'
}

test_boards_become_plans_and_knowledge_rules() {
	exits 0 dshboard import "$sample"
	has "$said" 'imported 2 tasks'
	has "$said" 'left out 1: notes that are wired to no task'
	has "$said" 'U-1 is of level 1'
	is "$(own_rules)" 'U-1 1 true Answer in Chinese.
R-7 2 false Style: Use tabs.
R-8 3 true 接口: 不要修改公开接口。
R-10 3 true Keep old sessions.
R-9 4 true The schema is in db/.'
	is "$(dshboard show T-2 --json | jq -c '[.status, .dependsOn, .rules, .boundary, .writeScopes]')" \
		'["todo",["T-1"],["R-9","R-8","R-10"],"Only src/auth",null]'
	is "$(dshboard show T-1 --json | jq -c '[.title, .status, .acceptance]')" \
		'["调研","done",["The cause is named"]]'
	has "$(dshboard show T-1)" 'The token expires.'
	has "$(dshboard status P-1)" 'P-1 plan-only (1/2) 登录 (imported read-only'
}

test_only_what_has_not_passed_is_run() {
	project
	model <<-E
		rules: [{ report: { status: done, summary: Described } }]
	E
	exits 0 dshboard import "$sample"
	exits 0 dshboard run
	is "$(requests length)" 0
	exits 0 dshboard run P-1
	is "$(requests length) $(requests '.[0].body.tools | length')" '1 4'
	has "$(requests '.[0].body.messages[1].content')" 'Keep old sessions.'
}

test_importing_again_adds_nothing() {
	exits 0 dshboard import "$sample"
	before=$(cat .dsh/tasks.json && own_rules)
	exits 0 dshboard import --format orchestra "$sample"
	has "$said" 'imported 0 tasks; the board already had 2'
	jq '.boards[0].nodes += [{id: "n-3", type: "task", title: "New"}]' "$sample" >more.json
	exits 0 dshboard import more.json
	has "$said" 'left out 1: tasks that P-1 does not have'
	is "$(cat .dsh/tasks.json && own_rules)" "$before"
	exits 0 dshboard rm P-1
	exits 0 dshboard import more.json
	is "$(dshboard list --json | jq length) $(own_rules | wc -l)" '3 5'
}

test_a_faulty_file_changes_nothing() {
	while read -r part change; do
		jq "$change" "$sample" >bad.json
		exits 1 dshboard import bad.json
		has "$said" "$part"
		is "$(dshboard list --json)$(own_rules)" '[]'
	done <<-'E'
		cycle .boards[0].edges += [{from: "n-2", to: "n-1", kind: "depends"}]
		own .boards[0].nodes[2].id = "n-1"
		Task .boards[0].nodes[1].type = "Task"
		done .boards[0].nodes[1].status = "done"
		needs .boards[0].edges[1].kind = "needs"
		newer .version = 2
		level .kb[3].level = 9
		level .kb[3].level = "high"
		nodes .boards[1] = 3
		boards .boards = {}
		bytes .kb += [{level: 2, text: ("x" * 70000)}]
	E
	head -c 2000 "$sample" >bad.json
	exits 1 dshboard import bad.json
	has "$said" line
}

test_a_faulty_rule_of_level_1_is_named_and_left_out() {
	jq '.kb += [{id: "long", level: 1, text: ("x" * 70000)}]' "$sample" >long.json
	exits 0 dshboard import long.json
	has "$said" "left out 1: rule 'long'"
	is "$(own_rules | wc -l)" 5
}

run_tests "$@"
