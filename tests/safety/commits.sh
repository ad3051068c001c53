#!/bin/sh
# A commit is the accepted diff on the parent that was read, and what is said of it is true.
# shellcheck disable=SC2016,SC2119 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

# meanwhile STEP COMMAND: runs the command once, just before the next git that has STEP as a word.
meanwhile() {
	[ -e "$T/bin/git" ] || wrap git <<-EOF
	read -r step 2>/dev/null <$T/step || exec "\$real" "\$@"
	case " \$* " in *" \$step "*) rm $T/step && (cd $PWD && env -u GIT_INDEX_FILE sh $T/meanwhile) >&2 </dev/null ;; esac
	exec "\$real" "\$@"
	EOF
	echo "$2" >"$T/meanwhile"
	echo "$1" >"$T/step"
}

# history: each commit's subject and changes, the newest first, without the first commit.
history() {
	git log --min-parents=1 --format=%s --name-status | xargs
}

test_a_commit_made_meanwhile_survives() {
	project
	writes 'echo y >y'
	meanwhile --missing-ok 'echo mine >mine && git add mine && git commit -qm Mine'
	exits 0 dshboard accept "$id"
	is "$(history) $(dirt)" 'Try A y Mine A mine '
	has "$said" "committed as $(git rev-parse --short HEAD)"
}

test_the_branch_moves_only_from_the_parent() {
	project
	writes 'echo y >y'
	meanwhile update-ref 'git update-ref HEAD "$(git commit-tree -p HEAD -m Mine HEAD^{tree})"'
	dshboard accept "$id"
	is "$(history) $(dirt)" 'Try A y Mine '
}

test_what_is_staged_meanwhile_stays_staged() {
	project
	writes 'echo y >y'
	meanwhile stripspace 'echo mine >mine && git add mine'
	dshboard accept "$id"
	is "$(history) $(dirt)" 'Try A y A  mine'
}

test_an_edit_made_meanwhile_is_not_committed() {
	project
	writes 'echo y >y'
	meanwhile read-tree 'echo mine >>y'
	exits 0 dshboard accept "$id"
	has "$said" 'not committed, since you have edited its files'
	is "$(history)$(dirt)" '?? y'
}

test_a_switch_made_meanwhile_gets_no_commit() {
	project
	writes 'echo y >y'
	meanwhile stripspace 'git switch -qc other'
	exits 0 dshboard accept "$id"
	has "$said" 'not committed, since the checkout has moved from main to other'
	is "$(git rev-list --count --all)" 1
}

test_filters_modes_and_a_first_commit() {
	project
	git update-ref -d HEAD
	git rm -qrf .
	echo '*.up filter=upper' >.git/info/attributes
	git config filter.upper.clean 'tr a-z A-Z'
	git config core.fileMode false
	writes 'echo word >y.up; echo true >tool; chmod +x tool'
	dshboard accept "$id"
	is "$(git show HEAD:y.up) $(git ls-tree HEAD tool | cut -c -6) $(dirt)" 'WORD 100755 '
}

test_a_submodule_that_is_not_checked_out() {
	project
	git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),vendor/lib"
	git commit -qm Submodule
	mkdir -p vendor/lib
	before=$(fingerprint)
	for work in 'mkdir -p vendor/lib; echo x >vendor/lib/config.h' 'echo x >vendor' 'mkdir vendor; echo x >vendor/lib'; do
		writes "$work"
		exits 3 dshboard accept "$id"
		has "$said" 'the submodule vendor/lib'
		is "$(fingerprint)" "$before"
		dshboard stop "$id"
	done
}

test_files_that_a_sparse_checkout_leaves_out() {
	project
	git sparse-checkout set --sparse-index elsewhere
	before=$(fingerprint)
	for work in 'mkdir src; echo x >src/b.txt' 'echo x >src' 'mkdir -p src/b.txt; echo x >src/b.txt/c'; do
		writes "$work"
		exits 3 dshboard accept "$id"
		has "$said" 'src/b.txt, which git tracks'
		is "$(fingerprint)" "$before"
		dshboard stop "$id"
	done
	writes 'mkdir src; echo x >src/new'
	dshboard accept "$id"
	is "$(history) $(dirt)" 'Try A src/new '
}

test_a_deletion_of_yours_is_not_committed() {
	project
	rm -r src
	writes 'echo x >src'
	exits 0 dshboard accept "$id"
	has "$said" 'not committed, since you have uncommitted edits'
	is "$(history)" ''
}

test_no_commit_holds_only_a_part_of_the_diff() {
	project
	n=0
	for same in 'rm src/b.txt' 'git sparse-checkout set elsewhere'; do
		n=$((n + 1))
		writes "rm src/b.txt; echo y >y$n"
		$same
		exits 0 dshboard accept "$id"
		has "$said" 'applied but not committed'
		is "$(history)" ''
		git checkout -q .
	done
}

