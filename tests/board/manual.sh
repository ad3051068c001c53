#!/bin/sh
# The manual says what the program's tables say.
# shellcheck source=tests/lib.sh
. "$DSH_SOURCE/tests/lib.sh"

test_the_lists_are_current() {
	for page in "$DSH_SOURCE"/man/*.[1-8]; do
		reference "$page" | diff "$page" - || die "run 'make update-man' for $page"
	done
}

test_drift_shows() {
	sed 's/Add a task/Add a chore/' "$DSH_SOURCE/man/dshboard.1" >page
	has "$(reference page | diff page -)" 'Add a chore'
}

test_the_pages_format_cleanly() {
	command -v groff >/dev/null || return 0
	for page in "$DSH_SOURCE"/man/*.[1-8]; do
		is "$(groff -k -t -man -Tutf8 -ww -z "$page" 2>&1)" ''
	done
}

run_tests "$@"
