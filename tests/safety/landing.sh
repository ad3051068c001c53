#!/bin/sh
# Scopes, our own checks, and bringing results into the checkout.
# Commands in single quotes are for the shell in the sandbox.
# shellcheck disable=SC2016,SC2119 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

test_the_diff_catches_what_leaves_the_scopes() {
	project
	echo x | tee gone link >mode
	git add . && git commit -qm More
	writes 'mv a.txt src/; rm gone; chmod +x mode; ln -sf /etc/passwd link; echo in >>src/b.txt' \
		'writeScopes: ["src"]'
	is "$(result '[.files[] | select(.outside).path] | join(" ")')" 'a.txt gone link mode'
	has "$(dshboard result "$id")" 'mode +0 -0  now executable  OUTSIDE'
	before=$(fingerprint)
	exits 1 dshboard accept "$id" --force
	exits 1 dshboard drop "$id" nothing
	dshboard drop "$id" a.txt gone link
	exits 1 dshboard accept "$id"
	is "$(fingerprint)" "$before"
	dshboard drop "$id" ./mode
	dshboard accept "$id"
	is "$(git show --name-status --format= | xargs)" 'A src/a.txt M src/b.txt'
}

test_every_kind_of_change_lands_and_is_undone() {
	project
	umask 022
	echo x | tee mode link private >becomes
	chmod 600 private
	git add . && git commit -qm More
	files() { find . -name '.[gd]*' -prune -o -printf '%p %y %m %l\n' -type f -exec cksum {} \; | sort; }
	before=$(files)
	writes 'rm -r src becomes; echo file >src; mkdir becomes; printf "\0\1" >becomes/bin; : >empty
		chmod +x mode; ln -sf a.txt link; echo y >>private'
	dshboard accept "$id"
	is "$(stat -c %a mode private empty | xargs) $(readlink link) $(cat src) $(dirt)" '755 600 644 a.txt file '
	dshboard undo
	is "$(files)" "$before"
	is "$(state) $(git log --format=%s | paste -sd '|') $(dirt)" 'review Revert "Try"|Try|More|First '
	dshboard accept "$id"
	is "$(cat src)" file
}

test_what_was_private_is_so_again_after_an_undo() {
	project
	umask 022
	mkdir -p outer/closed/inner
	echo x | tee private tool open linked outer/closed/inner/file >outer/closed/private
	chmod 600 private linked outer/closed/private
	chmod 750 tool
	chmod 700 outer/closed
	git add . && git commit -qm More
	modes() { find private tool open linked outer -printf '%p %m\n' | sort; }
	before=$(modes)
	writes 'rm -r private tool open outer; ln -sf a.txt linked'
	dshboard accept "$id"
	test ! -e outer
	dshboard undo
	is "$(modes)" "$before"

	chmod 644 private
	chmod 755 outer/closed
	before=$(modes)
	dshboard redo
	dshboard undo
	is "$(modes)" "$before"
}

test_what_is_renamed_stays_as_private() {
	project
	umask 022
	mkdir -p closed/inner
	seq 50 >private
	seq 100 150 >open
	seq 200 250 >closed/inner/file
	seq 300 350 >closed/leaves
	chmod 600 private
	chmod 700 closed
	git add . && git commit -qm More
	modes() { stat -c %a "$@" | xargs; }
	writes 'mv private p; echo 51 >>p; mv open o; mv closed/leaves src; mkdir new; mv closed new/c; echo x >n'
	dshboard accept "$id"
	is "$(modes p src/leaves new/c), $(modes o n new new/c/inner new/c/inner/file)" \
		'600 600 700, 644 644 755 755 644'
	dshboard undo
	is "$(modes private closed open)" '600 700 644'
	dshboard redo
	is "$(modes p src/leaves new/c o)" '600 600 700 644'
}

