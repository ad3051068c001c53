#!/bin/sh
# Lands random results in random checkouts, and compares each commit with the diff that was shown.
# DSH_SEED and DSH_ROUNDS choose other cases.
# shellcheck disable=SC2016,SC2119 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

# pick WORD...: sets $picked to one of them.
pick() {
	seed=$(((seed * 1103515245 + 12345) % 2147483648))
	shift $((seed / 65536 % $#))
	picked=$1
}

make_repository() {
	project
	mkdir far near
	for file in one two three near/four far/five; do
		seq 20 >"$file"
	done
	git init -q -b main "$T/lib"
	seq 20 >"$T/lib/six"
	git -C "$T/lib" add six
	git -C "$T/lib" -c user.name=Tester -c user.email=tester@example.invalid commit -qm Lib
	git -c protocol.file.allow=always submodule -q add "$T/lib" lib
	git add . && git commit -qm Files
	echo .dsh >.git/info/exclude
	cp -a . "$T/template"
}

# The user's commit comes just before the git that has the word in $T/step.
commit_meanwhile_on_request() {
	wrap git <<-EOF
	read -r step 2>/dev/null <$T/step || exec "\$real" "\$@"
	case " \$* " in *" \$step "*) ;; *) exec "\$real" "\$@" ;; esac
	rm $T/step
	(cd $PWD && env -i "PATH=\$PATH" sh -c 'echo theirs >meanwhile && git add meanwhile && git commit -qm Meanwhile meanwhile') >&2 </dev/null
	exec "\$real" "\$@"
	EOF
}

random_checkout() {
	find . -mindepth 1 -maxdepth 1 ! -name .dsh -exec rm -rf {} +
	cp -a "$T/template/." .
	pick : : 'git sparse-checkout set near src' 'git sparse-checkout set --sparse-index near src'
	as_user "$picked"
	pick : 'git submodule -q deinit -f lib'
	as_user "$picked"
	pick : : : 'git switch -q --detach'
	as_user "$picked"
	random_edit
}

as_user() {
	echo "user: $1" >>"$T/case"
	sh -c "$1" >/dev/null 2>&1 || :
}

random_edit() {
	pick one two three near/four a.txt lib/six
	file=$picked
	pick : "echo mine >>$file" "echo staged >>$file && git add $file" "rm $file" "git rm -q $file" \
		"echo committed >>$file && git commit -qm Earlier $file" 'echo mine >untracked' \
		'echo staged >staged && git add staged' "git update-index --assume-unchanged $file && echo mine >>$file"
	as_user "$picked"
}

random_work() {
	work="echo $round >always"
	for _ in 1 2; do
		pick one two three near near/four near/new far far/five far/new lib lib/six lib/new new
		file=$picked
		pick "sed -i 1s/1/first/ $file" "sed -i 1s/1/first/ $file" "rm -r $file" "chmod +x $file" \
			"rm -rf $file; mkdir -p $(dirname "$file"); echo file >$file" \
			"rm -rf $file; mkdir -p $file; echo inner >$file/inner" "rm -rf $file; ln -s a.txt $file"
		work="$work; $picked"
	done
	echo "worker: $work" >>"$T/case"
}

check() {
	[ "$2" = "$3" ] || die "seed $first_seed, round $round: $1: expected '$3' but got '$2'
$(cat "$T/case")
$said"
}

# The tree that the shown diff gives on the commit's parent.
shown_tree() (
	export GIT_INDEX_FILE="$T/index"
	rm -f "$GIT_INDEX_FILE"
	git -c core.sparseCheckout=false read-tree "$1^"
	git -c core.sparseCheckout=false apply --cached "$T/shown"
	git write-tree
)

users_staged() {
	git diff --cached --raw --no-abbrev --no-renames -- . ':!meanwhile'
}

