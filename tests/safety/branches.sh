#!/bin/sh
# Accepting to a branch, which leaves the checkout alone.
# shellcheck disable=SC2016,SC2119 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

subjects() {
	git log --format=%s "$1" | paste -sd '|'
}

branches() {
	git for-each-ref --format='%(refname:short)' refs/heads | xargs
}

test_a_branch_gets_the_result_and_none_of_the_users_edits() {
	project
	echo mine >>a.txt
	echo staged >>src/b.txt
	git add src
	echo mine >untracked
	writes 'sed -i s/one/ONE/ a.txt; echo y >y; chmod +x y; ln -s y link' 'verify: ["test -x y"]'
	before="$(fingerprint) $(cksum <.git/index)"
	exits 0 dshboard accept "$id" --branch feature -m Mine
	has "$said" "committed to feature as $(git rev-parse --short feature)"
	is "$(git diff --name-status main feature | xargs) $(git show feature:a.txt | xargs)" 'M a.txt A link A y ONE two three'
	is "$(git ls-tree --format='%(objectmode)' feature link y | xargs)" '120000 100755'

	exits 0 dshboard undo
	is "$(state) $(branches)" 'review main'
	exits 0 dshboard redo
	is "$(state) $(subjects feature)" 'passed Mine|First'
	is "$(fingerprint) $(cksum <.git/index)" "$before"
}

test_a_result_that_needs_uncommitted_edits_says_so() {
	project
	echo mine >helper
	writes 'echo y >y' 'verify: ["test -e helper"]'
	exits 1 dshboard accept "$id" --branch feature
	has "$said" 'verify failed'
	has "$said" 'your uncommitted helper'
	first=$id
	writes 'echo more >>helper'
	exits 3 dshboard accept "$id" --branch feature
	has "$said" 'conflicts with the branch feature in helper'
	has "$said" 'your uncommitted helper'
	is "$(branches)" main
	git add helper && git commit -qm Helper
	exits 0 dshboard accept "$first" --branch feature
	exits 0 dshboard accept "$id" --branch feature
	is "$(subjects feature)" 'Try|Try|Helper|First'
}

test_a_branch_that_is_not_ours_is_refused() {
	project
	git branch theirs
	git worktree add -q -b elsewhere "$T/elsewhere"
	writes 'echo y >y'
	for name in 'a b' a..b HEAD x.lock '' "$(printf 'a\033b')"; do
		exits 2 dshboard accept "$id" "--branch=$name"
	done
	exits 2 dshboard accept "$id" --branch new --base nothing
	has "$said" "'nothing' names no commit"
	exits 2 dshboard accept "$id" --branch new --checkout
	exits 3 dshboard accept "$id" --branch theirs
	has "$said" 'theirs exists already'
	exits 3 dshboard accept "$id" --branch main --base main
	has "$said" 'main is checked out here'
	exits 3 dshboard accept "$id" --branch elsewhere --base elsewhere
	has "$said" "elsewhere is checked out in $T/elsewhere"
	exits 1 dshboard accept "$id" --branch theirs/below
	has "$said" refs/heads/theirs
	is "$(state) $(branches) $(git rev-list --count --all)" 'review elsewhere main theirs 1'

	exits 0 dshboard accept "$id" --branch theirs --base theirs
	git update-ref refs/heads/theirs "$(git commit-tree -m Theirs -p theirs 'theirs^{tree}')"
	exits 3 dshboard undo
	has "$said" 'theirs has moved'
	writes 'echo z >z'
	exits 3 dshboard accept "$id" --branch theirs
	has "$said" 'theirs has moved'
	has "$said" '--base theirs'
	exits 0 dshboard accept "$id" --branch theirs --base theirs
	is "$(subjects theirs)" 'Try|Theirs|Try|First'
	exits 0 dshboard undo
	is "$(subjects theirs)" 'Theirs|Try|First'
}

test_an_undo_never_takes_back_a_commit_that_was_pushed() {
	project
	git init -q --bare "$T/origin"
	git remote add origin "$T/origin"
	writes 'echo y >y'
	exits 0 dshboard accept "$id" --branch feature
	git push -q origin feature
	exits 0 dshboard undo
	is "$(subjects feature) $(git diff --name-only main feature)" 'Revert "Try"|Try|First '
	exits 0 dshboard redo
	git push -q origin feature
	is "$(git diff --name-only main origin/feature)" y
}

test_land_sets_the_default_and_checks_never_push() {
	project
	git init -q --bare "$T/origin"
	git remote add origin "$T/origin"
	printf 'land: branch\nacceptance: checks\n' | configure
	before=$(fingerprint)
	task "$writer, title: \"Fix: the café's \\\"menu\\\"\", verify: [\"test -e y\"]" 'echo y >y'
	exits 0 dshboard run "$plan"
	is "$(branches) $(fingerprint) $(git ls-remote origin)" "dsh/t-1-fix-the-cafe-s-menu main $before "
	writes 'echo z >z'
	exits 0 dshboard accept "$id" --checkout
	is "$(cat z)" z
}

test_filters_and_line_endings_apply_below_the_top() {
	project
	git config filter.upper.clean 'tr a-z A-Z'
	git config filter.upper.smudge 'tr A-Z a-z'
	printf '*.up filter=upper\n*.bat text eol=crlf\n' >.gitattributes
	printf 'a\r\n' >src/run.bat
	echo a >src/x.up
	git add . && git commit -qm More
	mkdir src/.dsh && : >src/.dsh/config.yaml
	cd src || die 'no folder'
	writes 'printf "b\r\n" >>run.bat; echo b >>x.up' 'verify: ["grep -qx a x.up"]'
	exits 0 dshboard accept "$id" --branch feature
	is "$(git show feature:src/x.up feature:src/run.bat | paste -sd '|')" 'A|B|a|b'
	is "$(git diff --name-only main feature | xargs)" 'src/run.bat src/x.up'
}

