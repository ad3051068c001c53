#!/bin/sh
# The commands on cards, as a script uses them.
# shellcheck source=tests/lib.sh
. "$DSH_SOURCE/tests/lib.sh"

# field ID FILTER
field() {
	dshboard show "$1" --json | jq -c "$2"
}

ids() {
	dshboard list "$@" | cut -f1 | xargs
}

test_add_takes_every_field() {
	is "$(dshboard add Base)" T-1
	printf 'one\r\ntwo\n' | dshboard add Fix the café --notes - --status doing -pP0 --tag api \
		-t '#b' --assignee @sam --after t1 --write 'src/*' --verify 'make a,b' --criterion works
	is "$(field 2 '[.title, .notes, .status, .priority, .tags, .assignee, .dependsOn]')" \
		'["Fix the café","one\ntwo","in_progress","P0",["api","b"],"sam",["T-1"]]'
	is "$(field t-2 '[.writeScopes, .verify, .acceptance, .readOnly]')" \
		'[["src/*"],["make a,b"],["works"],false]'
	is "$(LC_ALL=C dshboard add -q '修复 #x @al p:1' --json | jq -c '[.title, .tags, .priority]')" \
		'["修复",["x"],"P1"]'
	is "$(jq -c '.tasks[0] | keys_unsorted' .dsh/tasks.json | tr -d '"')" \
		'[id,title,status,priority,tags,assignee,notes,order,createdAt,updatedAt,doneAt,createdBy,sessionId,remote]'
	jq . .dsh/tasks.json | cmp - .dsh/tasks.json
}

test_values_that_look_like_flags() {
	is "$(dshboard add a --notes --json)" T-1
	dshboard add --notes --help --assignee -C --tag -- b
	dshboard --json add -- --version -x | jq -e '.title == "--version -x"'
	is "$(field 1 .notes)$(field 2 '[.title, .notes, .assignee, .tags]')" \
		'"--json"["b","--help","-C",["--"]]'
	exits 2 dshboard add '-test fails'
	has "$said" 'Put -- before'
}

test_list_filters() {
	dshboard add 'Écrire' -p P1 -t a -t b --assignee sam
	dshboard add "$(printf 'a\ttab \033[31mred')" --after 1 -t a
	dshboard add Third -s 'done' --notes 'a needle'
	is "$(dshboard list | sed -n 2p)" "$(printf 'T-2\ttodo\tP2\ta tab red')"
	is "$(ids écrire) / $(ids NEEDLE) / $(ids --ready) / $(ids -t a -t b)" 'T-1 / T-3 / T-1 / T-1'
	is "$(ids -s todo,done -p P2) / $(ids --assignee SAM)" 'T-2 T-3 / T-1'
	is "$(ids --sort title)" 'T-2 T-3 T-1'
	is "$(dshboard list nothing)$(dshboard list nothing --json)" '[]'
}

test_reading_writes_nothing() {
	is "$(dshboard list --json)" '[]'
	dshboard doctor
	exits 1 dshboard undo
	exits 1 dshboard edit 1 --title x
	is "$(find "$T" -type f)" ''
}

test_show() {
	dshboard add First
	dshboard add Second --after 1 --verify a --verify b --notes 'The notes' -t x -t y
	dshboard add Third --after 2
	is "$(dshboard show 2 | grep -v '^  \(created\|updated\|rev\) ')" 'T-2 Second
  status       todo
  priority     P2
  tags         x, y
  after        T-1 First (todo)
  needed by    T-3 Third (todo)
  verify       a
               b

The notes'
}

test_edit() {
	dshboard add One -t a -t b --assignee sam --worker w
	dshboard add Two
	dshboard edit 1 2 --tag c --untag A --status 'done'
	is "$(field 1 .tags)$(field 2 '[.tags, .doneAt == .updatedAt]')" '["b","c"][["c"],true]'
	dshboard edit 1 --tag '' --tag d --tag e --tag b --assignee '' --worker '' -s todo
	is "$(field 1 '[.tags, .assignee, has("worker"), .doneAt]')" '[["d","e","b"],null,false,null]'
	is "$(dshboard edit 1 T-1 --set --tag y,z | wc -l)" 1
	is "$(field 1 .tags)" '["y","z"]'
	exits 1 dshboard edit 1 9 --title Lost
	is "$(field 1 .title)" '"One"'
}

test_move() {
	for title in a b c; do dshboard add $title; done
	dshboard move 3 --before 1
	is "$(ids)" 'T-3 T-1 T-2'
	dshboard move 2 3 --status blocked
	is "$(ids -s blocked)" 'T-2 T-3'
	exits 3 dshboard move 2 --status 'done' --before 1
}

test_dependencies() {
	dshboard add a
	dshboard add b --after 1
	dshboard add c --after 1,2
	exits 1 dshboard edit 1 --after 2
	has "$said" 'T-1 -> T-2 -> T-1'
	exits 1 dshboard edit 1 --after 1
	has "$said" 'cycle: T-1 -> T-1'
	exits 2 dshboard add d --after 9
	is "$(dshboard rm 1 --json | jq -r .title)" a
	is "$(field 2 .dependsOn)$(field 3 .dependsOn)" 'null["T-2"]'
	is "$(dshboard undo)" 'undid rm T-1 (by you)'
	is "$(field 3 .dependsOn)" '["T-1","T-2"]'
}

test_a_long_cycle_is_shortened() {
	mkdir .dsh
	jq -n '{ tasks: [range(1; 5001) | { id: ., dependsOn: [. + 1] }] }' >.dsh/tasks.json
	exits 1 dshboard edit 5000 --after 1
	has "$said" 'cycle: T-5000 -> ... -> T-49'
}