test_a_new_file_with_private_content_is_as_private() {
	project
	umask 022
	mkdir closed
	seq 50 >kept
	seq 100 150 >replaced
	seq 200 250 >closed/file
	: >empty
	chmod 600 kept replaced empty
	chmod 700 closed
	git add . && git commit -qm More
	writes 'mv kept k; echo 51 >>k; mv replaced r; echo new >replaced; cp closed/file c; cp a.txt a; : >e'
	dshboard drop "$id" kept
	dshboard accept "$id"
	is "$(stat -c %a kept k replaced r c a e | xargs)" '600 600 600 600 600 644 644'
}

test_private_content_stays_private_in_an_old_file_and_after_its_source_changes() {
	project
	umask 022
	for name in moved swapped copied over other similar; do
		seq -f "$name %g" 20 >$name
	done
	chmod 600 moved swapped copied
	git add . && git commit -qm More
	writes 'mv moved over; mv swapped t; mv other swapped; mv t other; cp copied c; echo 1 >>similar'
	echo rotated >copied
	dshboard accept "$id"
	is "$(stat -c %a over other swapped c similar | xargs)" '600 600 600 600 644'
}

test_a_copy_stays_private_when_another_result_has_removed_its_source() {
	project
	umask 022
	mkdir closed
	seq 50 >own
	seq 200 250 >closed/file
	chmod 600 own
	chmod 700 closed
	git add . && git commit -qm More
	writes 'cp own o; cp closed/file c; cp a.txt a'
	copying=$id
	writes 'rm -r own closed a.txt'
	dshboard accept "$id"
	dshboard accept "$copying"
	is "$(stat -c %a o c a | xargs)" '600 600 644'
}

test_a_rename_is_listed_and_dropped_as_one_change() {
	project
	seq 50 >old
	seq 100 150 >other
	git add . && git commit -qm More
	writes 'mkdir to; mv old to/new; echo 51 >>to/new; mv other another; echo more >>a.txt'
	has "$(dshboard result "$id")" 'R old -> to/new +1 -0'
	is "$(result '.files[] | select(.path == "to/new") | [.status, .added, .renamed.from] | join(" ")')" 'A 51 old'
	# With another base the plan's changes are counted anew, and then read from where they are kept.
	echo mine >mine
	for _ in counted kept; do
		has "$(dshboard result "$plan")" '3 files +2 -0'
	done
	exits 0 dshboard drop "$id" ./to
	is "$(changes)" 'M a.txt, A another, D other'
	exits 0 dshboard drop "$id" another
	is "$(changes)" 'M a.txt'
}

test_folders_and_links_take_each_others_places() {
	project
	umask 022
	mkdir -p "$T/outside/empty" deep/empty
	echo theirs >"$T/outside/x"
	chmod 600 "$T/outside/x"
	chmod 700 src
	ln -s "$T/outside" link
	echo x >deep/empty/x
	git add . && git commit -qm More
	writes "rm -r link deep; ln -s $T/outside deep; mkdir link src/new; echo new >link/x; mv src/b.txt src/new"
	dshboard accept "$id"
	is "$(stat -c %a link/x src | xargs) $(cat link/x deep/x | xargs) $(dirt)" '644 700 new theirs '
	dshboard undo
	is "$(cd "$T/outside" && find . | sort | xargs) $(cat link/x deep/empty/x | xargs) $(dirt)" \
		'. ./empty ./x theirs x '
}

test_a_full_disk_leaves_the_checkout_as_it_was() {
	unshare -Urm true 2>/dev/null || skip 'no user namespaces'
	project
	chmod 600 src/b.txt
	writes 'rm a.txt src/b.txt; mkdir src/new; head -c 2M /dev/zero >src/new/large'
	cp -a src "$T/src"
	inode=$(stat -c %i a.txt)
	exits 1 unshare -Urm sh -ec '
		mount -t tmpfs -o size=1m none src
		cp -a "$1/." src
		trap "find src -mindepth 1 -printf %p:%m," EXIT
		dshboard accept "$2"' sh "$T/src" "$id"
	has "$said" 'No space left on device'
	is "$(echo "$said" | tail -n 1)" src/b.txt:600,
	lacks "$said" 'Part of the change'
	is "$(state) $(stat -c %i a.txt) $(dirt)" "review $inode "
}

