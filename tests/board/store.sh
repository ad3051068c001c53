#!/bin/sh
# The board's file under several writers, crashes, and other programs' hands.
# shellcheck source=tests/lib.sh
. "$DSH_SOURCE/tests/lib.sh"

store=.dsh/tasks.json

write_store() {
	mkdir -p .dsh
	cat >$store
}

titles() {
	dshboard list "$@" | cut -f4 | xargs
}

# Half of the writers come from another workspace, through a symlink.
test_eight_writers() {
	dshboard add zero
	rev=$(dshboard show 1 --json | jq -r .rev)
	mkdir -p "$T/other/.git"
	ln -s "$PWD/$store" "$T/link.json"
	echo "storePath: $T/link.json" >"$T/link.yaml"
	for writer in 1 2 3 4 5 6 7 8; do
		set --
		[ $writer -le 4 ] || set -- -C "$T/other" --config "$T/link.yaml"
		{
			dshboard "$@" edit 1 --title "won by $writer" --if-rev "$rev" >>"$T/won" || :
			for n in $(seq 25); do dshboard "$@" add "w$writer n$n"; done
		} >>"$T/ids" 2>/dev/null &
	done
	wait
	is "$(sort -u "$T/ids" | wc -l) $(wc -l <"$T/won")" '200 1'
	is "$(jq -c '[(.tasks | map(.id), map(.title) | unique | length), .nextId]' $store)" \
		'[201,201,202]'
}

saving_or_saved() {
	[ -e $store.saving ] || [ -s "$T/said" ]
}

# Every other round is killed as soon as the save is seen to begin, the rest a little later.
test_killed_while_saving() {
	jq -n '{ tasks: [range(1; 30) | { id: ., title: "old", notes: ("x" * 50000) }] }' | write_store
	for round in $(seq 30); do
		rm -f $store.saving "$T/said"
		dshboard add "round $round" >"$T/said" &
		until saving_or_saved; do kill -0 $! || break; done
		spin=$((round % 2 * round * 40))
		while [ $spin -gt 0 ]; do spin=$((spin - 1)); done
		kill -9 $! 2>/dev/null || :
		wait $! || :
		[ ! -s "$T/said" ] || echo "round $round" >>"$T/acknowledged"
		is "$(dshboard list old | wc -l)" 29
	done 2>/dev/null
	echo 'left by a crash' >$store.saving
	dshboard add last
	echo last >>"$T/acknowledged"
	jq -r '.tasks[].title' $store >"$T/kept"
	is "$(grep -vxFf "$T/kept" "$T/acknowledged")" ''
	is "$(ls .dsh)" tasks.json
}

test_a_failed_write_changes_nothing() {
	dshboard add One
	head -c 20000 /dev/zero | tr '\0' x | dshboard add Two --notes -
	cp $store "$T/before"
	exits 1 sh -c 'ulimit -f 8; dshboard add Three'
	has "$said" 'File too large'
	cmp $store "$T/before"
	echo damage >>$store
	dshboard doctor --restore
	is "$(titles)" 'One Two'
}

test_mode_and_symlink_stay() {
	mkdir .dsh real
	ln -s ../real/board.json $store
	dshboard add One
	chmod 664 real/board.json
	(umask 077 && dshboard add Two)
	is "$(readlink $store) $(stat -c %a real/board.json)" '../real/board.json 664'
	is "$(stat -c %a "$XDG_STATE_HOME"/dshboard/*)" 700
	is "$(titles)" 'One Two'
}

test_a_change_touches_only_its_lines() {
	for title in a b c; do dshboard add $title; done
	jq '.updatedAt = 0 | .tasks[].updatedAt = 0' $store >"$T/plain"
	for layout in 'jq .' 'jq --tab .' 'jq --indent 4 .' 'sed s/$/\r/'; do
		rm -r "$XDG_STATE_HOME"
		$layout "$T/plain" | tee "$T/before" >$store
		dshboard edit 2 --priority P0
		is "$(diff "$T/before" $store | sed -n 's/^[<>][^"]*"\([a-zA-Z]*\)".*/\1/p; t; /^[<>]/p' |
			sort | xargs)" 'priority priority updatedAt updatedAt'
		dshboard add d
		dshboard rm 1
		is "$(cat $store)" "$(jq . $store | $layout)"
	done
}

test_undo_of_rm_restores_the_file() {
	for title in a b c d e; do dshboard add $title; done
	grep -v '^  "updatedAt' $store >"$T/before"
	for ids in 1 5 '4 2 1' '1 2 3 4 5'; do
		# shellcheck disable=SC2086
		dshboard rm $ids
		dshboard undo
		grep -v '^  "updatedAt' $store | cmp - "$T/before"
	done
}

test_what_others_wrote_survives() {
	write_store <<-'END'
		{"theirs": {"n": 12345678901234567890, "f": 1.0}, "version": 1, "tasks": [
		{"id": "T-1", "Title": "cut \ud83d", "status": "Doing", "priority": "high", "big": 9007199254740993,
		 "remote": {"id": 5000000000000001}, "notes": "a\u0000b"},
		{"id": "T-2", "title": "odd", "status": "someday", "tags": 7},
		"not a task", {"title": "no id"},
		{"id": "T-3", "title": "escaped", "status": "\u5b8c\u6210"}
		]}
	END
	cp $store "$T/before"
	exits 0 dshboard list
	has "$said" 'T-1	in_progress	P1	cut �'
	has "$said" 'T-3	done'
	has "$said" 'line 4: T-2 has the unknown value "someday"'
	has "$said" 'line 5: a row without an id is set aside'
	has "$(dshboard show 1 --json)" '"big":9007199254740993'
	has "$(dshboard show 1)" 9007199254740993
	exits 0 dshboard add New --status in_progress --priority P1
	has "$said" 'line 5'
	dshboard edit 1 2 --assignee sam
	for part in '"n": 12345678901234567890, "f": 1.0' '"Title": "cut \ud83d"' 9007199254740993 \
		5000000000000001 'a\u0000b' '"someday", "tags": 7' '"not a task", {"title": "no id"}'; do
		has "$(cat $store)" "$part"
	done
	is "$(grep -c '"status": "Doing"' $store) $(grep -c '"priority": "high"' $store)" '2 2'
}

