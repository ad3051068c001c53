#!/bin/sh
# A full board: its density, sorting and searching, the drawer's details, the archive and git.
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-.}/tests/tui/lib.sh"

# crowd COUNT: that many cards in each column, each with more text than a card can show.
crowd() {
	mkdir -p .dsh
	jq -n --argjson count "$1" '{version: 1, tasks: [range($count * 4) | {id: "T-\(. + 1)",
		order: ., status: ["todo", "in_progress", "blocked", "done"][. % 4], due: "2001-02-03",
		title: "A title that goes on for far longer than a card", assignee: "sam", tags: ["api"],
		doneAt: "2026-01-01T10:00:\(. + 10).000Z"}]}' >.dsh/tasks.json
}

cards_shown_are() {
	[ "$(screen | grep -o 'T-[0-9]* A' | wc -l)" = "$1" ]
}

test_ten_cards_a_column_and_other_densities() {
	crowd 12
	open_board
	eventually cards_shown_are 40
	is "$(screen | grep -o '![0-9]*d late' | wc -l)" 30
	has "$(screen | sed -n 3p)" 'T-48 '
	keys z
	shows '┃T-1 A title'
	keys z
	eventually cards_shown_are 48
	keys z G
	shows '▸T-45 '
}

test_empty_columns_give_up_their_width() {
	seed
	write_board '.tasks[].status = "todo"'
	open_board
	shows 'T-1 P1 Rate limit the public API'
	shows '│ In Progress 0│ Blocked 0│ Done 0'
}

test_a_wide_screen_previews_the_selected_card() {
	seed
	dshboard comment 4 'Needs a **token**' >/dev/null
	open_board 160 30
	shows '[✓] count calls'
	keys l
	shows 'assignee    sam'
	shows 'Needs a token'
	keys v
	hides 'Needs a token'
	keys v Tab
	shows 'Needs a token'
	keys Enter
	shows 'needed by   T-1 Rate limit'
}

test_a_column_sorts_without_changing_the_board() {
	seed
	open_board
	keys o o
	shows 'To Do is sorted by priority'
	shows '▸T-2 '
	keys J
	shows 'the column is sorted'
	shows 'To Do 3  priority'
	keys O
	shows '▸T-3 '
	column todo 'T-1 T-2 T-3'
}

test_the_cursor_stays_and_new_cards_take_column_and_search() {
	seed
	open_board
	keys 3 2
	column in_progress 'T-4 T-2'
	shows '▸T-3 '
	keys / '#ap p:P1' Enter N
	shows 'New task in Blocked #api P1:'
	keys 'Quota #web p:P0' Enter
	saved 6 tags web,api
	is "$(field 6 status) $(field 6 priority)" 'blocked P0'
}

test_names_with_spaces_are_completed_in_quotes() {
	seed
	dshboard edit 1 --assignee 'Zoe Lee' --tag 'help wanted' >/dev/null
	open_board
	keys / @Zo Tab Enter
	shows '/@"Zoe Lee"  1 of 5'
	keys N 'Next #hel' Tab Enter
	saved 6 tags 'help wanted'
	is "$(field 6 title) $(field 6 assignee)" 'Next Zoe Lee'
	keys t -hel Tab Enter
	saved 6 tags ''
}

test_searching() {
	seed
	dshboard edit 1 --notes 'See T-4' >/dev/null
	echo 'filters: {urgent: "p:P0"}' | configure
	open_board
	keys / T-4 Enter
	shows '2 of 5'
	shows '▸T-4 '
	keys Escape /
	shows 'filter:urgent'
	keys 's:bogus'
	shows '/s:bogus'
	lacks "$(screen)" 'cannot search'
	keys Enter
	shows "cannot search for 's:bogus'"
	keys C-u ur Tab Enter
	shows '/filter:urgent  1 of 5'
	keys N
	shows 'New task P0:'
}

test_dates_and_subtasks_are_edited_with_completion() {
	seed
	open_board
	keys j Enter Down Down Down Down Enter au
	shows '▸auth'
	keys Tab Tab Enter today Tab Enter someday Enter
	shows "'someday' is no day"
	keys C-u +30d Tab Enter rate
	shows '▸T-1 Rate limit'
	keys Tab Tab Enter code Tab Enter
	saved 2 dependsOn T-5
	is "$(field 2 tags) $(field 2 parent)" 'auth T-1'
	shows '(in 30 days)'
	keys q
	shows '[0/1]'
	shows 'due today'
	keys Enter Down Down Down Down Down Enter C-u Enter
	saved 2 due ''
}

test_checkboxes_comments_and_history() {
	seed
	open_board 100 40
	keys Enter BTab Space Down Space
	saved 1 notes "$(printf '# Plan\n- [ ] count **calls**\n- [x] 拒绝 them')"
	keys c 'Looks right' Enter
	shows '│ Looks right'
	dshboard edit 1 --priority P0 >/dev/null
	shows 'P1 -> P0'
	shows "rev         $(field 1 rev)"
	click 60 "$(screen | grep -n 'count calls' | cut -d: -f1)"
	shows '[✓] count calls'
}

test_archiving() {
	seed
	open_board
	keys j Space j Space A
	shows 'archived 2 tasks; u undoes it'
	keys E
	shows 'archived T-5'
	is "$(dshboard list --archived --json | jq length)" 3
	keys u
	shows 'Map auth code'
}

test_a_git_conflict_is_merged_by_key() {
	project
	seed
	git add -f .dsh/tasks.json
	git commit -qm Board
	git checkout -qb theirs
	dshboard add Theirs >/dev/null
	git commit -qam Theirs
	git checkout -q -
	write_board '.tasks += [{id: "T-6", title: "Ours", createdAt: "2020-01-01T00:00:00.000Z"}]'
	git commit -qam Ours
	open_board
	exits 1 git merge theirs
	shows 'Press M to merge'
	keys M
	shows 'and staged it'
	has "$(screen)" T-7
	keys q
	shows 'T-7 Theirs'
	hides Read-only
}

test_the_graph_draws_plain_cards_and_their_rules() {
	seed
	rule=$(dshboard rules add --level 3 'Be brief')
	dshboard edit 1 --rule "$rule" >/dev/null
	write_board '.tasks[3].dependsOn = ["T-5"]'
	open_board 60 14
	go_to Graph
	screen_is <<'END'
  Board  List  Graph  Streams  Rules  Chat               ws
 Cards in no plan
▌✓   T-5   Map auth code  #auth                        Done
 │
 ▸   T-4   Add /login                           In Progress
 │
 ○   T-1   Rate limit the public API  waits on T-4 #api
           ‹ R-7 Be brief
 ○   T-2   修复登录🚀⚠날짜
 ○   T-3   Écrire la doc



 N new  Space wire  ⏎ edit  d dispatch  P plan  ? help
END
	keys G Space k Space
	saved 2 dependsOn T-3
	keys Enter
	shows '┏ T-2'
	keys q
	write_board '.tasks[3].dependsOn = ["T-1"]'
	hides T-5
	shows 'T-4   Add /login'
}

test_the_graph_follows_the_search() {
	seed
	open_board
	keys / Rate Enter
	go_to Graph
	shows 'Cards in no plan'
	shows 'Rate limit'
	hides 'la doc'
	keys BTab BTab
	keys / zzz Enter
	go_to Graph
	shows 'No card to draw'
	keys D Space j Enter
	keys BTab BTab
	keys Escape
	hides zzz
	go_to Graph
	shows 'la doc'
}

run_tests "$@"
