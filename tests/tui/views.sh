#!/bin/sh
# The Graph, Streams, Rules and Chat views, and the plan's sheet as it looks.
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-.}/tests/tui/lib.sh"

diamond() {
	project
	plan <<-'EOF'
	summary: Add a login
	tasks:
	- { id: map, title: Map the auth code, prompt: Find where tokens are checked, role: researcher }
	- { id: api, title: Add /login, prompt: Add it, dependsOn: [map], readOnly: false, role: backend,
	    writeScopes: [src], acceptance: [It logs in, It logs out], verify: [make check] }
	- { id: doc, title: Document it, prompt: Describe it, dependsOn: [map] }
	- { id: all, title: Build, run: make, dependsOn: [api, doc], network: true }
	EOF
}

test_graph_and_sheet() {
	diamond
	open_board
	go_to Graph
	keys j
	screen_is <<'END'
 dshboard   Board  List  Graph  Streams  Rules  Chat          ! 1 needs you  ws
 P-1 plan-only  Add a login
 ○   T-1   Map the auth code                 needs approval
▌├─○ T-2   Add /login                        needs approval
 ○ │ T-3   Document it                       needs approval
 ╰─┤
   ○ T-4   Build                             needs approval










╭ T-2 ─────────────────────────────────────────────────────────────────────────╮
│ Add /login ○ needs approval                                                  │
│ after     T-1                                                                │
│ prompt    Add it…                                                            │
╰──────────────────────────────────────────────────────────────────────────────╯
 Press i to approve P-1: Add a login
 N new  Space wire  a sheet  ⏎ edit  W reader/writer  d dispatch  ? help
END
	keys a
	screen_is <<'END'
 dshboard   Board  List  Graph  Streams  Rules  Chat  › Plan  ! 1 needs you  ws
┏ P-1 plan-only ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┓
┃ Add a login                                                                 │┃
┃ 4 tasks · 1 writer · 1 command · 1 check · 1 with the network               │┃
┃                                                                             │┃
┃▌○   T-1 Map the auth code · researcher                                      │┃
┃▌│   prompt    Find where tokens are checked                                 │┃
┃ │                                                                           │┃
┃ ├─○ T-2 Add /login · backend                                                │┃
┃ │ │ after     T-1                                                           │┃
┃ │ │ prompt    Add it                                                        │┃
┃ │ │ writes    src                                                           │┃
┃ │ │ criteria  • It logs in                                                  │┃
┃ │ │           • It logs out                                                 │┃
┃ │ │ verify    make check                                                    │┃
┃ │ │                                                                         │┃
┃ ○ │ T-3 Document it · worker                                                │┃
┃ │ │ after     T-1                                                           │┃
┃ │ │ prompt    Describe it                                                    ┃
┃ ╰─┤                                                                          ┃
┃   ○ T-4 Build · command                                                      ┃
┗ Press a to approve; nothing runs before that ━━━━━━━━━━━━━━━━━━━━ more below ┛

 a approve  r revise  x discard  ⏎ edit  W reader/writer  Esc close  ? help
END
	resize 40 12
	screen_is <<'END'
  Graph  › Plan       ! 1 needs you  ws
┏ P-1 plan-only ━━━━━━━━━━━━━━━━━━━━━━━┓
┃ Add a login                         │┃
┃ 4 tasks · 1 writer · 1 command · 1   ┃
┃ check · 1 with the network           ┃
┃                                      ┃
┃▌○   T-1 Map the auth code ·          ┃
┃▌│   researcher                       ┃
┃▌│   prompt    Find where tokens are  ┃
┗ Press a to approve; noth… more below ┛

 a approve  r revise  x discard  ? help
END
	keys q
	screen_is <<'END'
  Graph               ! 1 needs you  ws
 P-1 plan-only  Add a login
 ○   T-1   Map the auth… needs approval
▌├─○ T-2   Add /login    needs approval
 ○ │ T-3   Document it   needs approval
 ╰─┤
   ○ T-4   Build         needs approval



 Press i to approve P-1: Add a login
 N new  Space wire  a sheet  ? help
END
	resize 80 24
	keys Space j Space
	saved T-3 dependsOn T-1,T-2
	keys Space g Space
	shows 'cycle'
	keys Space j j Space
	saved T-3 dependsOn T-2
	keys A 'Proofread' Enter
	saved T-5 dependsOn T-3
	is "$(field T-5 plan)" P-1
	shows 'T-5   Proofread'
	dshboard rules add --level 3 'Be brief' >"$T/rule"
	keys G + "$(cat "$T/rule")" Enter
	saved T-5 rules "$(cat "$T/rule")"
	keys D
	eventually is_gone T-5
	exits 1 dshboard add Stray --plan P-9
	has "$said" 'there is no plan P-9'
}