# kill_at WORD WHEN: the next git with that argument kills dshboard, `before` or `after` it runs.
kill_at() {
	[ -e "$T/bin/git" ] || wrap git <<-EOF
	read -r word when 2>/dev/null <$T/kill || exec "\$real" "\$@"
	case " \$* " in *" \$word "*) ;; *) exec "\$real" "\$@" ;; esac
	rm $T/kill
	[ "\$when" = before ] || "\$real" "\$@"
	kill -KILL \$PPID
	EOF
	echo "$1 $2" >"$T/kill"
}

test_repeating_a_command_that_was_killed_finishes_it() {
	project
	writes 'echo y >y'
	before=$(fingerprint)
	for moment in 'stripspace after' 'update-ref before' 'update-ref after'; do
		kill_at "${moment% *}" "${moment#* }"
		exits 137 dshboard accept "$id" --branch feature
		exits 0 dshboard accept "$id" --branch feature
		is "$(state) $(subjects feature)" 'passed Try|First'
		kill_at update-ref "${moment#* }"
		exits 137 dshboard undo
		exits 0 dshboard undo
		is "$(state) $(branches)" 'review main'
	done

	kill_at update-ref before
	exits 137 dshboard accept "$id" --branch feature
	git branch feature
	exits 3 dshboard accept "$id" --branch feature
	has "$said" 'feature has moved meanwhile'
	kill_at update-ref before
	exits 137 dshboard accept "$id" --branch other
	# This is what git leaves if it is killed too.
	jq -r 'select(.branch == "other").commit' "$(state_folder)"/plans/open/* >.git/refs/heads/other.lock
	exits 0 dshboard run "$plan"
	is "$(state) $(subjects other) $(subjects feature) $(fingerprint)" "passed Try|First First $before"
}

test_several_results_land_in_one_move_also_after_a_kill() {
	project
	plan=$(dshboard plan --file - <<-EOF
		tasks:
		- { id: one, title: One, run: 'echo 1 >one; echo 1 >passing; rm a.txt', $writer }
		- { id: two, title: Two, run: 'rm passing; git show HEAD:a.txt >a.txt', dependsOn: one, $writer }
	EOF
	)
	dshboard approve "$plan"
	exits 4 dshboard run "$plan"
	for target in feature main; do
		option=--branch=$target
		[ "$target" != main ] || option=--checkout
		kill_at update-ref before
		exits 137 dshboard accept "$plan" "$option"
		is "$(git rev-list --count --all)" 1
		exits 0 dshboard accept "$plan" "$option"
		is "$(subjects "$target") $(dirt)" 'Two|One|First '
		is "$(git log -2 --format= --name-status "$target" | xargs)" 'A a.txt D passing D a.txt A one A passing'
		exits 0 dshboard undo
		is "$(of one .state "$plan") $(of two .state "$plan") $(branches)" 'review review main'
	done
}

# hook FOLDER: makes standard input the commit-msg hook there.
hook() {
	mkdir -p "$1"
	cat >"$1/commit-msg"
	chmod +x "$1/commit-msg"
}

test_the_hook_judges_and_rewrites_the_message() {
	project
	echo 'TOKEN=abcdefgh12345678' >.env
	hook .git/hooks <<-EOF
	#!/bin/sh
	touch $T/outside inside .git/inside 2>/dev/null
	grep -q '^feat: ' "\$1" || { echo 'start with feat:'; exit 1; }
	printf '\nBy: %s%s\n' "\$(git config user.name)" "\$(cat .env 2>/dev/null)" >>"\$1"
	EOF
	writes 'echo y >y'
	before=$(fingerprint)
	for target in --checkout --branch=feature; do
		exits 1 dshboard accept "$id" "$target"
		has "$said" 'the commit-msg hook refused "Try"'
		has "$said" 'start with feat:'
	done
	is "$(state) $(branches) $(fingerprint)" "review main $before"
	exits 0 dshboard accept "$id" -m 'feat: y' --branch feature
	dshboard undo && dshboard redo
	is "$(git log -1 --format=%B feature | paste -sd '|')" 'feat: y||By: Tester|'
	is "$(find "$T" -name outside -o -name inside)" ''
	dshboard undo
	exits 0 dshboard accept "$id" --skip-hook
	is "$(subjects main)" 'Try|First'
}

test_the_hook_is_the_users_and_never_the_workers() {
	project
	# This is how husky lays it out: an ignored stub runs a script that is tracked.
	hook .husky/_ <<-'EOF'
	exec sh "${0%/*}/../commit-msg" "$1"
	EOF
	echo '*' >.husky/_/.gitignore
	echo 'echo the users; exit 1' >.husky/commit-msg
	git add . && git commit -qm Husky
	git config core.hooksPath .husky/_
	writes 'echo "exit 0" >.husky/commit-msg'
	exits 1 dshboard accept "$id"
	has "$said" 'the users'

	hook "$HOME/hooks" <<-'EOF'
	test -e a.txt && echo 'From the top' >"$1"
	EOF
	# shellcheck disable=SC2088
	git config core.hooksPath '~/hooks'
	mkdir src/.dsh && : >src/.dsh/config.yaml
	cd src || die 'no folder'
	writes 'echo y >y'
	exits 0 dshboard accept "$id"
	is "$(subjects main)" 'From the top|Husky|First'
}

run_tests "$@"
