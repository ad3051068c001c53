#!/bin/sh
# The commands on a terminal, and completion in real shells.
# shellcheck source=tests/lib.sh
. "$DSH_SOURCE/tests/lib.sh"

sample() {
	dshboard add 修复登录🚀 -p P0 -t api --assignee sam
	dshboard add 'A title that is far too long for a narrow terminal' --after 1 -s blocked -t db
}

test_table() {
	sample
	open_term 100 10 'LC_ALL=C dshboard list'
	shows '[exit 0]'
	is "$(screen | head -n 3)" \
		'ID   STATUS   PRI  TITLE                                               WAITS  ASSIGNEE  TAGS
T-1  todo     P0   修复登录🚀                                                 sam       api
T-2  blocked  P2   A title that is far too long for a narrow terminal  T-1              db'
	has "$(term capture-pane -ep)" "$(printf '\033[31mblocked')"
}

test_narrow_table_without_colour() {
	sample
	open_term 27 10 'NO_COLOR=1 dshboard list'
	shows '[exit 0]'
	is "$(term capture-pane -ep | head -n 3)" 'ID   STATUS   PRI  TITLE
T-1  todo     P0   修复登…
T-2  blocked  P2   A title…'
}

test_trust_asks() {
	mkdir .dsh
	echo 'setup: make all' >.dsh/config.yaml
	open_term 100 40 'dshboard trust; echo first $?; dshboard trust; echo second $?; dshboard trust'
	shows '[y/N]'
	on_screen 'setup: "make all"'
	keys Enter
	shows 'first 1'
	has "$(dshboard doctor)" 'not in effect'
	eventually asked 2
	keys y Enter
	shows '[exit 0]'
	asked 2
	lacks "$(dshboard doctor)" 'not in effect'
}

asked() {
	[ "$(screen | grep -c 'y/N')" = "$1" ]
}

test_a_yes_covers_only_what_was_shown() {
	mkdir .dsh
	echo 'setup: make all' >.dsh/config.yaml
	open_term 100 40 'dshboard trust'
	shows '[y/N]'
	echo 'setup: make other' >.dsh/config.yaml
	keys y Enter
	shows '[exit 0]'
	has "$(dshboard doctor)" 'not in effect'
}

candidates() {
	dshboard completion candidates -- dshboard "$@" | cut -f1 | xargs
}

test_candidates() {
	sample
	is "$(candidates und)/$(candidates show '')/$(candidates history 1 '')" 'undo/T-1 T-2/'
	is "$(candidates edit 1 --unt)/$(candidates edit 1 --untag '')" '--untag/api db'
	is "$(candidates --json list -s b)/$(candidates add x --after t-2)" 'blocked/T-2'
	is "$(candidates import '')/$(candidates -C '')/$(candidates help imp)" ':files/:files/import'
	cd "$HOME" || exit
	is "$(candidates -C "$T/ws" list --assignee '')/$(candidates rm '')" 'sam/'
}

# completes SHELL SETUP: types into a real one, where it is installed.
completes() {
	command -v "${1%% *}" >/dev/null || return 0
	sample
	: >checklist.md
	open_term 100 20 "$1"
	keys "$2; echo ready''.now" Enter
	shows 'ready.now'
	keys 'dshboard edi' Tab
	shows 'dshboard edit'
	keys 'T-1 --stat' Tab
	shows 'T-1 --status'
	keys in_ Tab
	shows '--status in_progress'
	keys -- '--untag ap' Tab
	shows '--untag api'
	keys C-u 'dshboard import chec' Tab
	shows 'import checklist.md'
}

test_bash() {
	completes 'bash --norc' 'source <(dshboard completion bash)'
}

test_zsh() {
	completes 'zsh -f' 'bindkey -e; autoload compinit; compinit -uD; source <(dshboard completion zsh)'
}

test_fish() {
	mkdir -p "$XDG_DATA_HOME/fish/generated_completions"
	completes 'fish --no-config' 'dshboard completion fish | source'
}

run_tests "$@"