land_once() {
	: >"$T/case"
	random_checkout
	random_work
	writes "{ $work; } 2>/dev/null; true"
	dshboard diff "$id" >"$T/shown"
	random_edit
	pick never never ls-files status read-tree --missing-ok stripspace
	step=$picked
	echo "a commit meanwhile: $step" >>"$T/case"
	start=$(git rev-parse HEAD) staged=$(users_staged) before=$(fingerprint)

	echo "$step" >"$T/step"
	status=0
	said=$(dshboard accept "$id" -m Landed 2>&1) || status=$?
	meanwhile=1
	[ ! -e "$T/step" ] || meanwhile=0
	rm -f "$T/step"

	ours=$(git log --format=%h --grep='^Landed$' "$start..")
	theirs=$(git log --format=%h --grep='^Meanwhile$' "$start..")
	check 'what is staged' "$(users_staged)" "$staged"
	if [ "$meanwhile" = 1 ]; then
		check 'their commit' "$(git show --format= --name-status "$theirs" | xargs)" 'A meanwhile'
		check 'their file' "$(git show HEAD:meanwhile)" theirs
	fi
	case $status:$said in
	0:*'; committed as '*)
		check 'the id' "${said##* }" "$ours"
		check 'the commit' "$(git rev-parse "$ours^{tree}")" "$(shown_tree "$ours")"
		check 'what is left' "$(git status --short always)" ''
		check 'the commits' "$(git rev-list --count "$start..")" $((1 + meanwhile))
		echo "committed $meanwhile"
		;;
	0:*'applied but not committed'*)
		check 'the commits' "$(git rev-list --count "$start..") $(cat always)" "$meanwhile $round"
		echo applied
		;;
	*)
		check 'the refusal' "$status $(git rev-list --count "$start..")" "3 $meanwhile"
		[ "$meanwhile" = 1 ] || check 'the checkout' "$(fingerprint)" "$before"
		dshboard stop "$id" >/dev/null
		echo refused
		;;
	esac >>"$T/outcomes"
}

test_each_commit_is_the_diff_that_was_shown() {
	first_seed=${DSH_SEED:-1}
	seed=$first_seed
	make_repository
	commit_meanwhile_on_request
	for round in $(seq "${DSH_ROUNDS:-14}"); do
		land_once
	done
	sort "$T/outcomes" | uniq -c
	# Refusing everything would pass all that is above.
	has "$(cat "$T/outcomes")" 'committed 1'
}

# The user's lines all say so, and no worker writes those words.
users_lines() {
	git grep -E '^(mine|staged)$' "$1" || [ $? = 1 ] || echo 'git grep failed'
}

land_on_branch_once() {
	: >"$T/case"
	random_checkout
	random_work
	writes "{ $work; } 2>/dev/null; true"
	dshboard diff "$id" >"$T/shown"
	random_edit
	branch=work-$round before="$(fingerprint) $(cksum <.git/index)"
	status=0
	said=$(dshboard accept "$id" --branch "$branch" 2>&1) || status=$?
	check 'the checkout' "$(fingerprint) $(cksum <.git/index)" "$before"
	if [ "$status" = 0 ]; then
		check 'the parent' "$(git rev-parse "$branch^")" "$(git rev-parse HEAD)"
		check "the user's edits" "$(users_lines "$branch")" ''
		# The diff does not apply if the user's edits are in its context.
		if shown=$(shown_tree "$branch" 2>/dev/null) && [ "$shown" != "$(git rev-parse 'HEAD^{tree}')" ]; then
			check 'the commit' "$(git rev-parse "$branch^{tree}")" "$shown"
			echo compared >>"$T/outcomes"
		fi
		dshboard undo >/dev/null
	else
		check 'the refusal' "$status" 3
	fi
	check 'the branch' "$(git branch --list "$branch")" ''
	dshboard stop "$id" >/dev/null
}

test_a_branch_gets_the_diff_that_was_shown_and_the_checkout_stays() {
	first_seed=${DSH_SEED:-1}
	seed=$first_seed
	make_repository
	for round in $(seq "${DSH_ROUNDS:-8}"); do
		land_on_branch_once
	done
	grep -c compared "$T/outcomes"
}

run_tests "$@"
