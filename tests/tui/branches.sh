#!/bin/sh
# The keys that say where a result lands, and the commit-msg hook's refusal on the sheet.
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-.}/tests/tui/lib.sh"

open_result() {
	approved <<-'EOF'
	tasks: [{ id: a, title: Add a file, run: 'echo 1 >new', readOnly: false, writeScopes: [new] }]
	EOF
	open_board
	shows 'Press i to review'
	keys i
	shows '+1'
	shows 'a accept'
}

test_b_asks_for_a_branch_and_a_refused_message_is_reworded() {
	project
	cat >.git/hooks/commit-msg <<-'EOF'
	grep -q '^feat: ' "$1" || { printf 'Bad subject\nStart it with a type\n'; exit 1; }
	EOF
	chmod +x .git/hooks/commit-msg
	before=$(fingerprint)
	open_result
	keys b
	shows 'Commit to branch: dsh/t-1-add-a-file'
	keys C-u feature Enter
	shows 'Start it with a type'
	shows 'Reword the message?'
	keys y
	shows 'saving accepts again'
	keys C-a 'feat: ' C-s
	shows 'committed to feature'
	is "$(git log -1 --format=%s feature) $(fingerprint)" "feat: Add a file $before"
	keys u
	shows 'its acceptance was undone'
	is "$(git branch --list feature)" ''
}

test_the_sheet_names_the_default_branch_and_another_key_takes_the_checkout() {
	project
	echo 'land: branch' | configure
	open_result
	shows 'dsh/t-1-add-a-file; your checkout stays as it is'
	keys A
	shows 'committed as'
	is "$(cat new) $(git branch --list 'dsh/*')" '1 '
}

run_tests "$@"
