#!/bin/sh
# The built-in worker's tools for files, and its loop, as a model meets them.
# shellcheck disable=SC2016

# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"
# shellcheck source=tests/engine/try.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/try.sh"

DONE='{ report: { status: done, summary: ok } }'

# result N: what the model's call number N, from 0, gave.
result() {
	requests "[.[-1].body.messages[] | select(.role == \"tool\")][$1].content"
}

# writes RULES: runs a writer against those rules.
writes() {
	printf 'rules: [%s]\n' "$1" | script
	echo "tasks: [{ id: a, prompt: x, readOnly: false, writeScopes: ['*'], acceptance: [ok] }]" | approved
	exits 4 dshboard run
}

test_a_write_keeps_the_form_of_its_file() {
	project
	printf '\357\273\277a\r\ncaf\351\r\n' >form.txt
	printf 'def f():\n\treturn total \n' >f.py
	git add . && git commit -qm More
	model </dev/null
	writes "{ turn: 0, calls: [{ name: read_file, arguments: { path: form.txt } },
		{ name: write_file, arguments: { path: form.txt, content: \"1→a\\n2→caf⟨E9⟩\\nnew\\n\" } },
		{ name: edit_file, arguments: { path: f.py, old: '    return totals', new: x } },
		{ name: edit_file, arguments: { path: f.py, old: '2→    return total', new: \"2→    if total:\\n        return 1\" } },
		{ name: write_file, arguments: { path: a.txt, content: '[dshboard left out 9 bytes here; x]' } },
		{ name: write_file, arguments: { path: new.txt, content: '1→one' } }] }, $DONE"
	has "$(result 0)" "$(printf '1→a\n2→caf⟨E9⟩\n[Each form')"
	has "$(result 2)" "$(printf 'The nearest text is:\n1→def f():\n2→\treturn total')"
	has "$(result 4)" 'nothing was written'
	has "$(result 5)" 'nothing was written'
	dshboard accept T-1
	printf '\357\273\277a\r\ncaf\351\r\nnew\r\n' | cmp - form.txt
	printf 'def f():\n\tif total:\n\t\treturn 1\n' | cmp - f.py
	is "$(git show --format= --name-only | xargs)" 'f.py form.txt'
}

test_a_range_that_arrives_whole_is_not_called_cut() {
	project
	seq 100000 >big.txt
	model </dev/null
	writes "{ turn: 0, calls: [{ name: read_file, arguments: { path: big.txt, offset: 5, limit: 2 } },
		{ name: read_file, arguments: { path: big.txt, limit: 90000 } },
		{ name: write_file, arguments: { path: a.txt, content: '[dshboard shows lines 5-6 of 100000, as asked]' } }] }, $DONE"
	is "$(result 0)" "$(printf '5→5\n6→6\n[dshboard shows lines 5-6 of 100000, as asked]')"
	has "$(result 1)" 'dshboard left out'
	has "$(result 2)" 'nothing was written'
}

test_search_finds_what_is_there_and_no_more() {
	project
	mkdir .venv
	echo .venv >.gitignore
	echo 'needle in a package' >.venv/lib.py
	printf 'above\nchar *needle = "a\0b";\nbelow\nfar\n' >src/nul.c
	printf '%035000d the needle at the end\n' 0 >long.js
	{ head -c 100 /dev/zero && echo needle; } >data.bin
	echo 'copyIgnored: [.venv]' | configure
	model </dev/null
	writes "{ turn: 0, calls: [{ name: run_command, arguments: { command: 'seq 20000; ls .venv' } },
		{ name: search, arguments: { pattern: needle } },
		{ name: search, arguments: { pattern: needle, glob: '*.{c,h}', context: '1' } },
		{ name: search, arguments: { pattern: 'a package' } },
		{ name: search, arguments: { pattern: 'a package', path: .venv } },
		{ name: read_file, arguments: { path: long.js, column: 34999 } }] }, $DONE"
	is "$(result 1 | cut -d: -f1 | xargs)" 'long.js src/nul.c [these binary files match'
	has "$(result 1)" '0 the needle at the end'
	is "$(result 2)" "$(printf 'src/nul.c-1-above\nsrc/nul.c:2:char *needle = "a⟨00⟩b";\nsrc/nul.c-3-below')"
	has "$(result 3)" 'only when given as path: .venv'
	is "$(result 4)" '.venv/lib.py:1:needle in a package'
	is "$(result 5)" '1→00 the needle at the end'
}