test_a_damaged_file_is_never_overwritten() {
	dshboard add One
	dshboard add Two
	sed 's/"Two",/"Two"/' $store >"$T/damaged"
	cat "$T/damaged" >$store
	for command in list 'add Three' 'rm 1' undo 'doctor --renumber' doctor; do
		# shellcheck disable=SC2086
		exits 1 dshboard $command
		has "$said" "damaged at line 25, column 7: expected ',' or '}'"
	done
	has "$said" 'the last good copy, with 2 tasks'
	cmp $store "$T/damaged"
	dshboard doctor --restore
	cmp $store.damaged-* "$T/damaged"
	is "$(titles) $(dshboard add Three)" 'One Two T-3'
	exits 1 dshboard doctor --restore
	has "$said" 'is not damaged'
	rm $store
	has "$(dshboard doctor)" 'with 3 tasks'
	dshboard doctor --restore
	is "$(titles)" 'One Two Three'
}

test_the_last_good_copy_has_a_change_of_most_tasks() {
	dshboard add One
	dshboard edit 1 --title Older
	seq 300 | sed 's/^/- [ ] Item /' >items.md
	dshboard import items.md
	for change in "edit $(seq 301) --title Newer" 'add Last' "rm $(seq 2 300)"; do
		# shellcheck disable=SC2086
		dshboard $change >/dev/null
		before=$(titles)
		echo damage >>$store
		dshboard doctor --restore
		is "$(titles)" "$before"
	done
}

test_files_that_are_no_board() {
	for text in '' '[]' '{"name": "package"}' '{"tasks": {}}' '{"tasks": [], "tasks": []}'; do
		printf %s "$text" | write_store
		exits 1 dshboard add One
		has "$said" 'damaged at line 1'
		is "$(cat $store)" "$text"
	done
	exits 1 dshboard doctor --restore
	has "$said" 'no good copy'
	rm $store && mkfifo $store
	exits 1 dshboard list
	has "$said" 'not a plain file'
}

test_a_newer_version_is_read_only() {
	echo '{"version": 2, "tasks": [{"id": "T-1", "title": "One"}]}' | write_store
	is "$(titles)" One
	exits 1 dshboard add Two
	has "$said" 'upgrade dshboard'
	exits 1 dshboard doctor
}

test_ids_are_never_reused() {
	dshboard add One
	cp $store "$T/old"
	dshboard add Two
	cp "$T/old" $store
	is "$(dshboard add Three)" T-3
	dshboard undo
	is "$(dshboard add Four)" T-4
	echo '{"nextId": 2, "tasks": [{"id": "t-40"}]}' >$store
	is "$(dshboard add Five)" T-41
	echo '{"tasks": [{"id": "T-999999999999999"}]}' >$store
	exits 1 dshboard add Six
}

test_doctor_renumbers_after_a_merge() {
	echo '{"tasks": [{"id": "T-1", "title": "ours"}, {"id": "T-1", "title": "theirs"}, 7,
		{"title": "bare", "dependsOn": ["T-8"]}]}' | write_store
	has "$(dshboard doctor)" 'a second T-1 is set aside'
	exits 0 dshboard doctor --renumber
	has "$said" "'theirs' is now T-2"
	has "$said" 'T-3 depends on T-8'
	is "$(jq -c '[.tasks[] | .id? // .]' $store)" '["T-1","T-2",7,"T-3"]'
	dshboard undo
	is "$(jq -c '[.tasks[] | objects.id]' $store)" '["T-1","T-1",null]'
}

test_doctor_reports() {
	echo '{"tasks": [{"id": 1, "dependsOn": [2]}, {"id": 2, "dependsOn": [1]}]}' | write_store
	echo 'mous: no' | configure
	exits 1 env PATH="$DSH_BUILD" dshboard doctor --json
	is "$(echo "$said" | jq -r '.[] | select(.check | IN("config", "store", "tasks", "git", "bwrap"))
		| "\(.check):\(.verdict)"' | xargs)" \
		'config:warning store:ok tasks:problem git:warning bwrap:warning'
}

test_boards_of_one_workspace_stay_apart() {
	echo 'storePath: other.json' >"$T/other.yaml"
	dshboard add Main
	dshboard --config "$T/other.yaml" add Other
	is "$(dshboard undo)" 'undid add T-1 (by you)'
	dshboard add Again
	dshboard --config "$T/other.yaml" add More
	: >$store
	dshboard doctor --restore
	is "$(titles) / $(titles --config "$T/other.yaml")" 'Again / Other More'
}

test_what_is_kept_for_undo_is_bounded() {
	for title in One Two Three; do dshboard add $title; done
	memory=$(echo "$XDG_STATE_HOME"/dshboard/*/board-*)
	yes "$(tail -n 1 "$memory/history.jsonl")" | head -c $((64 << 20)) >"$T/long" || :
	mv "$T/long" "$memory/history.jsonl"
	dshboard add Four
	[ "$(wc -c <"$memory/history.jsonl")" -lt $((33 << 20)) ] || die 'the history was not cut'
	is "$(dshboard undo)" 'undid add T-4 (by you)'
	is "$(cd "$memory" && echo *)" 'history.jsonl previous.changes previous.json previous.old'
}

run_tests "$@"
