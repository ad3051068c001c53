#!/bin/sh
# A landing loses nothing that a person writes. saves.c tries each moment of one file's landing.
# shellcheck disable=SC2119 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

# The landing is killed once it is recorded, and before it touches a file.
accept_and_die() {
	wrap git <<-EOF
	case \$* in *'--batch=%(objectsize)') ! rm $T/kill 2>/dev/null || kill -9 \$PPID ;; esac
	exec "\$real" "\$@"
	EOF
	: >"$T/kill"
	exits 137 dshboard accept "$id"
}

test_a_file_that_is_open_for_writing_is_not_replaced() {
	project
	writes 'sed -i s/one/ONE/ a.txt; rm src/b.txt'
	for file in a.txt src/b.txt; do
		exec 7>>"$file"
		exits 1 dshboard accept "$id"
		has "$said" "a program has $file open for writing"
		echo mine >&7
		exec 7>&-
		is "$(tail -n 1 "$file") $(dirt)" "mine  M $file"
		git checkout -q .
	done
	dshboard accept "$id" 7<a.txt
}

test_a_save_that_a_killed_landing_had_set_aside() {
	project
	writes 'sed -i s/one/ONE/ a.txt'
	accept_and_die
	# As if it had died just after the exchange of names.
	aside=.$(printf a.txt | sha1sum | cut -c -16).dshboard-landing
	printf '%s\n' one two three mine >"$aside"
	printf '%s\n' ONE two three >a.txt
	exits 0 dshboard run
	is "$(state) $(xargs <a.txt) $(dirt)" 'passed ONE two three mine  M a.txt'
}

test_a_killed_landing_leaves_no_empty_folder_and_nothing_staged() {
	project
	writes 'rm src/b.txt; mkdir -p new/deep; echo c >new/deep/c'
	accept_and_die
	# As if it had died after the deletion, and after making a folder for its staged file.
	rm src/b.txt
	mkdir new
	echo c >".$(printf new/deep/c | sha1sum | cut -c -16).new.dshboard-landing"
	exits 0 dshboard run
	is "$(state) $(echo *) $(dirt)" 'passed a.txt new '
}

test_a_file_that_appears_during_a_landing_leaves_nothing_staged() {
	project
	writes 'echo ONE >a.txt; echo theirs >b; mkdir -p c/d; echo new >c/d/e'
	wrap git <<-'EOF'
	case $* in *'--batch=%(objectsize)') echo mine >"$workspace/b" ;; esac
	exec "$real" "$@"
	EOF
	exits 1 env workspace="$PWD" dshboard accept "$id"
	has "$said" 'b has just changed'
	is "$(state) $(cat b) $(dirt)" 'review mine ?? b'
	exits 1 test -e c
}

test_a_landing_that_cannot_be_taken_back_says_so() {
	project
	writes 'echo ONE >a.txt; echo theirs >b'
	wrap git <<-'EOF'
	case $* in *'--batch=%(objectsize)')
		[ ! -e "$workspace/b" ] || exit 1
		echo mine >"$workspace/b" ;;
	esac
	exec "$real" "$@"
	EOF
	exits 1 env workspace="$PWD" dshboard accept "$id"
	has "$said" 'Part of the change may be left in the checkout'
	is "$(state) $(dirt)" 'review  M a.txt|?? b'
}

run_tests "$@"
