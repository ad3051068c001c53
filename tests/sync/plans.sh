#!/bin/sh
# Whoever can edit an issue cannot decide about the work of a plan.
# shellcheck source=tests/engine/lib.sh
. "$DSH_SOURCE/tests/engine/lib.sh"
# shellcheck source=tests/sync/forge.sh
. "$DSH_SOURCE/tests/sync/forge.sh"

# planned COMMAND: T-1 writes with it and T-2 waits for that; they are issues 1 and 2.
planned() {
	project
	approved <<-EOF
		acceptance: all
		tasks:
		- { id: write, run: $1, readOnly: false, writeScopes: [a.txt] }
		- { id: after, run: grep new a.txt, dependsOn: write }
	EOF
	dshboard sync push T-1
	dshboard sync push T-2
	before=$(fingerprint)
}

# closing_is_refused STATE REASON
closing_is_refused() {
	change 1 '{"closed":false}'
	dshboard sync
	change 1 '{"closed":true}'
	for command in sync 'sync pull T-1' 'sync push T-1'; do
		# shellcheck disable=SC2086
		exits 1 dshboard $command
		has "$said" "$2"
	done
	is "$(of write .state) $(of after .state) $(of after .attempts)" "$1 queued 0"
	[ "$(task 1 .status)" != 'done' ] || die 'T-1 is done'
	is "$(fingerprint)" "$before"
}

in_review() {
	planned 'echo new >>a.txt'
	exits 4 dshboard run
	closing_is_refused review 'accept or reject it'
	exits 4 dshboard run
	is "$(of after .attempts)" 0
	dshboard accept T-1
	exits 4 dshboard run
	dshboard accept T-2
	dshboard sync
	is "$(server '[.issues[].closed]') $(tail -n 1 a.txt)" '[true,true] new'
}
test_closing_accepts_no_result() { both in_review; }

test_a_closing_that_lost_a_conflict_cannot_be_restored() {
	serve github
	planned 'echo new >>a.txt'
	exits 4 dshboard run
	order '{"set":{"skew":-600000},"number":1,"edit":{"closed":true}}'
	dshboard sync
	exits 4 dshboard sync restore T-1 status
	is "$(of write .state) $(issue 1 .closed)" 'review false'
}

test_closing_ends_no_running_task() {
	serve github
	planned 'sleep 600'
	background dshboard run
	eventually in_state write running
	closing_is_refused running 'T-1 is running'
	dshboard stop P-1
}

# The card is put back to where it stands until the scheduler has had time to move it.
test_a_card_that_lags_behind_its_journal_is_not_synced() {
	serve github
	planned 'echo new >>a.txt'
	exits 4 dshboard run
	jq '.tasks[0].status = "todo"' .dsh/tasks.json >"$T/lagging"
	mv "$T/lagging" .dsh/tasks.json
	dshboard sync
	is "$(task 1 .status)" in_progress
	has "$(issue 1 .labels)" progress
}

test_closing_skips_no_task() {
	serve github
	planned 'exit 1'
	closing_is_refused queued 'only a person'
	exits 1 dshboard run
	closing_is_refused failed 'only a person'
}

test_an_edited_issue_runs_nothing_unapproved() {
	serve github
	planned 'echo new >>a.txt'
	change 1 '{"body":"Do something else"}'
	dshboard sync
	exits 4 dshboard run
	is "$(of write .attempts)" 0
}

run_tests "$@"
