#!/bin/sh
# What runs from the user's PATH runs in a task, with its caches and registries, and no more shows.
# Commands in single quotes are for the shell in the sandbox.
# shellcheck disable=SC2016 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

token=ghp_$(printf '%036d' 7)

# put PATH TEXT: saves a file below the home folder. tool PATH TEXT [INTERPRETER]: saves a script.
put() {
	mkdir -p "$(dirname "$HOME/$1")"
	printf '%s\n' "$2" >"$HOME/$1"
}

tool() {
	put "$1" "#!${3:-/bin/sh}
$2"
	chmod +x "$HOME/$1"
}

# on_path TARGET NAME: links to it from ~/.local/bin.
on_path() {
	mkdir -p "$HOME/.local/bin"
	ln -s "$1" "$HOME/.local/bin/$2"
	PATH=$HOME/.local/bin:$PATH
}

test_links_interpreters_and_roots_are_followed() {
	project
	# As pipx has it: a link to a script, whose interpreter is a link to another installation.
	venv=.local/share/pipx/venvs/linter
	put python/lib/os 'echo linted'
	mkdir "$HOME/python/bin" && cp /bin/sh "$HOME/python/bin/python3"
	tool "$venv/bin/linter" '. ~/python/lib/os' "$HOME/$venv/bin/python"
	ln -s "$HOME/python/bin/python3" "$HOME/$venv/bin/python"
	on_path "$HOME/$venv/bin/linter" linter
	# As Homebrew has it: a program in a cellar, which finds a library through opt.
	tool brew/Cellar/jq/1/bin/brewed 'cat ~/brew/opt/onig/lib/it'
	put brew/Cellar/onig/6/lib/it brewed
	mkdir "$HOME/brew/opt" "$HOME/brew/bin"
	ln -s ../Cellar/onig/6 "$HOME/brew/opt/onig"
	ln -s ../Cellar/jq/1/bin/brewed "$HOME/brew/bin"
	# A toolchain with its root, a version manager, a wrapper, and a package that npm has linked.
	tool sdk/go/bin/gopher 'grep -q GOPROXY ~/sdk/go/go.env && cat ~/sdk/go/pkg/tool/it'
	put sdk/go/go.env GOPROXY=https://go.example
	put sdk/go/pkg/tool/it compiled
	tool .manager/shims/shimmed 'sh ~/.manager/versions/"$(cat ~/.tool-versions)"'
	put .manager/versions/3 'echo managed'
	put .tool-versions 3
	tool apps/real 'echo wrapped'
	tool .local/bin/wrapper 'exec "$HOME/apps/real" "$@"'
	tool code/cli/cli.js 'cat ~/code/cli/part'
	put code/cli/part linked
	put code/cli/package.json '{"bin": {"cli": "./cli.js"}}'
	on_path ../../code/cli/cli.js cli
	put micromamba/envs/science/conda-meta/history created
	for neighbour in .local/share/keyrings/a .local/share/pipx/logs/a python/notes brew/var/db sdk/other/a \
		apps/other code/other/a code/cli/.env code/cli/.git/config; do
		put "$neighbour" hidden
	done
	put micromamba/envs/science/conda-meta/state '{"env_vars": {"DB_PASSWORD": "hidden"}}'
	PATH=$HOME/brew/bin:$HOME/sdk/go/bin:$HOME/.manager/shims:$PATH
	passes 'test "$(linter; brewed; gopher; shimmed; wrapper; cli; cat ~/micromamba/envs/*/*/history)" = \
		"$(printf "%s\n" linted brewed compiled managed wrapped linked created)"
		test -z "$(grep -rs hidden ~)"'
}

test_a_link_shows_no_secret_and_nothing_private() {
	project
	tool dotfiles/deploy "echo hidden $token"
	tool dotfiles/plain 'echo plain'
	put dotfiles/package.json '{"name": "hidden"}'
	put .ssh/id_ed25519 hidden
	put documents/diary hidden
	tool ../config/dshboard/script 'echo hidden'
	for target in dotfiles/deploy dotfiles/plain .ssh/id_ed25519 documents ../config/dshboard/script gone; do
		on_path "$HOME/$target" "${target##*/}"
	done
	on_path loop loop
	on_path /proc/self/exe itself
	# A repository that only looks like Go's own folder.
	tool work/bin/built :
	put work/pkg/tool/source.go hidden
	put work/.git/config hidden
	on_path "$HOME/work/bin/built" built
	# A conda environment in ~/.local does not make all of that a toolchain.
	put .local/conda-meta/history created
	put .local/share/keyrings/login hidden
	passes 'plain; built; test -z "$(grep -Rs hidden ~ ~/../config)"'
}