test_a_workspace_inside_a_linked_worktree() {
	project
	git config core.splitIndex true
	git worktree add -q -b side "$T/side"
	cd "$T/side/src"
	mkdir .dsh && : >.dsh/config.yaml
	echo staged >>../a.txt && git add ../a.txt
	echo true >helper.sh
	writes 'echo y >y; rm b.txt' 'verify: ["true"]'
	is "$(result '.uncommitted | join(" ")')" helper.sh
	dshboard accept "$id"
	is "$(history) $(git diff --cached --name-only)" 'Try D src/b.txt A src/y a.txt'
	is "$(git rev-list --count main)" 1
}

# With a git of 2.45 or later, the repository keeps its refs in tables and not in files.
test_git_is_in_the_middle_of_something() {
	export GIT_DEFAULT_REF_FORMAT=reftable
	project
	git switch -qc side
	echo side >src/b.txt && git commit -qam Side
	git format-patch -1 --stdout >"$T/side.patch"
	git switch -q main
	echo main >src/b.txt && git commit -qam Main
	n=0
	for command in 'cherry-pick side' 'revert --no-edit side' 'rebase side' "am $T/side.patch" 'bisect start'; do
		n=$((n + 1))
		writes "echo y >y$n"
		# shellcheck disable=SC2086
		git $command >/dev/null 2>&1 || :
		head=$(git rev-parse HEAD)
		exits 0 dshboard accept "$id"
		has "$said" "${command%% *}"
		has "$said" 'is under way'
		is "$(git rev-parse HEAD)" "$head"
		git "${command%% *}" --abort 2>/dev/null || git bisect reset
	done
}

test_checks_land_only_on_the_approved_branch() {
	project
	echo 'acceptance: checks' | configure
	git switch -qc feat
	task "$writer"', verify: ["test -f y"]' 'touch y'
	git switch -q main
	exits 4 dshboard run "$plan"
	has "$(of t .reason)" 'approved on feat, and the checkout is now on main'
	is "$(state) $(history)$(dirt)" 'review '
	dshboard accept "$id"
	is "$(history)" 'Try A y'
}

test_checks_with_the_network_are_not_repeated_unasked() {
	project
	echo 'acceptance: checks' | configure
	mkdir "$T/gate"
	echo "sandboxRead: [$T/gate]" | configure
	task "$writer, network: true, verify: [\"echo checking; until test -e $T/gate/open; do sleep 0.02; done\"]" 'touch y'
	background dshboard run "$plan" >/dev/null 2>&1
	runner=$!
	eventually logged "$id" 'echo checking'
	echo mine >>a.txt
	: >"$T/gate/open"
	wait "$runner" || :
	has "$(of t .reason)" 'they have the network'
	lacks "$(dshboard log "$id")" 'verified again'
}

test_uncommitted_files_in_the_checked_tree_are_named() {
	project
	echo true >helper.sh
	echo secret >.env
	rm src/b.txt
	writes 'echo y >y' 'verify: ["sh helper.sh"]'
	is "$(result '.uncommitted | sort | join(" ")')" 'helper.sh src/b.txt'
	has "$(dshboard result "$id")" 'checked with your uncommitted src/b.txt, helper.sh'
	git commit -qam Remove
	exits 0 dshboard accept "$id"
	has "$said" 'checked with your uncommitted helper.sh'
	git add helper.sh && git commit -qm Helper
	writes 'echo z >z' 'verify: ["sh helper.sh"]'
	lacks "$(dshboard result "$id" && dshboard accept "$id")" uncommitted
}

test_undo_on_another_branch() {
	project
	git branch other
	writes 'echo y >y'
	dshboard accept "$id"
	for branch in other '-c later main' '--detach main'; do
		# shellcheck disable=SC2086
		git switch -q $branch
		before=$(fingerprint)
		exits 3 dshboard undo
		has "$said" 'accepted on main'
		is "$(state) $(fingerprint)" "passed $before"
	done
	git switch -q other
	git branch -m main trunk
	exits 3 dshboard undo
	git switch -q trunk
	dshboard undo
	is "$(state) $(history)" 'review Revert Try D y Try A y'
}

test_undo_of_a_change_that_is_gone() {
	project
	writes 'echo y >y'
	dshboard accept "$id"
	rm y
	exits 0 dshboard undo
	has "$said" 'no commit was reverted'
	is "$(state) $(history)" 'review Try A y'
}

# accept_killed_at STEP: STEP is as for meanwhile.
accept_killed_at() {
	meanwhile "$1" 'kill -9 "$(cat '"$T"'/accepting)"'
	exits 137 sh -c 'echo $$ >"$1"; exec dshboard accept "$2"' sh "$T/accepting" "$id"
}

test_a_cut_off_landing_waits_for_its_branch() {
	project
	writes 'echo y >y'
	accept_killed_at '--batch=%(objectsize)'
	exits 3 dshboard drop "$id" y
	git switch -qc other
	exits 3 dshboard accept "$id"
	has "$said" 'switch to main'
	test ! -e y
	git switch -q main
	dshboard accept "$id"
	is "$(history)" 'Try A y'
}