test_the_users_work_is_neither_lost_nor_committed() {
	project
	writes 'echo y >y'
	echo mine >>a.txt
	echo staged >>src/b.txt
	git add src
	for hook in pre-commit prepare-commit-msg post-commit reference-transaction post-index-change; do
		printf '#!/bin/sh\ntouch %s/ran; exit 1\n' "$T" >".git/hooks/$hook"
		chmod +x ".git/hooks/$hook"
	done
	dshboard accept "$id" -m 'My words'
	test ! -e "$T/ran"
	is "$(git show --name-only --format=%s | xargs) $(dirt)" 'My words y  M a.txt|M  src/b.txt'

	writes 'sed -i s/one/ONE/ a.txt; sed -i 1itop src/b.txt'
	echo later >>a.txt
	exits 0 dshboard accept "$id"
	has "$said" 'not committed, since you have uncommitted edits'
	is "$(xargs <a.txt) / $(git show :src/b.txt | xargs)" 'ONE two three mine later / b staged'
	dshboard undo
	is "$(xargs <a.txt) $(git rev-list --count HEAD)" 'one two three mine later 2'
}

# Git is asked for the new contents after the merge, and just before they are written.
test_a_file_that_is_saved_during_the_landing() {
	project
	wrap git <<-EOF
	case \$* in *'--batch=%(objectsize)') [ ! -e $T/save ] || { echo mine >>"\$(cat $T/save)" && rm $T/save; } ;; esac
	exec "\$real" "\$@"
	EOF
	writes 'sed -i s/one/ONE/ a.txt; rm src/b.txt; echo new >z'
	for file in a.txt src/b.txt z; do
		echo "$PWD/$file" >"$T/save"
		exits 1 dshboard accept "$id"
		has "$said" "$file has just changed"
		is "$(tail -n 1 "$file") $(dirt | cut -c 4-)" "mine $file"
		git checkout -q .
	done
	rm z
	dshboard accept "$id"
}

test_edits_that_git_does_not_watch() {
	project
	git update-index --assume-unchanged a.txt
	echo mine >>a.txt
	writes 'sed -i s/one/ONE/ a.txt'
	exits 0 dshboard accept "$id"
	has "$said" 'not committed'
	is "$(xargs <a.txt) $(git rev-list --count HEAD)" 'ONE two three mine 1'
}

test_a_commit_that_git_refuses() {
	project
	git config commit.gpgSign true
	git config gpg.program false
	writes 'echo y >y; rm a.txt'
	exits 0 dshboard accept "$id"
	has "$said" 'applied but not committed, since git commit-tree failed'
	is "$(dirt)" ' D a.txt|?? y'
	git config commit.gpgSign false
	writes 'echo z >z'
	: >.git/index.lock
	exits 0 dshboard accept "$id"
	has "$said" index.lock
	rm .git/index.lock
	is "$(dirt)" ' D a.txt|?? y|?? z'
}

test_passing_checks_land_only_within_scopes() {
	project
	echo 'acceptance: checks' | configure
	task "$writer"', verify: ["test -f y"]' 'touch y'
	exits 0 dshboard run "$plan"
	is "$(git show --name-only --format=)" y
	writes 'touch src/in out' 'writeScopes: ["src"], verify: ["true"]'
	test ! -e out
	dshboard edit "$id" --write src --write out
	exits 1 dshboard accept "$id"
	dshboard approve "$plan"
	dshboard accept "$id"
	test -e out
}

test_a_diff_of_a_million_lines() {
	project
	writes 'seq 1000000 >big'
	is "$(result '.files[0].added') $(dshboard diff "$id" | grep -c '^+[0-9]')" '1000000 1000000'
}