test_a_socket_among_tools_is_hidden_unless_it_is_named() {
	project
	tool tools/plain 'echo plain'
	mkdir "$HOME/tools/run"
	(cd "$HOME/tools/run" && perl -MSocket -e 'socket(S, AF_UNIX, SOCK_STREAM, 0); bind(S, pack_sockaddr_un("agent")) or die')
	PATH=$HOME/tools:$PATH
	passes 'plain; test -d ~/tools/run; test ! -S ~/tools/run/agent'
	echo 'sandboxRead: [~/tools/run]' | configure
	passes 'test -S ~/tools/run/agent'
}

test_a_secret_is_hidden_however_many_folders_come_first() {
	project
	tool tools/plain 'echo plain'
	(cd "$HOME/tools" && seq 300 | xargs mkdir)
	put tools/300/deep/.env hidden
	PATH=$HOME/tools:$PATH
	passes 'plain; cd ~/tools; if grep hidden 300/deep/.env; then exit 1; fi'
}

test_a_running_servers_socket_is_hidden_where_nothing_is_searched() {
	project
	tool env/bin/plain 'echo plain'
	put env/conda-meta/history created
	mkdir -p "$HOME/env/var/run"
	background perl -MSocket -e 'socket(S, AF_UNIX, SOCK_STREAM, 0);
		bind(S, pack_sockaddr_un($ARGV[0])) or die; listen(S, 1); sleep' "$HOME/env/var/run/db"
	eventually test -S "$HOME/env/var/run/db"
	PATH=$HOME/env/bin:$PATH
	passes 'plain; test -d ~/env/var/run; test ! -S ~/env/var/run/db'
	echo 'sandboxRead: [~/env/var/run]' | configure
	passes 'test -S ~/env/var/run/db'
}

test_a_folder_on_path_may_be_a_link_and_many_links_cost_few_mounts() {
	project
	mkdir -p "$HOME/dotfiles/links"
	for number in 1 2 3 4 5 6 7 8 9; do
		tool "dotfiles/bin/tool$number" "echo $number"
		ln -s "$HOME/dotfiles/bin/tool$number" "$HOME/dotfiles/links"
	done
	tool dotfiles/other/relative 'echo relative'
	ln -s ../other/relative "$HOME/dotfiles/links"
	ln -s dotfiles/links "$HOME/bin"
	PATH=$HOME/bin:$PATH
	passes 'tool1; tool9; relative; test "$(grep -c dotfiles/bin /proc/self/mountinfo)" -le 4'
}

test_registries_keep_their_addresses_and_lose_their_logins() {
	project
	put .npmrc 'registry=https://me:hidden@npm.example/all/
@corp:registry=https://npm.example/Zhidden0aB3dE5gH7jK/corp/ ; hidden
@a:registry=https://npm.example/feed/auth/hidden/npm/
@b:registry=https://npm.fury.io/hidden/corp/
@c:registry=https://npm.example/hidden4k7q9z2m5xw/
@d:registry=https://npm.fury.io/corp/
@e:registry=https://npm.example/python311packages/
//npm.example/:_authToken=hidden
  _auth=hidden'
	put ../config/pip/pip.conf '[global]
index-url = https://hidden@pip.example/simple?key=hidden
extra-index-url =
    https://me:hidden@more.example/simple
proxy = http://hidden'
	put ../config/uv/uv.toml '[[index]]
url = "https://me:hidden@uv.example/simple" # hidden
password = "hidden"'
	put .cargo/config.toml '[registries.corp]
index = "sparse+https://cargo.example/"
token = "hidden"
[env]
DATABASE = "hidden"'
	put ../config/go/env 'GOPROXY=https://me:hidden@go.example,https://you:hidden@next.example
GOAUTH=hidden'
	put .m2/settings.xml '<settings><!-- <mirrors>hidden</mirrors> -->
<servers><server><id>corp</id><password>hidden</password></server></servers>
<mirrors><mirror><id>corp</id><url>https://maven.example/all</url></mirror></mirrors>
<profiles><profile><properties><gpg.phrase>hidden</gpg.phrase></properties></profile></profiles></settings>'
	put .gradle/gradle.properties 'corpRepoUrl=https://gradle.example/all
corpPassword=hidden'
	put .gradle/init.gradle 'allprojects { repositories { maven { url "https://init.example/all"
credentials { username "me"; password "hidden" } } } }'
	put .gradle/init.d/other.gradle 'def token = "hidden"; repositories { }'
	export PIP_INDEX_URL=https://me:hidden@variable.example/simple CARGO_REGISTRIES_CORP_TOKEN=hidden
	passes 'cd; cat .npmrc .config/pip/pip.conf .config/uv/uv.toml .cargo/config.toml .config/go/env \
		.m2/settings.xml .gradle/gradle.properties .gradle/init.gradle; find . -type f -exec cat {} +; env'
	said=$(dshboard log "$id")
	lacks "$said" hidden
	for kept in registry=https://npm.example/all/ @corp:registry=https://npm.example/no-token/corp/ \
		fury.io/corp/ /python311packages/ '= https://pip.example/simple' ' https://more.example/simple' '"https://uv.example/simple"' \
		'[registries.corp]' sparse+https://cargo.example/ =https://go.example,https://next.example \
		'<id>corp</id><url>https://maven.example/all</url>' https://gradle.example/all \
		'"https://init.example/all"' PIP_INDEX_URL=https://variable.example/simple; do
		has "$said" "$kept"
	done
	exits 1 grep -r hidden "$XDG_STATE_HOME"

	printf 'sandboxRead: [~/.npmrc]\nsandboxEnv: [PIP_INDEX_URL]\n' | configure
	passes 'grep -q _authToken ~/.npmrc; printenv PIP_INDEX_URL | grep -q @'
}

