# shellcheck shell=sh
# For tests that take the board through git: clones of one repository, each in $T/NAME.

# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"
export GIT_EDITOR=true

commit() {
	git add -A
	git commit -q --allow-empty -m "${1:-Change}"
}

# clones NAME...: they start with the tasks T-1 to T-3.
clones() {
	project
	git config --global user.name Tester
	git config --global user.email tester@example.invalid
	for title in One Two Three; do dshboard add $title >/dev/null; done
	commit
	for clone; do git clone -q . "$T/$clone"; done
}

# at NAME COMMAND...: runs a command of dshboard's in that clone, and commits.
at() {
	cd "$T/$1" || exit
	shift
	dshboard "$@" >/dev/null
	commit "$*"
}

# pull HOW OTHER: HOW is --rebase or --no-rebase. What dshboard says is added to $T/said.
pull() {
	git pull -q "$1" "$T/$2" main >>"$T/said" 2>&1 && return
	while :; do
		[ -n "$(git ls-files --unmerged)" ] || die "$(cat "$T/said")"
		dshboard merge >>"$T/said" 2>&1 || die "$(cat "$T/said")"
		if [ "$1" = --no-rebase ]; then git commit -q --no-edit && return; fi
		git rebase --continue >>"$T/said" 2>&1 && return
	done
}

# board FILTER: jq over the list of tasks, on one line.
board() {
	dshboard list --sort id --json | jq -r "$1" | paste -sd '|'
}
