#!/bin/sh
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-.}/tests/tui/lib.sh"

test_80x24() {
	export TZ=UTC
	seed
	open_board 80 24
	screen_is <<'END'
 dshboard   Board  List  Graph  Streams  Rules  Chat                         ws
 To Do 3              │ In Progress 1        │ Blocked 0│ Done 1
▸T-1 P1 Rate limit the│ T-4 Add /login @sam  │          │ T-5 Map auth code
  public API ‹T-4 #api│                      │          │  #auth
 T-2 P0 修复登录🚀⚠날 │                      │          │
  짜                  │                      │          │
 T-3 Écrire la doc    │                      │          │
                      │                      │          │
                      │                      │          │
                      │                      │          │
                      │                      │          │
                      │                      │          │
                      │                      │          │
                      │                      │          │
                      │                      │          │
                      │                      │          │
                      │                      │          │
                      │                      │          │
                      │                      │          │
                      │                      │          │
                      │                      │          │
                      │                      │          │

 N new  / search  1-4 move  ⏎ edit  d dispatch  P plan  Tab view  ? help
END
	keys Enter
	screen_is <<'END'
 dshboard   Board  List  Graph  Streams  Rules  Chat  › Task                 ws
▸Todo 3 Doing 1 Blocked 0 Done 1  ┏ T-1 ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┓
▸T-1 P1 Rate limit the public API ┃▸Title       Rate limit the public API      ┃
     waits on T-4 #api            ┃ Status      To Do                          ┃
 T-2 P0 修复登录🚀⚠날짜           ┃ Priority    P1                             ┃
 T-3 Écrire la doc                ┃ Assignee    none                           ┃
                                  ┃ Tags        api                            ┃
                                  ┃ Due         none                           ┃
                                  ┃ Defer       none                           ┃
                                  ┃ Parent      none                           ┃
                                  ┃ Depends on  T-4 Add /login                 ┃
                                  ┃ Notes ──────────────────────────────────── ┃
                                  ┃ Plan                                      │┃
                                  ┃                                           │┃
                                  ┃ [✓] count calls                           │┃
                                  ┃ [ ] 拒绝 them                             │┃
                                  ┃                                           │┃
                                  ┃ Details ──────────────────────────────────│┃
                                  ┃ created     2026-05-04 10:00              │┃
                                  ┃ rev         145e20fc50                     ┃
                                  ┃                                            ┃
                                  ┗━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┛

 ⏎ edit  Esc close  ↑/↓ field  e $EDITOR  c comment  N new  / search  ? help
END
	keys q Tab
	screen_is <<'END'
 dshboard   Board  List  Graph  Streams  Rules  Chat                         ws
  ID   Status↓     P  Title                                          Assignee
▸ T-1  To Do       P1 Rate limit the public API  waits on T-4 #api
  T-2  To Do       P0 修复登录🚀⚠날짜
  T-3  To Do       P2 Écrire la doc
  T-4  In Progress P2 Add /login                                     sam
  T-5  Done        P2 Map auth code  #auth
















 o sort  N new  / search  1-4 move  ⏎ edit  d dispatch  P plan  ? help
END
	keys BTab '?'
	screen_is <<'END'
 dshboard   Board  List  Graph  Streams  Rules  Chat  › Help                 ws
┏ Keys ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┓
┃ Board                                                                       │┃
┃ Up k             up              Select the card above                      │┃
┃ Down j           down            Select the card below                      │┃
┃ Left h           left            Select in the column on the left            ┃
┃ Right l          right           Select in the column on the right           ┃
┃ PgUp C-b         page-up         Go up a page                                ┃
┃ PgDn C-f         page-down       Go down a page                              ┃
┃ Home g           first           Select the column's first card              ┃
┃ End G            last            Select its last card                        ┃
┃ o                sort            Sort the column by the next key             ┃
┃ O                reverse         Reverse the column's order                  ┃
┃ z                density         Draw cards compact, roomy or as one line    ┃
┃                                                                              ┃
┃ Cards                                                                        ┃
┃ Esc              clear           Clear the marks, or else the search         ┃
┃ N n              new             Add a task to this column; #tag, @name and  ┃
┃                                  p:P1 set fields                             ┃
┃ /                search          Search titles, notes and tags as you type   ┃
┃ 1                todo            Move to To Do                               ┃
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
  Board                              ws
▸Todo 3 Doing 1 Blocked 0 Done 1
▸T-1 P1 Rate limit the public API  ‹T-4
 T-2 P0 修复登录🚀⚠날짜
 T-3 Écrire la doc






 N new  / search  1-4 move  ? help
END
	keys Enter
	screen_is <<'END'
  Board  › Task                      ws
┏ T-1 ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┓
┃▸Title       Rate limit the public    ┃
┃             API                      ┃
┃ Status      To Do                    ┃
┃ Priority    P1                       ┃
┃ Assignee    none                     ┃
┃ Tags        api                      ┃
┃ Due         none                     ┃
┗━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┛

 ⏎ edit  Esc close  ↑/↓ field  ? help
END
	keys q Tab
	screen_is <<'END'
  List                               ws
  ID   ↓ P  Title
▸ T-1  T P1 Rate limit the publi…  ‹T-4
  T-2  T P0 修复登录🚀⚠날짜
  T-3  T P2 Écrire la doc
  T-4  I P2 Add /login
  T-5  D P2 Map auth code  #auth




 o sort  N new  / search  ? help
END
	keys BTab '?'
	screen_is <<'END'
  Board  › Help                      ws
┏ Keys ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━┓
┃ Board                               │┃
┃ Up k             up                  ┃
┃   Select the card above              ┃
┃ Down j           down                ┃
┃   Select the card below              ┃
┃ Left h           left                ┃
┃   Select in the column on the left   ┃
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
  Board  List  Graph  Streams  Rules  Chat               ws
                                     Blocked 0 >  Done 1 >
 To Do 3                     | In Progress 1
>T-1 P1 Rate limit the public| T-4 Add /login @sam
     API waits on T-4 #api   |
 T-2 P0 ?????????            |
 T-3 ?crire la doc           |
                             |
                             |
                             |
                             |
                             |
                             |
                             |
                             |
                             |

 N new  / search  1-4 move  Enter edit  d dispatch  ? help
END
	quit_board
}

run_tests "$@"