test_files_that_the_worker_never_saw() {
	project
	writes 'mkdir out; echo theirs | tee notes out/x >.env'
	printf 'notes\nout\n' >.git/info/exclude
	mkdir "$T/elsewhere"
	for make in 'echo mine >notes' 'echo mine >.env' "ln -s $T/elsewhere out" 'mkdir notes; : >notes/x'; do
		eval "$make"
		before=$(fingerprint)
		exits 3 dshboard accept "$id"
		has "$said" 'your own'
		is "$(fingerprint)$(ls "$T/elsewhere")" "$before"
		rm -rf notes .env out
	done
}

test_in_the_middle_of_a_merge_on_another_branch() {
	project
	writes 'echo y >y'
	git checkout -qb side
	echo side >src/b.txt && git commit -qam Side
	git checkout -qb other main
	echo other >src/b.txt && git commit -qam Other
	exits 1 git merge side
	is "$(result '"\(.approvedOn) \(.branch)"')" 'main other'
	exits 0 dshboard accept "$id"
	has "$said" 'a merge or rebase is under way'
	is "$(dirt)" 'UU src/b.txt|?? y'
}

test_a_conflict_goes_back_to_the_worker() {
	project
	model <<-'EOF'
	rules:
	- { turn: 0, calls: [{ name: run_command, arguments: { command: sed -i s/two/theirs/ a.txt; echo y >y } }] }
	- { turn: 2, calls: [{ name: run_command, arguments: { command: "sed -i '/^[<=>]/d' a.txt" } }] }
	- report: { status: done, summary: Done }
	EOF
	writes '' 'prompt: "Go"'
	exits 1 dshboard diff "$id" --last-round
	sed -i s/two/mine/ a.txt
	git commit -qam Mine
	before=$(fingerprint)
	exits 3 dshboard accept "$id"
	has "$said" 'conflicts with the checkout in a.txt'
	is "$(fingerprint)" "$before"
	dshboard reject "$id" 'Merge it'
	exits 4 dshboard run
	has "$(requests '.[2].body.messages')" 'Resolve the conflict markers in: a.txt'
	is "$(dshboard diff "$id" --last-round | grep '^+++')" '+++ b/a.txt'
	dshboard accept "$id"
	is "$(cat a.txt y | xargs)" 'one mine theirs three y'
}

test_a_failed_check_goes_back_a_bounded_number_of_times() {
	project
	echo 'maxVerifyRetries: 1' | configure
	echo '*.o' >.gitignore
	model <<-'EOF'
	rules:
	- { turn: 0, calls: [{ name: run_command, arguments: { command: touch made.o } }] }
	- { when: Mend, last: No such file, calls: [{ name: run_command, arguments: { command: touch made } }] }
	- report: { status: done, summary: It passes }
	EOF
	writes '' 'prompt: "Lie", verify: ["cat made*"]'
	is "$(requests length) $(result '"\(.checks[0].pass) \(.ignored[0])"')" '3 false made.o'
	has "$(dshboard result "$id")" 'No such file'
	exits 1 dshboard accept "$id"
	exits 0 dshboard accept "$id" --force
	writes '' 'prompt: "Mend", verify: ["cat made* && touch litter"]'
	is "$(result '.checks[0].pass') $(changes)" 'true A made'
}

test_it_is_verified_again_when_the_base_moves() {
	project
	writes 'echo b >y' 'verify: ["cmp y src/b.txt"]'
	echo moved >src/b.txt
	exits 1 dshboard accept "$id"
	has "$said" 'verify failed on what would land'
	test ! -e y
	git checkout -q src
	exits 0 dshboard accept "$id"
	is "$(dshboard log "$id" | grep -c 'verified again')" 2
}

