#!/bin/sh
# Plans from the command line, end to end.
# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"

test_demo() {
	echo 'unattended: true' | configure
	cd "$(TMPDIR=$T dshboard demo 2>/dev/null)" || die 'no demo'
	exits 4 dshboard run P-1
	has "$said" 'waits for a person'
	dshboard approve P-1
	exits 4 dshboard run P-1
	is "$(of fix .state)" review
	exits 1 sh test.sh
	has "$(dshboard diff P-1)" "sum / \$#))"
	dshboard accept P-1
	exits 2 sh mean.sh
	has "$said" usage
	exits 0 sh test.sh
	exits 0 dshboard run
	is "$(plan_status)" completed
	is "$(dshboard list --status 'done' | wc -l)" 5
}

test_another_clone_is_not_asked_to_approve_work_in_progress() {
	project
	echo "tasks: [{ id: w, run: echo x >x, writeScopes: ['**'] }]" | approved
	exits 4 dshboard run
	echo "tasks: [{ id: later, prompt: Do it, writeScopes: ['**'] }]" | plan
	has "$(dshboard brief T-2)" 'You may change any file'
	git add .dsh
	git commit -qm Board
	git clone -q . "$T/other"
	cd "$T/other" || exit
	is "$(dshboard inbox | cut -d: -f1)" 'P-2 waits for approval'
	dshboard start "$(dshboard add Begun)"
	exits 4 dshboard dispatch T-3
	has "$(dshboard inbox)" 'P-3 waits for approval'
	exits 0 dshboard approve P-1
}

test_goal_to_commit() {
	project
	model <<-'EOF'
	rules:
	- when: You are the planner
	  plan: { summary: Shout, tasks: [
	    { id: look, title: Look around, prompt: Read a.txt },
	    { id: edit, title: Edit it, prompt: Make it loud, dependsOn: [look], readOnly: false,
	      writeScopes: [a.txt], acceptance: [It is loud], verify: [grep -q TWO a.txt] } ] }
	- { when: "Your role: reviewer", report: { status: approved, summary: Fine } }
	- { when: Read a.txt, turn: 0, reasoning: Hmm, calls: [
	    { name: read_file, arguments: { path: a.txt } }, { name: list_files }, { name: search, arguments: { pattern: t.o } } ] }
	- { when: Read a.txt, report: { status: done, summary: It has three lines } }
	- { turn: 0, calls: [{ name: edit_file, arguments: { path: a.txt, old: two, new: TWO } },
	    { name: run_command, arguments: { command: git status --short } } ] }
	- report: { status: done, summary: Loud now, changedFiles: [a.txt], checks: [{ criterion: It is loud, pass: true, evidence: saw it }] }
	EOF
	before=$(fingerprint)
	is "$(dshboard plan Make it loud)" P-1
	is "$(plan_status)" plan-only
	dshboard approve P-1
	exits 4 dshboard run
	is "$(of look .state) $(of edit .state) $(of reviewer .state)" 'passed review passed'
	is "$(requests '.[2].body.messages | map(select(.role == "tool").content) | join("|")')" \
		"$(printf '1→one\n2→two\n3→three\n|a.txt\nsrc/\nsrc/b.txt\n|a.txt:2:two')"
	has "$(requests '.[3].body.messages[1].content')" 'It has three lines'
	has "$(requests '.[-1].body.messages[1].content')" '+TWO'
	has "$(dshboard log T-2)" ' M a.txt'
	is "$(fingerprint)" "$before"
	has "$(dshboard result T-2)" 'pass  grep -q TWO a.txt'
	dshboard accept T-2
	is "$(plan_status)" completed
	is "$(git log -1 --format=%s)" 'Edit it'
	is "$(git show HEAD:a.txt)" "$(printf 'one\nTWO\nthree')"
	is "$(git status --short)" '?? .dsh/'
	dshboard undo
	is "$(of edit .state) $(sed -n 2p a.txt)" 'review two'
}

run_tests "$@"
