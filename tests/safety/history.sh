#!/bin/sh
# What git answers in a task.
# shellcheck disable=SC2016 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

# commit WORD: commits a new line of a.txt.
commit() {
	echo "$1" >>a.txt
	git commit -qm "Add $1" a.txt
}

# as_in_checkout COMMAND: it succeeds, and prints the same in a task as here.
as_in_checkout() {
	expected=$(sh -ec "$1" | tee "$T/expected" | cksum)
	passes "($1) >/tmp/said; cat /tmp/said; test \"\$(cksum </tmp/said)\" = '$expected'"
}

questions='git log --format="%H %s %D" --decorate-refs=refs/tags; git log --oneline -Sneedle
	git blame -s a.txt; git describe --always --dirty; git show; git branch --show-current
	git status --short -- . ":!.dsh"; git diff; git diff --cached'

# unreadable OBJECT...
unreadable() {
	passes "git fsck; for id in $*; do if git cat-file -e \$id; then exit 1; fi; done"
}

packs() {
	(cd "$(state_folder)/history/packs" && stat -c '%i %n' -- *.pack)
}

test_answers_are_those_of_the_checkout() {
	project
	commit needle
	git tag -a -m One v1
	git tag main
	commit more
	echo staged | tee -a src/b.txt >src/new.txt
	git add src
	echo edit >>a.txt
	echo untracked >u.txt
	as_in_checkout "$questions"
	has "$(cat "$T/expected")" 'v1-1-g'
	git checkout -q --detach
	rm src/b.txt
	git reset -q
	as_in_checkout "$questions"
}

