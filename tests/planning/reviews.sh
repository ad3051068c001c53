#!/bin/sh
# What a reviewer is given, and where its findings go.

# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"

last_review() {
	requests 'map(.body.messages[1].content | select(contains("role: reviewer"))) | last'
}

test_a_second_review_sees_the_whole_change_and_its_findings() {
	project
	model <<-'EOF'
		rules:
		- { when: EARLIER FINDINGS, report: { status: approved, summary: Good } }
		- { when: "role: reviewer", wait: accepted, report: { status: changes_requested, summary: Weak, findings: ["src/b.txt:1: is stale"] } }
		- { last: is stale, calls: [{ name: write_file, arguments: { path: src/b.txt, content: "mended\n" } }] }
		- { turn: 0, calls: [{ name: write_file, arguments: { path: a.txt, content: "first\n" } }] }
		- { report: { status: done, summary: Written } }
	EOF
	# With the network, the task between them keeps the reviewer waiting for the acceptance.
	approved <<-'EOF'
		tasks:
		- { id: w, prompt: x, writeScopes: [a.txt, src], verify: [grep -q first a.txt] }
		- { id: between, run: "true", dependsOn: w, network: true }
		- { id: r, prompt: x, role: reviewer, dependsOn: between }
	EOF
	exits 4 dshboard run
	dshboard accept T-1
	echo mine >own.txt
	release accepted
	exits 4 dshboard run
	# An accepted result is redone only by a person.
	is "$(of w .attempts) $(of r .state)" '1 blocked'
	dshboard reject T-3 Keep it short
	exits 4 dshboard run
	is "$(of w .state) $(of r .state) $(of r .attempts)" 'review passed 2'
	for text in +first +mended '- src/b.txt:1: is stale' '- To T-1: Keep it short' 'grep -q first a.txt` passed'; do
		has "$(last_review)" "$text"
	done
	lacks "$(last_review)" own.txt
}

test_findings_go_back_once_to_the_writers_that_they_name() {
	project
	model <<-'EOF'
		rules:
		- { when: "role: reviewer", report: { status: changes_requested, summary: Weak, findings: ["a.txt:1: is short", "b.txt is long"] } }
		- { when: Do a, turn: 0, calls: [{ name: write_file, arguments: { path: a.txt, content: a } }] }
		- { when: Do b, turn: 0, calls: [{ name: write_file, arguments: { path: src/b.txt, content: x } }] }
		- { report: { status: done, summary: Written } }
	EOF
	approved <<-'EOF'
		tasks:
		- { id: a, prompt: Do a, writeScopes: [a.txt] }
		- { id: b, prompt: Do b, writeScopes: [src] }
		- { id: c, prompt: Do c, writeScopes: [c.txt] }
		- { id: r, prompt: x, role: reviewer, dependsOn: [a, b, c] }
	EOF
	echo 'maxAwaitingReview: 9' | configure
	exits 4 dshboard run
	is "$(dshboard status P-1 --json | jq -c '.tasks | map(.attempts)') $(of r .state)" '[2,2,1,2] blocked'
	logged T-1 'is short'
	lacks "$(dshboard log T-1)" 'is long'
	logged T-2 'is long'
	is "$(git status --porcelain -- a.txt src)" ''
}

test_findings_start_no_task_with_the_network() {
	project
	model <<-'EOF'
		rules:
		- { when: "role: reviewer", report: { status: changes_requested, summary: Weak } }
		- { report: { status: done, summary: Written } }
	EOF
	approved <<-'EOF'
		tasks:
		- { id: w, prompt: x, writeScopes: [a.txt], network: true }
		- { id: r, prompt: x, role: reviewer, dependsOn: w }
	EOF
	exits 4 dshboard run
	is "$(of w .attempts) $(of r .state)" '1 blocked'
	logged T-2 'T-1 has the network'
}

test_a_long_diff_is_a_file_in_the_reviewers_copy() {
	project
	model <<-'EOF'
		rules:
		- { turn: 0, calls: [{ name: read_file, arguments: { path: .dshboard-review.diff, offset: 9000 } }] }
		- { last: "+9000", report: { status: approved, summary: Good } }
	EOF
	approved <<-'EOF'
		tasks:
		- { id: w, run: seq 9000 >long.txt, writeScopes: [long.txt] }
		- { id: r, prompt: x, role: reviewer, dependsOn: w, verify: [test ! -e .dshboard-review.diff] }
	EOF
	exits 4 dshboard run
	is "$(of r .state)" passed
	has "$(last_review)" 'long.txt +9000 -0'
	has "$(dshboard brief T-2)" .dshboard-review.diff
}

test_a_reviewer_is_told_what_each_check_showed() {
	project
	mkdir tests
	echo true >tests/a.sh
	git add . && git commit -qm Tests
	model <<-'EOF'
		rules: [{ report: { status: approved, summary: Good } }]
	EOF
	approved <<-'EOF'
		tasks:
		- { id: w, run: "touch y; echo test -f y >>tests/a.sh", writeScopes: [y, tests], verify: [sh tests/a.sh, "true"] }
		- { id: r, prompt: x, role: reviewer, dependsOn: w }
	EOF
	exits 4 dshboard run
	has "$(last_review)" "$(printf 'a.sh` passed; passed before too, without the new tests\n  the new tests fail on the old code')"
	has "$(last_review | grep -A1 'true. passed')" 'either it does not run them, or they do not catch the fault'
	lacks "$(last_review)" 'for each criterion'
}

test_a_reviewer_gets_whole_prompts_as_far_as_its_budget_goes() {
	project
	model <<-'EOF'
		rules:
		- { when: "role: reviewer", report: { status: approved, summary: Good } }
		- { report: { status: done, summary: Written } }
	EOF
	approved <<-EOF
		tasks:
		- { id: w, prompt: $(seq -s ' ' -f 'word%g' 1000), writeScopes: [a.txt], acceptance: [It holds] }
		- { id: r, prompt: x, role: reviewer, dependsOn: w }
		- { id: small, prompt: x, role: reviewer, dependsOn: r, contextBudget: 8192 }
	EOF
	exits 4 dshboard run
	has "$(dshboard brief T-2)" "$(printf 'word1000\n  Criterion: It holds')"
	has "$(dshboard brief T-2)" 'Give one check for each criterion'
	lacks "$(dshboard brief T-3)" word1000
	has "$(dshboard brief T-3)" "$(printf 'did not fit; say so in your report]\n  Criterion: It holds')"
}

run_tests "$@"