test_stale_revs() {
	rev=$(dshboard add One --json | jq -r .rev)
	next=$(dshboard edit 1 --title Two --if-rev "$rev" --json | jq -r .rev)
	exits 3 dshboard edit 1 --title Three --if-rev "$rev"
	has "$said" "now at rev $next"
	sed -i s/Two/Owt/ .dsh/tasks.json
	exits 3 dshboard rm 1 --if-rev "$next"
	dshboard rm 1 --if-rev "$(field 1 .rev | tr -d '"')"
}

test_usage_errors() {
	dshboard add One
	while IFS='|' read -r words message; do
		# shellcheck disable=SC2086
		exits 2 dshboard $words
		has "$said" "$message"
	done <<-'END'
		lsit|did you mean 'list'
		discard 1|did you mean 'stop ID'
		close 1|did you mean 'done ID'
		move 1 done|write --status done
		show P-1|'status P-1' shows a plan
		add|add needs TITLE
		add x --status soon|todo, in_progress, blocked or done
		add x -p P7|P0, P1, P2 or P3
		add x --colour red|it has --notes
		add x --notes|--notes needs TEXT
		add x --budget lots|a whole number
		list --sort size|board, id, priority
		history 1 2|history takes no '2'
		edit 1|nothing to change
		export --format xml|json, markdown
		completion csh|bash, zsh or fish
		help nonesuch|unknown command
		list -C|-C needs DIR
		list -C nowhere|not a folder
		list --config nowhere|no such file
		list --json=no|takes no value
		--json|name a command
	END
	exits 2 dshboard add ' '
	exits 2 dshboard add "$(printf 'caf\351')"
	exits 1 dshboard show 7
	is "$said" 'dshboard: there is no task T-7 on this board'
}

test_limits() {
	dshboard add "$(printf '%4096s' x | tr ' ' x)"
	exits 2 dshboard add "$(printf '%4097s' x | tr ' ' x)"
	head -c 4194304 /dev/zero | tr '\0' x >"$T/notes"
	dshboard edit 1 --notes - <"$T/notes"
	is "$(field 1 '.notes | length')" 4194304
	exits 1 dshboard edit 1 --notes - </dev/zero
	has "$said" 'limit of 4.0'
	truncate -s 1025M .dsh/tasks.json
	exits 1 dshboard list
	has "$said" 'limit of 1.0'
}

test_help_everywhere() {
	has "$(dshboard --version)" 'dshboard 0.'
	is "$(dshboard help)" "$(dshboard -h)"
	is "$(dshboard help | sed -n '/^To begin with:/,/^$/p' | grep -c '^  [a-z]')" 12
	is "$(dshboard help | sed -n 's/^  \([a-z][a-z]*\).*/\1/p' | sort -u)" \
		"$(dshboard completion candidates -- dshboard '' | cut -f 1 | sort -u)"
	for name in $(dshboard completion candidates -- dshboard '' | cut -f1); do
		has "$(dshboard "$name" --help)" "Usage: dshboard $name"
	done
	is "$(dshboard help edit)" "$(dshboard edit 1 --title x --help)"
	has "$(dshboard help edit)" '--if-rev REV'
	[ ! -e .dsh ]
}

test_failed_output() {
	dshboard add One
	exits 1 sh -c 'dshboard list >/dev/full'
	has "$said" 'cannot write the result: No space left'
	exits 1 sh -c 'dshboard add Two >&- 2>&-'
	is "$(ids)" 'T-1 T-2'
}

took_its_signal() {
	grep -q '^ShdPnd:.0*$' "/proc/$1/status"
}

# ended_by_signals COUNT COMMAND...: while another program holds the board's lock.
ended_by_signals() {
	count=$1
	shift
	background "$@"
	for _ in $(seq "$count"); do
		eventually took_its_signal $!
		eventually waits_for_lock $!
		kill $!
	done
	eventually has_ended $!
	status=0
	wait $! || status=$?
	is $status 143
}

test_signals() {
	dshboard add One
	hold .dsh
	ended_by_signals 1 dshboard add Two
	ended_by_signals 2 dshboard sync unbind 1
	is "$(ids)" T-1
}

test_finding_the_workspace() {
	mkdir -p repo/.git repo/a/b "$HOME/.dsh" "$HOME/p"
	dshboard -C repo/a/b add One
	mkdir repo/a/.dsh && : >repo/a/.dsh/config.yaml
	(cd repo/a/b && dshboard add Two)
	echo 'not: [ours' >"$HOME/.dsh/config.yaml"
	dshboard add Three -C "$HOME/p"
	is "$(jq -r '.tasks[].title' repo/.dsh/tasks.json repo/a/.dsh/tasks.json \
		"$HOME/p/.dsh/tasks.json" | xargs)" 'One Two Three'
}

test_trust_in_scripts() {
	mkdir .dsh
	echo "storePath: $T/shared.json" >.dsh/config.yaml
	exits 4 dshboard add One
	exits 4 dshboard trust
	has "$said" 'needs a terminal'
	echo 'unattended: true' | configure
	has "$(dshboard trust)" shared.json
	dshboard add One
	is "$(jq -r '.tasks[0].title' "$T/shared.json")" One
}

test_trust_outlives_a_setting_that_stops_needing_it() {
	mkdir .dsh
	printf 'maxTurns: 80\nsetup: make\nverify: [make test]\n' >.dsh/config.yaml
	echo 'unattended: true' | configure
	dshboard trust
	echo 'maxTurns: 100' | configure
	lacks "$(dshboard list 2>&1)" 'dshboard trust'
	sed -i /verify/d .dsh/config.yaml
	has "$(dshboard list 2>&1)" "'dshboard trust': setup"
}

run_tests "$@"