test_only_what_head_reaches() {
	project
	git remote add origin https://user:hidden@example.invalid/r
	echo 'echo hidden' >.git/hooks/pre-commit
	git checkout -qb other
	commit other
	git tag -a -m Other other-tag
	other=$(git rev-parse HEAD HEAD:a.txt other-tag | xargs)
	passes "git cat-file -e other-tag"
	git checkout -q main
	echo stashed >>a.txt
	git stash -q
	git gc -q
	unreadable "$other" "$(git rev-parse stash stash:a.txt | xargs)"
	commit mistake
	git tag -a -m Gone gone
	mistake=$(git rev-parse HEAD HEAD:a.txt gone | xargs)
	passes 'git show gone | grep mistake'
	git reset -q --hard HEAD^
	unreadable "$mistake"
	passes 'test "$(git for-each-ref --format="%(refname)")" = refs/heads/main
		test -z "$(git reflog; git remote; grep -r hidden .git)"
		history=$(cat .git/objects/info/alternates)
		if chmod u+w "$history"/pack/* || touch "$history/new"; then exit 1; fi'
}

test_history_grows_by_what_is_new() {
	project
	passes true
	first=$(packs)
	commit needle
	before=$(find .git -type f -exec cksum {} +)
	passes 'git log -Sneedle | grep "Add needle"'
	is "$(find .git -type f -exec cksum {} +)" "$before"
	is "$(packs | wc -l) $(packs | head -n 1)" "2 $first"
	both=$(packs)
	passes true
	is "$(packs)" "$both"
	dshboard prune --force
	test ! -e "$(state_folder)/history/packs"
	passes 'git fsck; test "$(git rev-list --count HEAD)" = 2'
}

# withheld: no object in a copy has the word, and git works on every commit.
withheld() {
	passes 'git log -p >/tmp/log; grep "dshboard withholds" /tmp/log
		if git cat-file --batch-all-objects --batch | grep -a "hunter[2]"; then exit 1; fi
		for commit in $(git rev-list HEAD); do
			git checkout -q $commit; touch .env; git status --short >/tmp/status
			if grep -v "^??" /tmp/status; then exit 1; fi; git clean -qf
		done'
}

test_removed_secrets_are_withheld() {
	project
	echo PASSWORD=hunter2 >.env
	printf 'hunter2 ghp_%036d\n' 7 >src/notes.txt
	printf 'hunter2:_authToken=npm_%036d\n' 7 >.npmrc
	echo harmless >src/old.txt
	git add . && git commit -qm 'Add too much'
	echo AGAIN=hunter2 >>.env && echo fund=false >.npmrc && git commit -qam Change
	passes 'git show HEAD:.env | grep AGAIN; git show HEAD^:.npmrc | grep withholds'
	commit needle
	git rm -q .env src/notes.txt src/old.txt && git commit -qm 'Remove it'
	echo save-exact=true >>.npmrc && git commit -qam Settings
	withheld
	as_in_checkout 'git log --format="%H %T"; git blame -s a.txt; git describe --always --dirty
		git show HEAD~2:src/old.txt HEAD^:.npmrc; git log --oneline -Sneedle'
	passes "git bisect start HEAD HEAD~5; git bisect run sh -c '! grep needle a.txt'
		test \$(git rev-parse bisect/bad) = $(git rev-parse HEAD~2)"
	git revert --no-edit HEAD^ >/dev/null
	passes 'git show HEAD:.env | grep AGAIN; git diff --exit-code HEAD'
}

test_a_check_that_needs_a_withheld_secret_says_so() {
	project
	echo hunter2 >.env
	git add .env && git commit -qm 'Add too much'
	git rm -q .env && git commit -qm 'Remove it'
	clone='git clone -q file://$PWD /tmp/clone'
	task "$writer, verify: [\"$clone --depth 1\", \"$clone\", \"git fsck\", \"git gc\"]" 'touch new'
	dshboard run "$plan" >/dev/null 2>&1 || :
	is "$(result '[.checks[] | .pass or (.boundary | contains("old version of .env"))] | all')" true
	is "$(result '[.checks[].pass] | join(" ")')" 'true false false false'
}

test_a_secret_is_withheld_across_packs_and_in_a_folder() {
	project
	mkdir src/.dsh && : >src/.dsh/config.yaml
	echo hunter2 >src/.env
	git add src/.env && git commit -qm 'Add too much'
	for n in $(seq 50); do git commit -q --allow-empty -m "Step $n"; done
	echo more >>src/b.txt && git commit -qam More
	git rm -q src/.env && git commit -qm 'Remove it'
	withheld
	git checkout -q HEAD^ src/.env && git commit -qm 'Add it again'
	git rm -q src/.env && git commit -qm 'Remove it again'
	withheld
	cd src
	withheld
}

test_a_scheduler_follows_head() {
	project
	echo '{summary: Wait, tasks: [{id: w, run: "echo up; sleep 999"}]}' | approved
	background dshboard run >/dev/null 2>&1
	eventually logged T-1 up
	git commit -q --amend -m Reworded
	passes 'git log | grep Reworded'
}

test_before_the_first_commit() {
	git init -q -b trunk
	unattended
	echo a | tee staged >untracked
	git add staged
	as_in_checkout 'git branch --show-current; git status --short -- . ":!.dsh"; git diff --cached'
}

test_shallow_and_partial_clones() {
	project
	commit needle
	commit more
	git config uploadpack.allowFilter true
	git clone -q --depth 1 "file://$T/ws" ../shallow
	git clone -q --filter=tree:0 "file://$T/ws" ../partial
	cd ../shallow
	as_in_checkout "$questions"
	git fetch -q --unshallow
	as_in_checkout "$questions"
	cd ../partial
	echo edit >>a.txt
	before=$(ls .git/objects/pack)
	as_in_checkout 'git log --format=%H; git diff'
	is "$(ls .git/objects/pack)" "$before"
}

test_worktree_of_a_sha256_repository() {
	git init -q --object-format=sha256
	project 2>/dev/null
	git worktree add -q -b side ../side
	cd ../side
	commit needle
	echo edit >>a.txt
	echo new >new.txt
	git add new.txt
	as_in_checkout "git diff-files --name-only; $questions"
}

test_files_that_differ_without_a_change() {
	project
	git config core.autocrlf true
	mkdir .dsh far
	echo '{}' | tee .dsh/config.yaml >far/away
	git add . 2>/dev/null && git commit -qm More
	git sparse-checkout set src .dsh
	rm a.txt && git checkout -q a.txt
	passes 'grep -q "$(printf "\r")" a.txt; test ! -e far; git diff-index --quiet HEAD
		touch a.txt; test -z "$(git status --short)"'
}

test_a_folder_of_a_repository_has_its_history_and_nothing_outside_it() {
	project
	commit elsewhere
	git mv src app && git commit -qm 'Make the folder'
	git checkout -qb side && echo needle >app/a.txt && git add app && commit beside
	git commit -qm 'Add a needle' && git checkout -q main && commit 'ünd more'
	git merge -q --no-edit -X ours side && git tag -a -m One v1 && commit later
	outside=$(git rev-list HEAD | sed 's/.*/&: &:a.txt/' | xargs git rev-parse | xargs)
	cd app
	mkdir .dsh && : >.dsh/config.yaml
	for round in first second; do
		echo "$round" >>a.txt
		as_in_checkout 'git log --format="%H %P %an %ad %s %D" --decorate-refs=refs/tags; git describe --dirty
			git log --oneline -Sneedle; git blame -s a.txt; git show --relative v1^2; git diff --relative
			git status --short -- . ":!.dsh"'
		git commit -qm "The $round edit" a.txt
	done
	passes "for id in $outside; do if git cat-file -e \$id; then exit 1; fi; done
		! git cat-file --batch-all-objects --batch | grep -ax elsewhere"
	writes 'echo more >>b.txt && git commit -qam Own' 'verify: ["git diff --cached --name-only | grep -x b.txt"]'
}