test_a_check_added_while_it_waits_must_pass() {
	project
	writes 'echo b >y' 'verify: ["test -s y"]'
	dshboard edit "$id" --verify 'grep c y'
	exits 4 dshboard accept "$id"
	dshboard approve "$plan"
	is "$(result '.checks | map(.pass)' | jq -c .)" '[null,null]'
	exits 1 dshboard accept "$id"
	is "$(of t .reason "$plan")" 'verify failed: grep c y'
	test ! -e y
	dshboard edit "$id" --set --verify 'grep b y'
	dshboard approve "$plan"
	is "$(of t .reason "$plan")" 'waits to be accepted'
	exits 0 dshboard accept "$id"
	is "$(result '.checks[] | "\(.command) \(.pass)"')" 'grep b y true'
}

test_a_reader_is_not_accepted_on_other_checks() {
	project
	task 'verify: ["false"]' true
	exits 4 dshboard run "$plan"
	dshboard edit "$id" --set --verify 'test -e missing'
	dshboard approve "$plan"
	exits 1 dshboard accept "$id"
	has "$said" 'have not run'
}

test_the_reason_follows_the_scopes() {
	project
	task 'writeScopes: ["x"]' 'touch x y z'
	exits 4 dshboard run "$plan"
	is "$(of t .reason "$plan")" 'changed files outside its scopes: y, z'
	dshboard edit "$id" --write y
	dshboard approve "$plan"
	is "$(of t .reason "$plan")" 'changed files outside its scopes: z'
	dshboard drop "$id" z
	is "$(of t .reason "$plan")" 'waits to be accepted'
}

test_a_result_is_opened_and_edited() {
	project
	writes 'echo theirs | tee y >z' 'verify: ["grep mine y"]'
	folder=$(dshboard open "$id")
	echo mine >"$folder/y"
	dshboard drop "$id" z
	exits 1 dshboard accept "$id" --force
	has "$said" '--done'
	dshboard open "$id" --done
	is "$(changes)" 'A y'
	dshboard open "$id"
	dshboard accept "$id"
	is "$(cat y)" mine
	test ! -e "$folder"
}

test_several_open_one_result_at_once() {
	project
	writes 'echo theirs >y'
	openers=
	for n in 1 2 3 4 5 6; do
		dshboard open "$id" >"$T/opened.$n" &
		openers="$openers $!"
	done
	for opener in $openers; do
		wait "$opener"
	done
	is "$(cat "$(sort -u "$T"/opened.*)/y")" theirs
}

test_work_outlives_the_history_that_it_came_from() {
	project
	echo doomed >doomed.txt
	git add . && git commit -qm Doomed
	blob=$(git rev-parse HEAD:doomed.txt)
	writes 'echo doomed >copy.txt; echo four >>a.txt'
	git rebase -q --onto HEAD~ HEAD
	git reflog expire --expire=now --all
	rm -f .git/ORIG_HEAD
	git gc -q --prune=now
	exits 1 git cat-file -e "$blob"
	git --git-dir="$(state_folder)/git" fsck --no-dangling
	has "$(dshboard diff "$id")" +doomed
	dshboard accept "$id"
	is "$(cat copy.txt) $(tail -n 1 a.txt) $(dirt)" 'doomed four '
}

