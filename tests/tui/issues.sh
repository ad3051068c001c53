#!/bin/sh
# Syncing by keys.
# shellcheck source=tests/tui/lib.sh
. "${DSH_SOURCE:-.}/tests/tui/lib.sh"
# shellcheck source=tests/sync/forge.sh
. "${DSH_SOURCE:-.}/tests/sync/forge.sh"

test_enable_push_pull_and_bind() {
	start_server github
	echo "sync: {baseUrl: '$origin'}" | configure
	git init -q
	git remote add origin git@example.test:acme/shop.git
	dshboard add Task >/dev/null
	open_board 160 30
	keys Enter '>'
	shows 'Enable sync'
	shows "to $origin"
	hides 'add --enable'
	keys n
	hides 'Enable sync'
	is "$(server .requests)" '[]'
	keys '>'
	shows 'Enable sync'
	keys y
	shows '#1 in step'
	hides 'C-c cancel'
	# A sync waits for the change before it to be saved.
	lock_board
	keys + S
	shows '#1 not synced'
	shows 'C-c cancel'
	unlock_board
	shows '#1 in step'
	hides 'C-c cancel'
	change 1 '{"title":"Renamed there"}'
	keys '<'
	shows 'Title       Renamed there'
	hides 'C-c cancel'
	keys U
	hides '#1 in step'
	hides 'C-c cancel'
	keys B 1 Enter
	shows '#1 in step'
}

run_tests "$@"
