#!/bin/sh
# Every kind of workspace can be copied, worked on and landed in.
# Commands in single quotes are for the shell in the sandbox.
# shellcheck disable=SC2016,SC2119 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

# The worker sees a.txt, changes it and adds a file, and both land.
round_trip() {
	before=$(fingerprint)
	writes 'git status --short >/tmp/status && test ! -s /tmp/status && test ! -e .dsh &&
		sed -i s/two/TWO/ a.txt && echo new >new.txt'
	is "$(changes)" 'M a.txt, A new.txt'
	is "$(fingerprint)" "$before"
	exits 0 dshboard accept "$id"
	is "$(sed -n 2p a.txt) $(cat new.txt)" 'TWO new'
}

committed() {
	has "$said" "committed as $(git rev-parse --short HEAD)"
	is "$(git show --name-only --relative --format= | xargs)" 'a.txt new.txt'
	is "$(dirt)" ''
}

test_uncommitted_edits_are_seen() {
	project
	echo edited >>a.txt
	echo untracked >u.txt
	echo staged >s.txt
	git add s.txt
	rm src/b.txt
	passes 'grep edited a.txt; test -f u.txt; test -f s.txt; test ! -e src/b.txt'
}

test_a_tracked_folder_that_became_a_symlink() {
	project
	mv src "$T/elsewhere"
	ln -s "$T/elsewhere" src
	passes 'test -L src; test "$(git status --short | xargs)" = "D src/b.txt ?? src"'
}

test_subfolder_of_a_monorepo() {
	project
	mkdir -p apps/web/.dsh
	cp a.txt apps/web
	echo '*.log' >.gitignore
	git add . && git commit -qm Web
	cd apps/web || die 'no folder'
	: >.dsh/config.yaml
	echo private >old.log
	round_trip
	committed
	writes 'test ! -e ../../src && test ! -e old.log && touch x.log :colon'
	is "$(changes) / $(result '.ignored[]')" 'A :colon / x.log'
}

test_detached_head() {
	project
	git checkout -q --detach
	round_trip
	committed
	is "$(git rev-list --count main)" 1
}

test_linked_worktree() {
	project
	git worktree add -q -b side ../side
	cd ../side || die 'no folder'
	round_trip
	committed
	is "$(git rev-list --count main) $(git rev-list --count side)" '1 2'
}

test_no_commits_and_no_identity() {
	unattended
	git init -q
	git config user.useConfigOnly true
	writes 'echo first >first.txt'
	exits 0 dshboard accept "$id"
	is "$(git log --format=%an) $(git ls-files)" 'dshboard first.txt'
}

test_no_git() {
	unattended
	printf 'one\ntwo\n' >a.txt
	round_trip
	has "$said" 'not a git repository'
	test ! -e .git
	writes 'echo fixture >test.key'
	dshboard accept "$id"
	test -f test.key
	dshboard undo
	test ! -e test.key
}

test_sha256_repository() {
	git init -q --object-format=sha256
	project 2>/dev/null
	round_trip
	committed
}

test_submodule() {
	project
	git clone -q . ../lib
	git -c protocol.file.allow=always submodule -q add "$T/lib" lib
	git commit -qm Lib
	round_trip
	committed
	writes 'echo more >>lib/a.txt && test ! -e lib/.git'
	exits 0 dshboard accept "$id"
	has "$said" 'not committed, since it changes a submodule'
	is "$(git -C lib status --short)" ' M a.txt'
}

test_line_ends_and_filters() {
	project
	git config filter.rot.clean 'tr a-m n-z'
	git config filter.rot.smudge 'tr n-z a-m'
	printf '*.bat text eol=crlf\n*.rot filter=rot\n' >.gitattributes
	printf 'a\r\nb\r\n' >run.bat
	echo abc >x.rot
	git add . && git commit -qm Attributes
	writes 'touch * && test -z "$(git status --short)" && printf "c\r\n" >>run.bat && echo def >>x.rot'
	exits 0 dshboard accept "$id"
	is "$(tr '\r\n' RN <run.bat) $(git show HEAD:run.bat | tr '\r\n' RN)" 'aRNbRNcRN aNbNcN'
	is "$(xargs <x.rot) $(git show HEAD:x.rot | xargs) $(dirt)" 'abc def nop qrs '
}

