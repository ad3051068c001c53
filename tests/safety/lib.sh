# shellcheck shell=sh
# For tests of isolation and acceptance: plans of one command, which is the simplest worker.

# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"

# task FIELDS [COMMAND]: saves and approves a plan of one, as $plan, whose task is $id.
task() {
	saved=$(jq -n --arg run "${2:-}" \
		"{summary: \"Try\", tasks: [{id: \"t\", title: \"Try\"} + {$1} + if \$run == \"\" then {} else {run: \$run} end]}" |
		dshboard plan --file - --json | jq -r '"\(.id) \(.tasks[0].id)"')
	plan=${saved% *} id=${saved#* }
	exits 0 dshboard approve "$plan"
}

writer='readOnly: false, writeScopes: ["**"]'

# writes COMMAND [FIELDS]: runs it as a writer, whose result then waits.
writes() {
	task "$writer${2:+, $2}" "$1"
	exits 4 dshboard run "$plan"
	in_state t review "$plan" || die "$said $(dshboard log "$id")"
}

# passes COMMAND [FIELDS]: runs it as a read-only task, under set -ex.
passes() {
	task "${2:-}" "set -ex; $1"
	dshboard run "$plan" >/dev/null 2>&1 || die "$(dshboard log "$id")"
}

state() {
	of t .state "$plan"
}

# result FILTER
result() {
	dshboard result "$id" --json | jq -r "$1"
}

changes() {
	result '[.files[] | "\(.status) \(.path)"] | join(", ")'
}

# What git would commit or has staged, the board apart.
dirt() {
	git status --short -- . ':!.dsh' | paste -sd '|'
}

# as_person COMMAND: runs it in a terminal.
as_person() {
	command script -qec "$1" /dev/null
}

unattended() {
	echo 'unattended: true' | configure
}

# wrap PROGRAM: puts standard input, a script that knows the program as $real, first on PATH.
wrap() {
	mkdir -p "$T/bin"
	{ printf '#!/bin/sh\nreal=%s\n' "$(command -v "$1")" && cat; } >"$T/bin/$1"
	chmod +x "$T/bin/$1"
	PATH=$T/bin:$PATH
}

# As where only bubblewrap may mount anything in a user namespace.
without_own_overlays() {
	wrap bwrap <<-'EOF'
	case $* in *'/.mounts/merged-'*) echo 'not permitted' >&2 && exit 1 ;; esac
	exec "$real" "$@"
	EOF
}

# As with an old kernel and a bubblewrap before 0.11.
without_overlays() {
	wrap bwrap <<-'EOF'
	case " $* " in *' --overlay-src '* | *'/.mounts/merged-'*) echo 'bwrap: no overlays' >&2 && exit 1 ;; esac
	exec "$real" "$@"
	EOF
}

# The folders of copies that are neither spares nor gone.
copies() {
	find "$(state_folder)/copies" -mindepth 1 -maxdepth 1 ! -name 'spare-*'
}

# saved PATH: that file, in every piece of saved work that has it.
saved() {
	shadow=$(state_folder)/git
	git --git-dir="$shadow" for-each-ref --format='%(refname)' refs/work | while read -r ref; do
		git --git-dir="$shadow" show "$ref:$1" 2>/dev/null || :
	done | sort -u
}

# alive TEXT: whether some process has it in its command line.
alive() {
	case $(cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' ' ') in *"$1"*) ;; *) return 1 ;; esac
}

gone() {
	! alive "$1"
}

# skip WHY: ends the test, saying so.
skip() {
	echo "SKIPPED: $1"
	exit 0
}
