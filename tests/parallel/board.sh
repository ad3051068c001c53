#!/bin/sh
# Several cards, conflicts and tries on the board.
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-.}/tests/tui/lib.sh"

# The worker leaves the markers at first, and is told so.
test_marked_cards_share_a_sheet_and_a_conflict_is_merged_by_key() {
	project
	model <<-'EOF'
	rules:
	- { last: A conflict is still there, calls: [{ name: run_command, arguments: { command: "grep -q '^<<<<' a.txt && echo both >a.txt" } }] }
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
	shows 'Press M to have its worker merge'
	shows 'M merge  a accept'
	hides 'Press a to accept'
	keys M
	shows 'round 2'
	eventually in_state T-2 review P-2
	exits 0 dshboard accept T-2 --if-rev "$(dshboard result T-2 --json | jq -r .rev)"
	is "$(cat a.txt)" both
}

test_the_key_merges_a_conflict_that_came_while_the_sheet_was_open() {
	project
	no_model
	approved <<-'EOF'
	tasks: [{ id: t, run: echo four >>a.txt, writeScopes: [a.txt] }]
	EOF
	exits 4 dshboard run
	open_plans
	keys i
	shows 'Press a to accept'
	hides 'M merge'
	keys M
	shows 'T-1 has no conflict with the checkout'
	echo theirs >>a.txt
	keys M
	shows 'round 2'
}

test_the_sheet_compares_tries_and_accepts_the_one_shown() {
	project
	model <<-'EOF'
	rules:
	- { turn: 0, times: 1, calls: [{ name: run_command, arguments: { command: echo small >new } }] }
	- { turn: 0, calls: [{ name: run_command, arguments: { command: "echo large >new; seq 2 >>new" } }] }
	- report: { status: done, summary: Done }
	EOF
	dshboard add Alpha --tries 2 --verify 'test -s new' >/dev/null
	open_plans 80 40
	keys d
	shows 'tries     2'
	approve_shown
	shows 'Press i to review T-1'
	keys i
	shows '(chosen): 1/1 checks, 1 file +1 -0'
	shows '+small'
	keys t
	shows '+large'
	keys t
	shows '+small'
	keys t
	shows '+large'
	shows 'a accept'
	keys a
	eventually in_state T-1 passed
	is "$(head -n 1 new)" large
}

# Each model's reply is held until all five workers have asked.
test_five_marked_cards_become_five_branches() {
	project
	echo 'land: branch' | configure
	{
		echo 'rules:'
		for number in 1 2 3 4 5; do
			dshboard add "Card $number" >/dev/null
			echo "- { when: Card $number, turn: 0, wait: go, calls: [{ name: run_command, arguments: { command: echo $number >a.txt } }] }"
		done
		echo '- report: { status: done, summary: Done }'
	} >"$T/script"
	model 'preset: deepseek, apiKeyEnv: ""' <"$T/script"
	echo mine >>src/b.txt
	before=$(fingerprint)
	open_plans
	keys '*' d
	shows '5 writers, in parallel'
	approve_shown
	eventually requested 5
	is "$(requests 'map(.open) | max')" 5
	release go
	for left in 5 4 3 2 1; do
		shows "$left need"
		keys i
		shows 'a accept'
		keys a
		hides 'a accept'
	done
	column 'in_progress' ''
	branches=$(git for-each-ref --format='%(refname)' refs/heads | grep -v '/main$')
	is "$(for branch in $branches; do git show "$branch:a.txt"; done | sort | xargs)" '1 2 3 4 5'
	is "$(for branch in $branches; do git diff --name-only main "$branch"; done | sort -u)" a.txt
	is "$(fingerprint)" "$before"
}

run_tests "$@"