test_sixteen_writers_at_once() {
	project
	printf '%s: 16\n' preferredWorkers maxWorkers maxTotalAgents maxConcurrentAgents maxAwaitingReview | configure
	mkdir "$T/gate"
	printf 'allowParallelWrites: true\nsandboxRead: [%s]\n' "$T/gate" | configure
	seq 17 | jq -s --arg gate "$T/gate/open" '{summary: "Many", tasks: map({id: "w\(.)", title: "W", readOnly: false,
		writeScopes: ["f\(. % 16)"], run: "until test -e \($gate); do sleep 0.2; done; echo \(.) >f\(. % 16)"})}' | approved
	echo 'maxAwaitingReview: 17' >"$T/more.yaml"
	background dshboard --config "$T/more.yaml" run >/dev/null 2>&1
	runner=$!
	count() { [ "$(dshboard status P-1 --json | jq "[.tasks[] | select(.state == \"$2\")] | length")" = "$1" ]; }
	eventually count 16 running
	is "$(of w17 .state)" queued
	: >"$T/gate/open"
	wait "$runner" || :
	count 17 review
	dshboard accept T-1
	dshboard accept T-2
	exits 3 dshboard accept T-17
	is "$(cat f1 f2 | xargs) $(copies)" '1 2 '
}

# Git is how a landing takes each step, so this git kills it before or after the one named.
killed_at() {
	echo "$1 $2" >"$T/step"
	shift 2
	exits 137 "$@"
	test ! -e "$T/step"
}

test_a_killed_landing_is_finished_at_the_next_start() {
	project
	wrap git <<-EOF
	read -r when step 2>/dev/null <$T/step || exec "\$real" "\$@"
	case " \$* " in *" \$step "*) ;; *) exec "\$real" "\$@" ;; esac
	rm $T/step
	[ "\$when" != after ] || "\$real" "\$@"
	kill -9 \$PPID
	EOF
	writes 'echo new | tee new1 >new2; echo four >>a.txt; rm src/b.txt'
	killed_at after status dshboard accept "$id"
	is "$(state) $(dirt)" 'review '
	commits=1
	blobs='--batch=%(objectsize)'
	for step in "before $blobs" "halfway $blobs" 'before read-tree' 'after var' 'before update-ref' 'after update-ref'; do
		# shellcheck disable=SC2086
		killed_at $step dshboard accept "$id"
		# As if it had died between two files, and in the middle of one.
		[ "$step" != "halfway $blobs" ] || { rm src/b.txt && echo new >new1 && echo ne >.dshboard-landing; }
		[ "$step" != "before $blobs" ] || echo ne >".$(printf new2 | sha1sum | cut -c -16).new.dshboard-landing"
		exits 3 dshboard rm "$id"
		has "$said" "'accept $id' finishes that"
		exits 0 dshboard run
		is "$(state) $(cat new1 new2 a.txt | xargs) $(dirt)" 'passed new new one two three four '
		is "$(git rev-list --count HEAD)" $((commits += 1))
		has "$(of t .reason)" "committed as $(git rev-parse --short HEAD)"
		is "$(echo .git/index*)" .git/index
		dshboard undo
		commits=$((commits + 1))
	done
	dshboard accept "$id"
	killed_at before "$blobs" dshboard undo
	dshboard run >/dev/null 2>&1 || :
	is "$(state) $(git diff --stat "$(git rev-list --max-parents=0 HEAD)")$(dirt)" 'review '
}

# Git stores a file of over 32 MiB in another way, and no part of ours holds it whole.
test_a_large_file_among_small_ones() {
	project
	make='{ seq 1000; head -c 33M /dev/zero; seq 1000; }'
	writes "$make >large; : >empty; ln -s large link; echo last >z"
	dshboard accept "$id"
	sh -c "$make" | cmp - large
	is "$(git rev-parse HEAD:large)" "$(git hash-object large)"
	is "$(cat empty z) $(readlink link) $(dirt)" 'last large '
	# A first snapshot stores its files in another way again.
	rm -r "$(state_folder)/git"
	echo more | tee -a a.txt z >>large
	passes 'tail -n 1 large | grep more'
}

test_damaged_saved_content_does_not_land() {
	project
	writes 'echo four >>a.txt; seq 50000 >z'
	blob=$(seq 50000 | git hash-object --stdin | sed 's,..,&/,')
	chmod u+w "$(state_folder)/git/objects/$blob"
	truncate -s -3000 "$(state_folder)/git/objects/$blob"
	before=$(fingerprint)
	exits 1 dshboard accept "$id"
	is "$(fingerprint) $(state) $(dirt)" "$before review "
}

run_tests "$@"