test_a_folder_that_no_commit_has_gets_no_history() {
	project
	outside=$(git rev-parse HEAD HEAD:a.txt | xargs)
	mkdir -p new/.dsh && cd new && touch .dsh/config.yaml file
	unreadable "$outside"
	logged "$id" 'has no folder new'
}

test_a_damaged_history_is_named() {
	project
	commit more
	rm -f ".git/objects/$(git rev-parse HEAD^:a.txt | sed 's|..|&/|')"
	passes 'git log | grep "could not be read"'
	logged "$id" 'the copy has no history: git rev-list failed'
}

test_without_the_sandbox() {
	project
	echo 'sandbox: off' | configure
	commit needle
	echo edit >>a.txt
	as_in_checkout "$questions"
}

test_commits_of_a_worker_and_the_index_of_a_check() {
	project
	echo mine >>src/b.txt
	writes 'set -e; echo new >new.txt; git checkout -qb topic; git add .; git commit -qm Own; echo x >>a.txt' \
		'verify: ["git ls-files | grep new.txt && git diff --exit-code && git log -1 | grep First"]'
	is "$(changes)" 'M a.txt, A new.txt'
	exits 0 dshboard accept "$id"
	is "$(git log --format=%s | xargs) $(git branch --show-current) $(dirt)" 'Try First main  M src/b.txt'
}

# head_with_base REF: a task of a plan with that base finds it as HEAD, and nothing uncommitted.
head_with_base() {
	plan=$(echo "tasks: [{ id: t, run: 'git diff --exit-code HEAD && git fsck && git rev-parse HEAD' }]" |
		dshboard plan --file - --base "$1" --json | jq -r .id)
	exits 0 dshboard approve "$plan"
	exits 0 dshboard run "$plan"
	has "$(dshboard log "$(of t .id "$plan")")" "$(git rev-parse "$1")"
}

test_a_plans_base_is_its_head() {
	project
	git branch near
	git checkout -qb far
	for number in $(seq 51); do
		commit "$number"
	done
	git checkout -q main
	commit mine
	as_in_checkout 'git log --oneline'
	before=$(packs)
	head_with_base far
	is "$(packs)" "$before"
	head_with_base near
	as_in_checkout 'git log --oneline; git branch --show-current'
}

run_tests "$@"
