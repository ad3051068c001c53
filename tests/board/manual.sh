#!/bin/sh
# The manual says what the program's tables say, and its examples work.
# shellcheck source=tests/engine/lib.sh
. "$DSH_SOURCE/tests/engine/lib.sh"

test_the_lists_are_current() {
	for page in "$DSH_SOURCE"/man/*.[1-8]; do
		reference "$page" | diff "$page" - || die "run 'make update-man' for $page"
	done
}

test_drift_shows() {
	sed 's/Add a task/Add a chore/' "$DSH_SOURCE/man/dshboard.1" >page
	has "$(reference page | diff page -)" 'Add a chore'
}

# What is added to the manual must take the place of something else.
test_the_manual_is_short() {
	words=$(cat "$DSH_SOURCE"/man/*.[1-8] | wc -w)
	[ "$words" -le 17500 ] || die "the manual has $words words, of at most 17500"
}

test_the_pages_format_cleanly() {
	command -v groff >/dev/null || return 0
	for page in "$DSH_SOURCE"/man/*.[1-8]; do
		is "$(groff -k -t -man -Tutf8 -ww -z "$page" 2>&1)" ''
	done
}

# extract PAGE...: writes each block that is set off from the text to $T/examples/PAGE-LINE.
# A block after the comment "screen" shows the interface, and goes to $T/screens instead.
extract() {
	mkdir -p "$T/examples" "$T/screens"
	awk -v top="$T" '
		FNR == 1 || /^\.(EE|fi)/ { folder = top "/examples" }
		/^\.\\" screen$/ { folder = top "/screens" }
		FNR == 1 { page = FILENAME; sub(/.*\//, "", page) }
		page == "README" { if (!sub(/^    /, "")) { file = ""; next } }
		page != "README" {
			if (/^\.(EX|nf|EE|fi)/) { inside = /^\.(EX|nf)/; file = ""; next }
			if (!inside || /^\./) next
			gsub(/\\-/, "-"); gsub(/\\\(aq/, "\047"); gsub(/\\\(dq/, "\""); gsub(/\\\(ti/, "~")
		}
		{ if (!file) file = folder "/" page "-" FNR; print >file }' "$@"
}

# What the examples take for granted: a repository, a model, an issue tracker and files to import.
furnish() {
	project
	model <<-'EOF'
		get: { /v1/models: { data: [{ id: scripted }] } }
		rules:
		- when: You are the planner
		  plan:
		    tasks:
		    - { id: look, prompt: Look }
		    - { id: change, prompt: Change it, dependsOn: look, writeScopes: [a.txt], acceptance: [Done] }
		- { when: "Your role: reviewer", report: { status: approved, summary: ok } }
		- { when: Change it, turn: 0, calls: [{ name: write_file, arguments: { path: a.txt, content: new } }] }
		- { report: { status: done, summary: ok } }
	EOF
	mkdir -p "$HOME/.dsh/orchestra"
	cat "$DSH_SOURCE/tests/mcp/orchestra.json" >"$HOME/.dsh/orchestra/orchestra.json"
	sed -i "s|http://127.0.0.1:8080|${url%/v1}|" "$example"
}

# Each dshboard in a line must succeed, wherever it stands; only `run` may stop for a person.
as_commands() {
	cat - "$example" >"$T/script" <<-'EOF'
		dshboard() {
			command dshboard "$@" || { set -- "$1" $?; [ "$*" = 'run 4' ] || echo "$*" >>"$T/failures"; return "$2"; }
		}
		task() { cat "$DSH_SOURCE/tests/board/samples/taskwarrior.json"; }
		trap '[ $? = 4 ] || echo "$BASH_COMMAND" >>"$T/failures"' ERR
	EOF
	: >"$T/failures"
	said=$(env T="$T" bash "$T/script" 2>&1) || :
	[ ! -s "$T/failures" ] || die "$(cat "$T/failures"): $said"
}

as_setup() {
	sed -i /^models:/d "$XDG_CONFIG_HOME/dshboard/config.yaml"
	as_commands
	has "$said" "answers at ${url%/v1}"
}

as_first_plan() {
	as_commands
	is "$(git show -s --format=%s) $(cat hello.txt)" 'Write hello.txt hello'
}

as_sync_commands() {
	# shellcheck source=tests/sync/forge.sh
	. "$DSH_SOURCE/tests/sync/forge.sh"
	start_server github
	echo "sync: { baseUrl: '$origin' }" | configure
	git remote add origin "$origin/acme/shop.git"
	dshboard add Task >/dev/null
	sed -i "s/=\.\.\./=$GITHUB_TOKEN/" "$example"
	as_commands
	is "$(issue 1 .title)" Task
}

as_completion() {
	! command -v fish >/dev/null || exits 0 fish -c "$(grep fish "$example"); and complete -c dshboard | grep -q ."
	sed -i '/fish/d; $a complete -p dshboard' "$example"
	as_commands
}

# Only the interface knows the names of actions and colours.
as_configuration() {
	exits 0 dshboard --config "$example" list
	is "$said" ''
	grep -qE '^(keys|colors):' "$example" || return 0
	open_term 80 24 "dshboard --config '$example'"
	shows 'To Do'
	keys '!'
	shows 'no notices'
}

as_board() {
	mkdir .dsh
	cp "$example" .dsh/tasks.json
	exits 0 dshboard list
	is "$said" "$(jq -r '.tasks[] | [.id, .status, .priority, .title] | @tsv' "$example")"
}

as_report() {
	jq -Rs '{rules: [{text: .}]}' "$example" | script
	echo 'tasks: [{ id: a, prompt: x }]' | plan
	exits 4 dshboard run
	has "$(of a .reason)" NEED_FILE
}

as_list_of_pages() {
	is "$(cut -d' ' -f1 "$example" | sort)" "$(cd "$DSH_SOURCE/man" && printf '%s\n' *.[1-8] | sort)"
}

# The first line of an example tells what it is. Any other kind fails, until it has a row here.
check_example() {
	case $(head -n 1 "$example") in
	'./bootstrap '* | 'autoreconf '*) ;; # the build that runs this test
	'dshboard.1 '*) as_list_of_pages ;;
	'cat >plan.yaml'*) as_first_plan ;;
	*' completion '*) as_completion ;;
	'export GITHUB_TOKEN='*) as_sync_commands ;;
	'dshboard setup '*) as_setup ;;
	'dshboard '*) as_commands ;;
	'{ "version"'*) as_board ;;
	'<orchestra-result>'*) as_report ;;
	[a-z]*:*) as_configuration ;;
	*) die 'no check is meant for this kind of example' ;;
	esac
}

# check_examples PAGE...: tries each in a workspace of its own, and prints those that fail.
check_examples() {
	extract "$@"
	for example in "$T"/examples/*; do
		(
			set -e
			enter_scratch "$T/XXXXXX"
			furnish
			check_example
		) >&2 &
		wait $! || echo "${example##*/}"
	done
}

test_the_examples_work() {
	is "$(check_examples "$DSH_SOURCE/README" "$DSH_SOURCE"/man/*.[1-8])" ''
}

test_wrong_examples_show() {
	printf '.EX\n%s\n.EE\n' 'dshboard add \-\-nothing && true' 'maxTurn: 1' 'prose' 'dshboard list' >page.1
	is "$(check_examples page.1 2>/dev/null | xargs)" 'page.1-2 page.1-5 page.1-8'
}

# A screen is indented by 2 columns, and must not wrap in a terminal of 80.
test_the_screens_fit() {
	extract "$DSH_SOURCE"/man/*.[1-8]
	has "$(cat "$T"/screens/*)" 'Checks on the final tree'
	is "$(cat "$T"/screens/* | jq -Rr 'select(length > 78)')" ''
}

run_tests "$@"
