# shellcheck shell=sh
# Shared by the tests of the interface.
# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-.}/tests/engine/lib.sh"

seed() {
	mkdir -p .dsh
	jq '{version: 1, tasks: [.[] | {status: "todo", priority: "P2",
		createdAt: "2026-05-04T10:00:00.000Z"} + .] | to_entries |
		map({id: "T-\(.key + 1)", order: (.key * 1000)} + .value)}' >.dsh/tasks.json <<-'END'
		[{"title": "Rate limit the public API", "priority": "P1", "tags": ["api"],
		  "dependsOn": ["T-4"], "notes": "# Plan\n- [x] count **calls**\n- [ ] 拒绝 them"},
		 {"title": "修复登录🚀⚠️날짜", "priority": "P0"},
		 {"title": "Écrire la doc"},
		 {"title": "Add /login", "status": "in_progress", "assignee": "sam"},
		 {"title": "Map auth code", "status": "done", "tags": ["auth"]}]
	END
}

# No model is asked here; if one ever were, it would be this closed local port.
no_model() {
	echo 'models: {none: {baseUrl: "http://127.0.0.1:9/v1", model: none}}' | configure
}

# open_board [COLUMNS LINES [COMMAND]]
open_board() {
	no_model
	open_term "${1:-80}" "${2:-24}" "${3:-dshboard}"
	shows ' help'
}

# open_plans [COLUMNS LINES]: the board, with whatever model the test has set up.
open_plans() {
	open_term "${1:-80}" "${2:-24}" dshboard
	shows ' help'
}

# board_process PID: the board itself, given the process that the shell started for it.
board_process() {
	grep -ls "^PPid:.$1\$" /proc/[0-9]*/status | cut -d/ -f3
}

term_size_is() {
	[ "$(stty size <"$(term display -p '#{pane_tty}')")" = "$2 $1" ]
}

# resize COLUMNS LINES: tmux passes a size on late, after keys that were sent later.
resize() {
	term resize-window -x "$1" -y "$2"
	eventually term_size_is "$@"
}

# go_to VIEW: by its place among the tabs, from the board.
go_to() {
	for tab in List Graph Streams Rules Chat; do
		keys Tab
		[ "$tab" != "$1" ] || break
	done
}

approve_shown() {
	shows 'a approve'
	keys a
}

quit_board() {
	keys q
	shows '[exit 0]'
}

screen_matches() {
	screen | sed 's/· [0-9]:[0-9][0-9] /· 0:00 /g' >"$T/screen"
	cmp -s "$T/screen" "$T/expected"
}

# screen_is: waits until the screen is standard input, where every age is 0:00.
screen_is() {
	cat >"$T/expected"
	(eventually screen_matches) || { diff "$T/expected" "$T/screen" >&2 && :; die 'the screen differs'; }
}

# field ID NAME: its saved value, with lists joined by commas.
field() {
	dshboard show "$1" --json 2>/dev/null | jq -r --arg name "$2" '[.[$name]] | flatten | join(",")'
}

field_is() {
	[ "$(field "$1" "$2")" = "$3" ]
}

# saved ID NAME VALUE: waits for it.
saved() {
	eventually field_is "$@"
}

column_is() {
	[ "$(dshboard list --status "$1" --json | jq -r 'map(.id) | join(" ")')" = "$2" ]
}

# column STATUS IDS: waits for that order.
column() {
	eventually column_is "$@"
}

type_text() {
	keys -l -- "$1"
}

paste_text() {
	printf %b "$1" | term load-buffer - \; paste-buffer -p
}

# mouse BUTTON X Y [m]: as a terminal reports it, counting from 1.
mouse() {
	type_text "$(printf '\033[<%s;%s;%s%s' "$1" "$2" "$3" "${4:-M}")"
}

click() {
	mouse 0 "$1" "$2"
	mouse 0 "$1" "$2" m
}

# lock_board, unlock_board: hold every save back, as a slow writer would.
lock_board() {
	exec 9<.dsh
	flock 9
}

unlock_board() {
	flock -u 9
}

# write_board FILTER: changes the file as another tool would, with no lock.
write_board() {
	jq "$1" .dsh/tasks.json >"$T/new.json"
	mv "$T/new.json" .dsh/tasks.json
}
