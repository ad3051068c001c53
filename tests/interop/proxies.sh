#!/bin/sh
# Real package managers find the sandbox's proxy. Each asks for a host that is not listed, so the
# proof is the refusal in the inbox, and nothing is dialled.
# shellcheck source=tests/interop/lib.sh
. "$DSH_SOURCE/tests/interop/lib.sh"
# shellcheck source=tests/safety/network_lib.sh
. "$DSH_SOURCE/tests/safety/network_lib.sh"

need_conda maven maven openjdk=21
need_conda gradle gradle=9 openjdk=21
need_conda projects go-nocgo micromamba nodejs=24 pip pipx pnpm=10 python=3.12 rust uv
isolate "$@"

# asks_for HOST COMMAND
asks_for() {
	echo "sandboxRead: [$interop]" | configure
	task 'network: ["listed.test"]' "$2"
	dshboard run "$plan" >/dev/null 2>&1 || :
	dshboard inbox --json | jq -e --arg host "$1" 'any(.[].hosts[]?; . == $host)' >/dev/null ||
		die "$1 was not asked for: $(dshboard log "$id")"
}

test_npm() {
	project
	asks_for npm.test 'npm view left --registry https://npm.test/ --fetch-retries 0'
}

test_node() {
	project
	asks_for node.test "node -e 'fetch(\"https://node.test/\")'"
}

test_pip() {
	project
	asks_for pip.test 'python3 -m pip download --retries 0 -i https://pip.test/simple left'
}

test_cargo() {
	project
	asks_for cargo.test 'CARGO_NET_RETRY=0 cargo install --index sparse+https://cargo.test/ left'
}

test_go() {
	project
	asks_for go.test 'GOPROXY=https://go.test go mod download example.test/left@v1.0.0'
}

test_git() {
	project
	asks_for git.test 'git ls-remote https://git.test/left'
}

test_maven() {
	project
	echo '<settings><mirrors><mirror><id>m</id><mirrorOf>*</mirrorOf><url>https://maven.test/</url>
		</mirror></mirrors></settings>' >settings.xml
	asks_for maven.test 'mvn -B -s settings.xml test.example:left:1:go'
}

test_gradle() {
	project
	: >settings.gradle
	echo 'buildscript { repositories { maven { url = "https://gradle.test/" } }
		dependencies { classpath "test.example:left:1" } }' >build.gradle
	asks_for gradle.test 'gradle --no-daemon help'
}

run_tests "$@"