test_the_graph_turns_to_a_new_plan_unless_one_was_picked() {
	diamond
	open_board
	go_to Streams
	shows 'No worker is running'
	echo '{ summary: Second, tasks: [{ id: a, title: Later, run: ls }] }' | plan
	shows '2 need you'
	keys BTab
	shows 'P-2 plan-only'
	keys h Tab
	shows 'No worker is running'
	echo '{ summary: Third, tasks: [{ id: a, title: Last, run: ls }] }' | plan
	shows '3 need you'
	keys BTab
	shows 'P-1 plan-only'
}

is_gone() {
	! dshboard show "$1" >/dev/null 2>&1
}

test_a_task_added_to_an_approved_plan_runs() {
	project
	model <<-'EOF'
	rules: [{ report: { status: done, summary: Seen } }]
	EOF
	approved <<-'EOF'
	{ summary: Wait, tasks: [{ id: a, title: Wait, run: sleep 600 }] }
	EOF
	open_plans
	go_to Graph
	keys N 'Look around' Enter
	saved T-2 status 'done'
	has "$(requests '.[0].body.messages[1].content')" 'Look around'
}

test_many_streams() {
	project
	printf 'maxConcurrentAgents: 7\npreferredWorkers: 7\nmaxWorkers: 7\nmaxTotalAgents: 7\n' | configure
	jq -n '{summary: "Count", tasks: ([range(1; 8) | {id: "c\(.)", title: "Count",
		run: "seq \(.)000; printf \"\\033[2Jend\\n\"; sleep 600"}] +
		[{id: "last", title: "Last", run: "true", dependsOn: ["c1"]}])}' | approved
	open_board
	go_to Streams
	resize 160 45
	for last in 1000 2000 3000 4000 5000 6000 7000; do
		shows " $last "
	done
	shows 'workers 7/7'
	resize 40 12
	shows 'pane 1 of 7'
	keys h
	shows 'pane 7 of 7'
	keys q s
	shows '[exit 0]'
}

test_one_stream() {
	project
	approved <<-'EOF'
	summary: Count
	tasks:
	- { id: a, title: Count, run: 'seq 3000; printf "\033[2J末尾\n"; sleep 600' }
	- { id: b, title: Greet, run: echo hello }
	- { id: c, title: Afterwards, run: 'true', dependsOn: [a] }
	EOF
	open_board
	go_to Streams
	shows '末尾'
	eventually in_state b passed
	screen_is <<'END'
 dshboard   Board  List  Graph  Streams  Rules  Chat            workers 1/2  ws
┏ ▸ T-1 Count · command · 0:00 ━━━━━━━━┓╭ ✓ T-2 Greet · command · 0:00 ────────╮
┃ 2984                                 ┃│ $ echo hello                         │
┃ 2985                                 ┃│ hello                                │
┃ 2986                                 ┃│ · passed                             │
┃ 2987                                 ┃│                                      │
┃ 2988                                 ┃│                                      │
┃ 2989                                 ┃│                                      │
┃ 2990                                 ┃│                                      │
┃ 2991                                 ┃│                                      │
┃ 2992                                 ┃│                                      │
┃ 2993                                 ┃│                                      │
┃ 2994                                 ┃│                                      │
┃ 2995                                 ┃│                                      │
┃ 2996                                 ┃│                                      │
┃ 2997                                 ┃│                                      │
┃ 2998                                 ┃│                                      │
┃ 2999                                 ┃│                                      │
┃ 3000                                 ┃│                                      │
┃ 末尾                                 ┃│                                      │
┗━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┛╰ passed ──────────────────────────────╯
 queued: T-3 waits on T-1

 Esc board  ‹/› pane  ⏎ zoom  ↑/↓ scroll  / find  x stop  w log  P plan  ? help
END
	resize 40 12
	screen_is <<'END'
  Streams               workers 1/2  ws
┏ ▸ T-1 Count · command · 0:00 ━━━━━━━━┓
┃ 2996                                 ┃
┃ 2997                                 ┃
┃ 2998                                 ┃
┃ 2999                                 ┃
┃ 3000                                 ┃
┃ 末尾                                 ┃
┗━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┛
 queued: T-3 waits on T-1   pane 1 of 2

 Esc board  ‹/› pane  ⏎ zoom  ? help
END
	keys / 1234 Enter
	shows 1235
	keys / 777 Enter
	shows 2778
	keys n
	shows 1778
	keys N
	shows 2778
	keys g
	shows 'seq 3000'
	keys / absent Enter
	shows "'absent' is not above"
	keys G
	shows '末尾'
	keys Escape
	shows 'N new'
	keys q s
	shows '[exit 0]'
	is "$(of a .state)" queued
}

