#!/bin/sh
# Trying a result: the folder that `open` gives, and the sandboxed shell.
# shellcheck disable=SC2016 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

# A result that waits, in a project with a tag and an ignored dependency.
waiting_result() {
	project
	mkdir deps
	echo needed >deps/lib
	echo deps >.gitignore
	git add . && git commit -qm Ignore
	git tag -a -m One v1
	echo 'copyIgnored: [deps]' | configure
	writes 'echo worker >>a.txt'
}

test_the_opened_folder_builds() {
	waiting_result
	folder=$(dshboard open "$id")
	is "$(cd "$folder" && git describe && git status --short && cat deps/lib)" 'v1
 M a.txt
needed'
	echo changed >"$folder/deps/lib"
	echo mine >"$folder/new.txt"
	git -C "$folder" commit -qam Mine
	exits 0 dshboard open "$id" --done
	is "$(changes) $(cat deps/lib) $(git rev-list --count --all)" 'M a.txt, A new.txt needed 2'
}

test_a_script_in_the_shell() {
	waiting_result
	folder=$(dshboard open "$id")
	echo first >"$folder/first.txt"
	is "$(echo 'git describe; cat deps/lib first.txt; ls -A ~; git config user.name Shell
		mv first.txt second.txt' | dshboard shell "$id" 2>/dev/null | xargs)" 'v1 needed first'
	is "$(git -C "$folder" config user.name) $(changes)" 'worker M a.txt'
	echo false >"$T/script"
	exits 1 dshboard shell "$id" <"$T/script"
	exits 0 dshboard open "$id" --done
	is "$(changes)$(copies)" 'M a.txt, A second.txt'
}

test_the_shell_has_a_terminal_of_its_own() {
	waiting_result
	open_term 100 30 "stat -Lc %d:%i /dev/stdin >$T/outer; stty -g >$T/modes; SHELL=/bin/sh dshboard shell $id"
	shows 'in the sandbox, without the network'
	shows 'T-1>'
	keys 'stat -Lc %d:%i /dev/stdin >inner; echo asleep$((1 + 1)); sleep 999' Enter
	shows asleep2
	keys C-c
	term resize-window -x 90 -y 25
	keys 'until [ "$(stty size)" = "25 90" ]; do sleep 0.05; done; echo sized$((1 + 1))' Enter
	shows sized2
	# The terminal would answer these questions, and `read` would get that before the typed word.
	keys 'printf "\033[c\033[6n\033]2;title\a\033[31mr\303\251d\033[m\n"; read -r line; echo "got <$line>"' Enter
	shows réd
	keys word Enter
	shows 'got <word>'
	lacks "$(term display -p '#{pane_title}')" title
	keys exit Enter
	shows 'your edits are kept'
	shows '[exit 0]'
	keys "stty -g | cmp - $T/modes && echo same\$((1 + 1))" Enter
	shows same2
	lacks "$(cat "$(dshboard open "$id")/inner")" "$(cat "$T/outer")"
}

kept() {
	[ "$(saved new.txt)" = typed ]
}

test_edits_outlive_a_lost_terminal() {
	waiting_result
	open_term 100 30 "SHELL=/bin/sh dshboard shell $id"
	shows 'T-1>'
	keys 'echo typed >new.txt; echo written$((1 + 1))' Enter
	shows written2
	term kill-server
	eventually kept
	eventually gone "dshboard shell $id"
	exits 0 dshboard open "$id" --done
	is "$(changes)" 'M a.txt, A new.txt'
}

test_edits_outlive_a_killed_process() {
	waiting_result
	echo 'echo typed >new.txt; echo written; sleep 999' >"$T/script"
	dshboard shell "$id" <"$T/script" >"$T/out" 2>&1 &
	shell=$!
	echo "$shell" >>"$T/pids"
	eventually grep -qx written "$T/out"
	test ! -e "$(dshboard open "$id")/new.txt"
	exits 3 dshboard accept "$id"
	has "$said" 'a shell is open in the result of T-1'
	kill -KILL "$shell"
	wait "$shell" || :
	exits 0 dshboard prune
	exits 1 dshboard accept "$id"
	has "$said" 'your edits'
	exits 0 dshboard open "$id" --done
	is "$(changes)$(ls "$(state_folder)/opened")" 'M a.txt, A new.txt'
}

test_the_key_on_the_sheet() {
	waiting_result
	open_term 120 40 'SHELL=/bin/sh dshboard'
	shows 'Press i to review'
	keys i
	shows '+worker'
	shows 'a accept'
	keys o
	shows 'T-1>'
	keys 'cat deps/lib >>a.txt; exit' Enter
	shows '+needed'
	shows 'a accept'
	keys a
	shows 'T-1: accepted'
	is "$(tail -n 2 a.txt | xargs)" 'worker needed'
}

run_tests "$@"
