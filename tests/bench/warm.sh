#!/bin/sh
# A one-line task and its check, against the same edit and check in the checkout and in a new
# worktree. Medians of three, but the slow worktree is timed once. The target is 1.2 times the checkout
# plus 200 ms, and a tenth of the worktree where that takes over 5 s. Last, what 500 MB of node_modules
# add to a task.
own_home=$HOME
# shellcheck source=tests/safety/lib.sh
. "$DSH_SOURCE/tests/safety/lib.sh"
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"
export RUSTUP_HOME="${RUSTUP_HOME:-$own_home/.rustup}"
: "${KINDS:=make cargo go npm}" "${MODULES:=40}"

now() {
	date +%s%3N
}

median() {
	sort -n "$T/$1" | sed -n 2p
}

# timed NAME COMMAND...
timed() {
	name=$1 began=$(now)
	shift
	"$@" >"$T/said" 2>&1 || die "$* failed: $(cat "$T/said")"
	echo $(($(now) - began)) >>"$T/$name"
}

# functions FORMAT: 300 lines, in each of which both %d are its number.
functions() {
	awk -v format="$1\n" 'BEGIN { for (i = 1; i <= 300; i++) printf format, i, i }'
}

# Each of these writes a project, and sets the file to edit and the check.
write_make() {
	for module in $(seq "$MODULES"); do
		functions "int m${module}_%d(int x) { int sum = 0; while (x-- > 0) sum += x * x / %d; return sum; }" >"m$module.c"
	done
	echo 'int main(void) { return 0; }' >main.c
	# shellcheck disable=SC2016
	printf 'CFLAGS = -O2\nmain: $(patsubst %%.c,%%.o,$(wildcard *.c))\n' >Makefile
	printf '*.o\n/main\n' >.gitignore
	file=main.c check='make -s -j2 && ./main'
}

write_cargo() {
	mkdir src
	printf '[package]\nname = "app"\nversion = "0.1.0"\n[dependencies]\n' >Cargo.toml
	for module in $(seq "$MODULES"); do
		mkdir -p "m$module/src"
		printf '[package]\nname = "m%s"\nversion = "0.1.0"\n' "$module" >"m$module/Cargo.toml"
		functions 'pub fn f%d(x: u64) -> u64 { (0..x).map(|y| y * %d).sum() }' >"m$module/src/lib.rs"
		echo "m$module = { path = \"m$module\" }" >>Cargo.toml
	done
	echo 'fn main() {}' >src/main.rs
	echo /target >.gitignore
	file=src/main.rs check='cargo run -q --offline'
}

write_go() {
	printf 'module app\n\ngo 1.18\n' >go.mod
	printf 'package main\n\nimport _ "net/http"\n' >main.go
	for module in $(seq "$MODULES"); do
		mkdir "m$module"
		{ echo "package m$module" && functions 'func F%d(x int) int { return x * %d }'; } >"m$module/m.go"
		echo "import _ \"app/m$module\"" >>main.go
	done
	echo 'func main() {}' >>main.go
	echo /app >.gitignore
	file=main.go check='go build && ./app'
}

write_npm() {
	mkdir packs
	for module in $(seq "$MODULES"); do
		mkdir -p "$T/pack/package"
		echo "{\"name\": \"m$module\", \"version\": \"1.0.0\"}" >"$T/pack/package/package.json"
		functions 'exports.f%d = x => x * %d' | split -l 3 --additional-suffix=.js - "$T/pack/package/"
		tar -C "$T/pack" -czf "packs/m$module.tgz" package
	done
	echo '{"name": "app", "scripts": {"test": "node main.js"}}' >package.json
	echo 'require("m1/aa.js")' >main.js
	printf 'offline=true\naudit=false\nupdate-notifier=false\nregistry=http://127.0.0.1:9/\n' >.npmrc
	echo node_modules/ >.gitignore
	npm install --silent ./packs/*.tgz
	file=main.js check='npm test' install='npm ci'
}

in_worktree() {
	git worktree add -q --detach "$1"
	(cd "$1" && GOCACHE=$1.cache sh -c "$install && $edit && $check")
}

# as_task NAME: times the edit and its check from the start of `dshboard run`.
as_task() {
	task "$writer, verify: [\"$check\"]" "$edit"
	timed "$1" exits 4 dshboard run "$plan"
	is "$(result '.checks[0].pass')" true
}

start_project() {
	enter "$1"
	git init -q -b main
	git config user.name Tester
	git config user.email tester@example.invalid
	install=true
}

compare() {
	start_project "$1"
	"write_$1"
	sh -c "$check" >/dev/null
	git add . && git commit -qm Project
	for round in 1 2 3; do
		edit="echo '// in the checkout, $round' >>$file"
		timed "$1-checkout" sh -c "$edit && $check"
		git commit -qm Edit "$file"
		edit="echo '// in a task, $round' >>$file"
		as_task "$1-task"
		# The later rounds find the disk as busy as a large build leaves it.
		[ "$round" != 1 ] || timed "$1-worktree" in_worktree "$T/$1-cold"
	done
	cold=$(cat "$T/$1-worktree")
	row "$1" "$(median "$1-task")" "$(median "$1-checkout")" "$(($(median "$1-checkout") * 12 / 10 + 200))" \
		"$cold" "$(ratio "$cold" "$(median "$1-task")")"
}

weigh_node_modules() {
	start_project modules
	echo node_modules/ >.gitignore
	git add . && git commit -qm Project
	edit='echo edit >edited' check=true
	for _ in 1 2 3; do as_task without; done
	before=$(du -sk "$XDG_STATE_HOME" | cut -f 1)
	for package in $(seq 500); do
		mkdir -p "node_modules/p$package"
		head -c 1M /dev/zero | split -b 20K - "node_modules/p$package/"
	done
	sync -f .
	check='test -s node_modules/p500/aa'
	for _ in 1 2 3; do as_task with; done
	echo
	row '' 'added ms' 'added KiB' target
	row '500 MB of node_modules' "$(($(median with) - $(median without)))" \
		"$(($(du -sk "$XDG_STATE_HOME" | cut -f 1) - before))" '100 ms'
}

printf 'unattended: true\nmaxAwaitingReview: 10\n' | configure
row 'median ms' task checkout 'task target' worktree faster
for kind in $KINDS; do
	if command -v "$kind" >/dev/null; then
		compare "$kind"
	else
		row "$kind" 'skipped: not installed'
	fi
done
weigh_node_modules