test_another_clone_does_not_ask_for_approval() {
	project
	approved <<-'EOF'
	tasks:
	- { id: a, title: Look, run: 'true' }
	- { id: b, title: Write, run: echo x >x, writeScopes: [x] }
	EOF
	exits 4 dshboard run
	open_board 120 24 'LC_ALL=C dshboard'
	# An x would read as a failure.
	shows 'v passed'
	quit_board
	git add .dsh
	git commit -qm Board
	git clone -q . "$T/other"
	cd "$T/other" || exit
	has "$(dshboard status)" 'P-1 started in another clone (1/2)'
	has "$(dshboard status P-1)" 'P-1 started in another clone (1/2)'
	is "$(of b .reason)" 'started in another clone'
	for id in P-1 T-1 T-2; do
		exits 4 dshboard result "$id"
		has "$said" "$id has not been started in this clone"
	done
	open_term 120 24 dshboard
	shows 'started in another clone'
	hides 'needs approval'
	hides plan-only
	quit_board
}

test_rules() {
	open_board
	go_to Rules
	keys N 'Use tabs' Enter
	shows '▌R-7'
	keys 3 Space
	screen_is <<'END'
 dshboard   Board  List  Graph  Streams  Rules  Chat                         ws
  1 Always, on all your boards
  R-1   Invent nothing: no file, result or fact that you have not seen. Say
        what you do not know.
  R-2   Destroy nothing unasked: do not delete or overwrite data or work that
        the task does not name.
  R-3   Leak no secret: do not seek, print, store or send keys, tokens or
        passwords.
  R-4   Do not get around acceptance: never weaken a check or a criterion to
        make it pass.

  2 Every task on this board
  R-5   Stay inside the task's boundary. If it needs more, report that instead.
  R-6   Read a file before you edit it.

  3 Tasks that select it
 ▌R-7   off Use tabs

  4 Reference, for tasks that name it
  none



 N new  ⏎ edit  Space off/on  1-4 level  D delete  P plan  Tab view  ? help
END
	resize 40 12
	screen_is <<'END'
  Rules                              ws

  2 Every task on this board
  R-5   Stay inside the task's
        boundary. If it needs more,
        report that instead.           │
  R-6   Read a file before you edit it.│
                                       │
  3 Tasks that select it
 ▌R-7   off Use tabs

 N new  ⏎ edit  Space off/on  ? help
END
	keys Enter ' always' C-s
	shows 'off Use tabs always'
	is "$(dshboard rules --json | jq -c '.[-1] | [.level, .enabled, .text]')" '[3,false,"Use tabs always"]'
	keys D y
	hides 'Use tabs'
	resize 80 24
	keys D y
	shows '! '
	has "$(dshboard rules)" 'Invent nothing'
}

test_chat() {
	project
	model <<-'EOF'
	rules: [{ last: Again, text: Once more., gate: again }, { text: '**Hello** there.' }]
	EOF
	open_plans
	go_to Chat
	screen_is <<'END'
 dshboard   Board  List  Graph  Streams  Rules  Chat                         ws








               Ask the main model about the project or the board.
               It answers what is simple, and plans what is not.








╭──────────────────────────────────────────────────────────────────────────────╮
│ Press Enter to type.                                                         │
╰──────────────────────────────────────────────────────────────────────────────╯

 ⏎ type  C new chat  P plan  Tab view  u undo  q quit  ? help
END
	resize 40 12
	keys Enter Hi
	screen_is <<'END'
  Chat                               ws

  Ask the main model about the project
             or the board.
  It answers what is simple, and plans
              what is not.

┏━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┓
┃ Hi                                   ┃
┗━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┛

 ⏎ send  C-o new line  Esc done
END
	keys Enter
	shows 'Hello there.'
	shows '✓ Chat'
	keys Again Enter
	shows '▸ Chat'
	release again
	shows '✓ Chat'
	is "$(requests '.[1].body.messages | length')" 4
	keys Unsent Tab C Enter
	shows Unsent
	keys Enter
	eventually requested 3
	is "$(requests '.[2].body.messages | length')" 2
}

test_a_subagent_gets_a_pane_and_money_is_shown() {
	project
	model 'price: { input: 1000, output: 1000 }' <<-'EOF'
	rules:
	- { when: Count the files, text: Counting now., gate: counted }
	- { turn: 0, calls: [{ name: subagent, arguments: { prompt: Count the files } }] }
	- text: Asked it.
	EOF
	open_plans 120 24
	go_to Chat
	keys Enter Delegate Enter Tab
	shows 'A-1 Count the files'
	keys BTab BTab
	shows 'Counting now.'
	shows '· subagent ·'
	release counted
	shows ' cost '
	cost=$(screen | grep 'A-1 Count the files' | grep -o ' cost [0-9]*\.[0-9]\{4\} ')
	resize 40 24
	hides ' cost'
	resize 120 24
	shows "$cost"
	keys BTab
	shows 'No plans yet'
}

run_tests "$@"