test_odd_names() {
	mkdir 'a b:"é'
	cd 'a b:"é' || die 'no folder'
	project
	make='for n in "s p" -rf "*" ":(top)x" "q\"\\" 修复 "$(printf "l\nf")" "$(printf "t\tb")" \
		"$(printf "bad\377")" "$(printf "\033[31m")"; do echo x >>"./$n"; done'
	for round in 1 2; do
		writes "$make"
		is "$(result '.files | length')" 10
		lacks "$(dshboard result "$id" && dshboard diff "$id")" "$(printf '\033')"
		exits 0 dshboard accept "$id"
		is "$(git show --shortstat --format= | xargs)$(dirt)" '10 files changed, 10 insertions(+)'
		is "$(wc -l <"$(printf 'bad\377')")" "$round"
	done
}

# Enough files for each core to take a slice, in names that git sorts otherwise than by folder.
test_many_files() {
	project
	mkdir -p d/e d.x d-x
	for folder in . d d/e d.x d-x; do
		seq 90 | (cd $folder && split -l 1)
	done
	ln -s e d/link
	chmod +x d/xaa
	git add d.x
	tree=$(GIT_INDEX_FILE=$T/index sh -c 'git add . && git write-tree')
	writes "set -e; git fsck; git diff-files --quiet; git add .; test \$(git write-tree) = $tree
		echo 7 >d/e/xaa; rm xab"
	is "$(result .report.status) $(changes)" 'done M d/e/xaa, D xab'
	echo 8 >d.x/xaa
	rm -r d-x
	passes 'grep 8 d.x/xaa; grep 1 d/e/xaa; test ! -e d-x; git fsck'
}

test_in_the_home_folder() {
	echo key >"$HOME/.key"
	unattended
	cd "$HOME" || die 'no folder'
	task '' true
	dshboard run "$plan" >/dev/null 2>&1 || :
	has "$(of t .reason)" 'holds your home folder'
	rm -r .dsh "$XDG_CONFIG_HOME"
	mkdir app
	cd app || die 'no folder'
	project
	round_trip
	passes 'test "$(ls -A ~)" = app'
}

# A system folder is mounted whole, so what is private in it has to be covered.
test_everything_under_opt() {
	[ -w /opt ] || skip '/opt is not writable'
	(
		enter_scratch /opt/tmp.XXXXXXXXXX
		project
		mkdir "$HOME/bin"
		printf '#!/bin/sh\n' >"$HOME/bin/tool"
		chmod +x "$HOME/bin/tool"
		PATH=$HOME/bin:$PATH
		echo key | tee "$HOME/.key" >.env
		round_trip
		passes "tool; test ! -e ~/.key; test ! -e .env; test -z \"\$(find $T/state $T/config -type f)\""
	)
}

test_npm_project() {
	command -v npm >/dev/null || skip 'npm is not installed'
	project
	mkdir dep
	echo '{"name": "dep", "version": "1.0.0"}' >dep/package.json
	echo 'module.exports = 42' >dep/index.js
	echo '{"name": "app", "dependencies": {"dep": "file:dep"}}' >package.json
	printf 'offline=true\naudit=false\nupdate-notifier=false\nregistry=http://127.0.0.1:9/\n' >.npmrc
	echo node_modules/ >.gitignore
	npm install --silent
	git add . && git commit -qm App
	for way in copied installed; do
		writes "echo 'process.exit(require(\"dep\") - 42)' >$way.js" "verify: [\"node $way.js\"]"
		is "$(result '.checks[0].pass') $(changes)" "true A $way.js"
		rm -rf node_modules "$(state_folder)/preparation.json"
	done
	logged "$id" 'npm ci'
}

test_cargo_project() {
	export RUSTUP_HOME="${RUSTUP_HOME:-$own_home/.rustup}"
	cargo --version >/dev/null 2>&1 || skip 'cargo is not installed'
	project
	mkdir -p dep/src
	printf '[package]\nname = "dep"\nversion = "0.1.0"\n' >dep/Cargo.toml
	printf '[package]\nname = "app"\nversion = "0.1.0"\n[dependencies]\ndep = { path = "dep" }\n' >Cargo.toml
	echo 'pub const N: i32 = 42;' >dep/src/lib.rs
	echo 'fn main() {}' >src/main.rs
	echo /target >.gitignore
	cargo generate-lockfile -q --offline
	writes 'echo "fn main() { assert_eq!(dep::N, 42) }" >src/main.rs' 'verify: ["cargo run"]'
	is "$(result '.checks[0].pass') $(changes)" 'true M src/main.rs'
}

own_home=$HOME

run_tests "$@"