test_a_call_that_comes_as_text() {
	project
	model </dev/null
	try "{ turn: 0, text: '<function=read_file>' },
		{ last: plain text, text: '<function=read_file><parameter=path>src/b.txt</parameter></function>' }, $DONE"
	is "$said $(result 0)" 'passed: null 1→b'
	try "{ text: '<function=read_file>' }"
	is "$(requests length)" 3
	has "$said" 'turn on tool calling'
}

test_a_cycle_of_calls_is_told_and_then_ended() {
	project
	model </dev/null
	try "{ last: three, calls: [{ name: list_files }] }, { calls: [{ name: read_file, arguments: { path: a.txt } }] }"
	has "$said $(requests length)" 'so the loop was ended 10'
	has "$(result 5)" 'You keep making the same calls'
}

test_the_notes_of_a_folder_come_once() {
	project
	printf '\357\273\277Follow @../style.md, not `@../a.txt`.\r\n' >src/CLAUDE.md
	echo 'Use tabs. See @src/CLAUDE.md' >style.md
	model </dev/null
	try "{ turn: 0, calls: [{ name: read_file, arguments: { path: a.txt } },
		{ name: read_file, arguments: { path: src/b.txt } }, { name: list_files, arguments: { path: src } }] }, $DONE"
	lacks "$(result 0)$(result 2)" Follow
	has "$(result 1)" "$(printf 'From src/CLAUDE.md:\nFollow @../style.md')"
	is "$(result 1 | grep -c '^From') $(result 1 | tail -n 1)" '2 Use tabs. See @src/CLAUDE.md'
}

test_the_brief_has_claude_md_where_there_is_no_agents_md() {
	project
	echo 'Use tabs.' >style.md
	ln -s style.md CLAUDE.md
	echo 'tasks: [{ id: a, prompt: x }]' | plan
	has "$(dshboard brief T-1)" "$(printf 'From CLAUDE.md:\nUse tabs.')"
	echo 'Use spaces.' >AGENTS.md
	has "$(dshboard brief T-1)" "$(printf 'From AGENTS.md:\nUse spaces.\n\n##')"
}

test_a_missing_report_gets_one_reminder() {
	project
	model </dev/null
	try "{ last: no readable report, report: { status: done, summary: ok, tests: [make check], nextSteps: [Ship] } }, { text: All done }"
	is "$said" 'passed: null'
	has "$(dshboard result T-1 | tr -s ' \n' ' ')" "own words: tests make check next Ship"
	try '{ turn: 0, text: My analysis }, { text: Sorry }'
	is "$(requests length) $(dshboard result T-2 --json | jq .report.summary)" '2 "My analysis\n\nSorry"'
}

test_a_summary_covers_every_round() {
	project
	model <<-'EOF'
	rules:
	- { when: Go on from there, report: { status: done, summary: ok } }
	- { last: Anew, report: { status: done, summary: All of it, coversAllRounds: true } }
	- { last: Tidy, report: { status: done, summary: Removed the stray line break } }
	- { turn: 0, calls: [{ name: edit_file, arguments: { path: a.txt, old: two, new: TWO } }] }
	- { report: { status: done, summary: Made it loud, artifacts: [a.txt] } }
	EOF
	echo '{ acceptance: all, tasks: [{ id: a, prompt: x, readOnly: false, writeScopes: [a.txt], acceptance: [ok] },
		{ id: b, prompt: Go on from there, dependsOn: [a] }] }' | approved
	exits 4 dshboard run
	dshboard reject T-1 Tidy
	exits 4 dshboard run
	dshboard accept T-1
	is "$(git log -1 --format=%b)" "$(printf 'Made it loud\n\nIn a later round: Removed the stray line break')"
	has "$(dshboard brief T-2)" 'Made it loud\n\nIn a later round: Removed the stray line break","changedFiles":["a.txt"],"artifacts":["a.txt"]'
	dshboard undo
	dshboard reject T-1 Anew
	exits 4 dshboard run
	is "$(dshboard result T-1 --json | jq -r .report.summary)" 'All of it'
}

run_tests "$@"