test_undo_does_not_pass_over_a_cut_off_landing() {
	project
	writes 'echo y >y'
	note=$(dshboard add Note)
	accept_killed_at update-ref
	exits 3 dshboard undo
	has "$said" "the latest change is the landing of $id"
	exits 3 dshboard undo --skip
	dshboard accept "$id"
	has "$(dshboard undo)" "undid accept $id"
	has "$(dshboard undo)" "undid add $note"
}

test_a_landing_that_is_given_up_leaves_no_lock() {
	project
	writes 'echo y >y'
	note=$(dshboard add Note)
	accept_killed_at update-ref
	test -e .git/index.lock
	echo mine >y
	exits 3 dshboard accept "$id"
	is "$(echo .git/index*)" .git/index
	has "$(dshboard undo)" "undid add $note"
}

test_a_change_that_the_branch_has_already() {
	project
	writes 'echo four >>a.txt'
	echo four >>a.txt
	git commit -qam Mine
	git show HEAD^:a.txt >a.txt
	exits 0 dshboard accept "$id"
	has "$said" 'the branch has it already'
	is "$(history) $(dirt)" 'Mine M a.txt '
}

# The git of an acceptance that was killed goes on until the next acceptance has begun to wait.
test_a_git_that_outlives_its_landing_is_waited_for() {
	project
	wrap git <<-EOF
	read -r step 2>/dev/null <$T/step || step=none
	case " \$* " in *" \$step "*) ;; *)
		[ ! -e $T/outliving ] || [ -z "\$GIT_INDEX_FILE" ] || echo "\$*" >>$T/beside
		exec "\$real" "\$@" ;;
	esac
	rm $T/step
	: >$T/outliving
	kill -KILL \$PPID
	until [ -e $T/go ]; do sleep 0.01; done
	"\$real" "\$@"
	rm $T/outliving $T/go
	EOF
	for step in write-tree read-tree update-ref; do
		writes "echo y >$step"
		echo "$step" >"$step.mine"
		echo "$step" >"$T/step"
		exits 137 dshboard accept "$id"
		background dshboard accept "$id"
		accepting=$!
		eventually waits_for_writers "$accepting"
		: >"$T/go"
		wait "$accepting"
		rm "$step.mine"
		is "$(state) $(git show --format= --name-status | xargs) $(dirt)" "passed A $step "
		test ! -e "$T/beside" || die "these ran beside it: $(cat "$T/beside")"
	done
	is "$(git rev-list --count HEAD)" 4
}

waits_for_writers() {
	[ -n "$(find "/proc/$1/fd" -lname '*/git/refs')" ]
}

# with_room KB SCRIPT: runs it with the state folder on a disk that has so much left.
with_room() {
	cp -a "$XDG_STATE_HOME" "$T/state.before"
	unshare -Urm sh -ec '
		mount -t tmpfs -o size=4m none "$XDG_STATE_HOME"
		cp -a "$1.before/." "$XDG_STATE_HOME"
		cat /dev/zero >"$XDG_STATE_HOME/filler" 2>/dev/null || :
		truncate -s "-$2K" "$XDG_STATE_HOME/filler"
		status=0
		sh -c "$3" || status=$?
		rm "$XDG_STATE_HOME/filler"
		cp -a "$XDG_STATE_HOME" "$1.after"
		exit "$status"' sh "$T/state" "$1" "$2" && status=0 || status=$?
	rm -rf "$XDG_STATE_HOME" "$T/state.before"
	mv "$T/state.after" "$XDG_STATE_HOME"
	return "$status"
}

test_a_full_state_disk() {
	unshare -Urm true 2>/dev/null || skip 'no user namespaces'
	project
	writes 'echo y >y'
	before=$(fingerprint)
	room=0
	until with_room "$room" "dshboard accept $id" 2>"$T/said"; do
		is "$(state) $(fingerprint)" "review $before"
		room=$((room + 8))
		[ "$room" -lt 400 ] || die "it never lands: $(cat "$T/said")"
	done
	test "$room" -gt 8
	is "$(state) $(history)" 'passed Try A y'
	dshboard undo
	test ! -e y
}

test_a_landing_that_cannot_be_recorded_says_that_it_landed() {
	project
	writes 'echo y >y'
	plans=$(state_folder)/plans
	meanwhile update-ref "mv $plans $T/plans && : >$plans"
	exits 0 dshboard accept "$id"
	has "$said" "committed as $(git rev-parse --short HEAD). That could not be recorded"
	rm "$plans" && mv "$T/plans" "$plans"
	dshboard run
	is "$(state) $(history)" 'passed Try A y'
	dshboard undo
	test ! -e y
}

test_a_card_that_cannot_be_moved_is_no_failure() {
	project
	writes 'echo y >y'
	mkdir .dsh/tasks.json.saving
	exits 0 dshboard accept "$id"
	has "$said" "committed as $(git rev-parse --short HEAD). Its card could not be moved"
	rmdir .dsh/tasks.json.saving
	dshboard undo
	test ! -e y
}

run_tests "$@"
