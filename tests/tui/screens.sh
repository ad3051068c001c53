#!/bin/sh
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-.}/tests/tui/lib.sh"

test_80x24() {
	seed
	open_board 80 24
	screen_is <<'END'
 dshboard  ws   Board  List  Streams
 To Do 3            In Progress 1       Blocked 0           Done 1
 ┏━━━━━━━━━━━━━━━━┓ ╭─────────────────╮                     ╭─────────────────╮
 ┃T-1 P1 Rate     ┃ │T-4 Add /login   │                     │T-5 Map auth code│
 ┃limit the public┃ │@sam             │                     │#auth            │
 ┃API             ┃ ╰─────────────────╯                     ╰─────────────────╯
 ┃waits on T-4    ┃
 ┃#api            ┃
 ┗━━━━━━━━━━━━━━━━┛
 ╭────────────────╮
 │T-2 P0 修复登录 │
 │🚀⚠날짜         │
 ╰────────────────╯
 ╭────────────────╮
 │T-3 Écrire la   │
 │doc             │
 ╰────────────────╯






 N new  / search  1-4 move  ⏎ edit  Space mark  d dispatch  P plan  ? help
END
	keys Enter
	screen_is <<'END'
 dshboard  ws   Board  List  Streams  › Task
 ▸Todo 3 Doing 1 Blocked 0 Done 1 ┏ T-1 ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┓
 ┏━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┓ ┃▸Title       Rate limit the public API      ┃
 ┃ T-1 P1 Rate limit the public ┃ ┃ Status      To Do                          ┃
 ┃ API                          ┃ ┃ Priority    P1                             ┃
 ┃ waits on T-4 #api            ┃ ┃ Assignee    none                           ┃
 ┗━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┛ ┃ Tags        api                            ┃
 ╭──────────────────────────────╮ ┃ Depends on  T-4 Add /login                 ┃
 │ T-2 P0 修复登录🚀⚠날짜       │ ┃                                            ┃
 ╰──────────────────────────────╯ ┃ Notes ──────────────────────────────────── ┃
 ╭──────────────────────────────╮ ┃ Plan                                       ┃
 │ T-3 Écrire la doc            │ ┃                                            ┃
 ╰──────────────────────────────╯ ┃ [✓] count calls                            ┃
                                  ┃ [ ] 拒绝 them                              ┃
                                  ┃                                            ┃
                                  ┃                                            ┃
                                  ┃                                            ┃
                                  ┃                                            ┃
                                  ┃                                            ┃
                                  ┃                                            ┃
                                  ┃ added 2026-05-04 by user                   ┃
                                  ┗━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┛

 ⏎ edit  Esc close  ↑/↓ field  e $EDITOR  N new  / search  1-4 move  ? help
END
	keys q Tab
	screen_is <<'END'
 dshboard  ws   Board  List  Streams
  ID   Status↓     P  Title                                          Assignee
▸ T-1  To Do       P1 Rate limit the public API  waits on T-4 #api
  T-2  To Do       P0 修复登录🚀⚠날짜
  T-3  To Do       P2 Écrire la doc
  T-4  In Progress P2 Add /login                                     sam
  T-5  Done        P2 Map auth code #auth
















 o sort  N new  / search  1-4 move  ⏎ edit  Space mark  d dispatch  ? help
END
	keys Tab '?'
	screen_is <<'END'
 dshboard  ws   Board  List  Streams  › Help
┏ Keys ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┓
┃ Streams                                                                     │┃
┃ Esc              back            Show all the panes again                   │┃
┃ Left h           left            Go to the pane before                      │┃
┃ Right l          right           Go to the next pane                        │┃
┃ Enter z          zoom            Give the pane the whole screen, or take    │┃
┃                                  that back                                   ┃
┃ c                clear-panes     Close the panes of workers that have ended  ┃
┃                                                                              ┃
┃ A stream                                                                     ┃
┃ G End            last            Follow the end again                        ┃
┃ Up k             up              Scroll back                                 ┃
┃ Down j           down            Scroll on                                   ┃
┃ PgUp C-b         page-up         Scroll back a page                          ┃
┃ PgDn C-f         page-down       Scroll on a page                            ┃
┃ Home g           first           Go to the start                             ┃
┃ /                search          Find text, from the end upward              ┃
┃ n                find-next       Find it further up                          ┃
┃ N                find-previous   Find it further down                        ┃
┃                                                                              ┃
┗━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┛

 Esc close  ↑/↓ scroll  / search  P plan  Tab view  u undo  ? help
END
	keys q
	quit_board
}

test_40x12() {
	seed
	open_board 40 12
	screen_is <<'END'
 dshboard   Board  List  Streams
 ▸Todo 3  Doing 1 Blocked 0 Done 1
 ▸T-1 P1 Rate limit the public API  wa…
  T-2 P0 修复登录🚀⚠날짜
  T-3 Écrire la doc






 N new  / search  1-4 move  ? help
END
	keys Enter
	screen_is <<'END'
 dshboard   Board  List  Streams
┏ T-1 ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┓
┃▸Title       Rate limit the public    ┃
┃             API                      ┃
┃ Status      To Do                    ┃
┃ Priority    P1                       ┃
┃ Assignee    none                     ┃
┃ Tags        api                      ┃
┃ Depends on  T-4 Add /login           ┃
┗━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┛

 ⏎ edit  Esc close  ↑/↓ field  ? help
END
	keys q Tab
	screen_is <<'END'
 dshboard   Board  List  Streams
  ID   ↓ P  Title
▸ T-1  T P1 Rate limit the public API
  T-2  T P0 修复登录🚀⚠날짜
  T-3  T P2 Écrire la doc
  T-4  I P2 Add /login
  T-5  D P2 Map auth code #auth




 o sort  N new  / search  ? help
END
	keys Tab '?'
	screen_is <<'END'
 dshboard   Board  List  Streams
┏ Keys ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┓
┃ Streams                             │┃
┃ Esc              back                ┃
┃   Show all the panes again           ┃
┃ Left h           left                ┃
┃   Go to the pane before              ┃
┃ Right l          right               ┃
┃   Go to the next pane                ┃
┗━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┛

 Esc close  ↑/↓ scroll  ? help
END
	keys q
	quit_board
}

test_ascii_60x18() {
	seed
	open_board 60 18 'LC_ALL=C dshboard'
	screen_is <<'END'
 dshboard  ws   Board  List  Streams
 >To Do 3 >In Progress 1  Blocked 0  Done 1
 To Do 3                      In Progress 1
 #==========================# +---------------------------+
 | T-1 P1 Rate limit the    | | T-4 Add /login            |
 | public API               | | @sam                      |
 | waits on T-4 #api        | +---------------------------+
 #==========================#
 +--------------------------+
 | T-2 P0 ?????????         |
 +--------------------------+
 +--------------------------+
 | T-3 ?crire la doc        |
 +--------------------------+



 N new  / search  1-4 move  Enter edit  Space mark  ? help
END
	quit_board
}

run_tests "$@"