test_caches_are_warm_and_a_check_never_sees_a_workers_writes() {
	project
	mkdir -p services/api/v2
	(cd services/api/v2 && touch go.mod uv.lock pom.xml build.gradle pnpm-lock.yaml Makefile)
	export GOMODCACHE="$T/modules" CCACHE_DIR="$T/ccache"
	put .m2/settings.xml "<settings><localRepository>$T/maven</localRepository></settings>"
	caches="$T/modules $T/ccache $T/maven $T/cache/go-build $T/cache/uv $T/data/pnpm/store"
	caches="$caches $HOME/.gradle/caches/modules-2"
	for cache in $caches "$T/cache/pypoetry"; do
		mkdir -p "$cache" && echo user >"$cache/entry"
	done
	echo 'remote_storage = redis://me:hidden@cache.example' >"$T/ccache/ccache.conf"
	cat >each <<-EOF
	set -ex
	test "\$GOMODCACHE \$XDG_CACHE_HOME \$PNPM_HOME" = '$T/modules $T/cache $T/data/pnpm'
	test ! -e $T/cache/pypoetry && test ! -s $T/ccache/ccache.conf
	for cache in $caches; do grep user \$cache/entry; test ! -e \$cache/new; eval "\$1"; done
	EOF
	writes 'sh each "echo worker | tee \$cache/entry >\$cache/new" && touch done' 'verify: ["sh each :"]'
	is "$(changes) $(result '.checks[0].pass')" 'A done true'
	for cache in $caches; do
		is "$(cat "$cache/entry" "$cache/new" 2>/dev/null)" user
	done
}

test_without_overlays_a_build_cache_starts_empty() {
	project
	without_overlays
	touch go.mod
	put go/pkg/mod/entry user
	put ../cache/go-build/entry user
	passes 'grep user ~/go/pkg/mod/entry; cd $XDG_CACHE_HOME/go-build; test ! -e entry; touch new'
	is "$(ls "$T/cache/go-build")" entry
}

test_tools_are_told_when_there_is_no_network() {
	project
	passes 'test "$UV_OFFLINE $CARGO_NET_OFFLINE" = "1 true"'
	passes 'test -z "$UV_OFFLINE$CARGO_NET_OFFLINE"' 'network: true'
}

# Each kind of start loses a path that it was about to mount: the trial, and then the command.
test_a_path_may_go_while_the_sandbox_starts() {
	project
	touch go.mod
	put ../cache/go-build/entry user
	tool scripts/greet 'echo hello'
	put scripts/.env hidden
	put scripts/.ssh/id_ed25519 hidden
	put scripts/.netrc hidden
	PATH=$HOME/scripts:$PATH
	task '' 'greet && ! grep -rs hidden ~/scripts'
	wrap bwrap <<-EOF
	case "\$*" in
	*go-build*greet*) [ -e ~/scripts/.ssh ] && rm -r ~/scripts/.ssh || rm -r $T/cache/go-build ;;
	*) rm -f ~/scripts/.env ;;
	esac
	exec "\$real" "\$@"
	EOF
	exits 0 dshboard run "$plan"
	test ! -e ~/scripts/.env && test ! -e ~/scripts/.ssh
}

run_tests "$@"
