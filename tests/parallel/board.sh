#!/bin/sh
# Several cards, conflicts and tries on the board.
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-.}/tests/tui/lib.sh"

test_marked_cards_share_a_sheet_and_a_conflict_is_merged_by_key() {
	project
	model <<-'EOF'
	rules:
	- { last: Resolve the conflicts, calls: [{ name: run_command, arguments: { command: "grep -q '^<<<<' a.txt && echo both >a.txt" } }] }
	- { when: Alpha, turn: 0, calls: [{ name: run_command, arguments: { command: echo alpha >a.txt } }] }
	- { when: Beta, turn: 0, calls: [{ name: run_command, arguments: { command: echo beta >a.txt } }] }
	- report: { status: done, summary: Done }
	EOF
	for title in Alpha Beta Gamma; do dshboard add "$title" >/dev/null; done
	open_plans
	keys Space j Space d
	shows '2 writers, in parallel'
	shows 'T-2 Beta'
	shows 'to approve all'
	approve_shown
	shows 'conflicts with T-2 in a.txt'
	is "$(field T-3 plan)" ''
	exits 0 dshboard accept T-1
	shows 'conflicts with the checkout'
	keys i
	shows 'It conflicts with the checkout in a.txt'
	shows 'M merge'
	keys M
	shows 'round 2'
	eventually in_state T-2 review P-2
	exits 0 dshboard accept T-2 --if-rev "$(dshboard result T-2 --json | jq -r .rev)"
	is "$(cat a.txt)" both
}

run_tests "$@"
