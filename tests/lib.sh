# shellcheck shell=sh
# Shared by the test scripts. A script defines functions named test_* and ends with run_tests.
# Each runs in a subshell under set -e, in an empty workspace $T/ws, with its own HOME, XDG
# folders and tmux server. Name tests as arguments to run only those.

: "${DSH_BUILD:=$PWD}" "${DSH_SOURCE:=$PWD}"
PATH=$DSH_BUILD:$DSH_BUILD/tests/bin:$PATH
export LC_ALL=C.UTF-8 GIT_CONFIG_NOSYSTEM=1
unset DEEPSEEK_API_KEY OPENAI_API_KEY OPENAI_BASE_URL OPENAI_MODEL GITHUB_TOKEN GITLAB_TOKEN \
	ANTHROPIC_API_KEY ANTHROPIC_BASE_URL AZURE_OPENAI_API_KEY GEMINI_API_KEY OPENROUTER_API_KEY \
	NO_COLOR TMUX VISUAL EDITOR http_proxy https_proxy all_proxy GIT_DIR GIT_WORK_TREE

die() {
	printf 'FAILED: %s\n' "$*" >&2
	exit 1
}

# is ACTUAL EXPECTED
is() {
	[ "$1" = "$2" ] || die "expected '$2' but got '$1'"
}

# has TEXT PART, lacks TEXT PART
has() {
	case $1 in *"$2"*) ;; *) die "'$2' is not in: $1" ;; esac
}

lacks() {
	case $1 in *"$2"*) die "'$2' is in: $1" ;; esac
}

# exits STATUS COMMAND...: leaves both of its outputs in $said.
exits() {
	wanted=$1
	shift
	got=0
	said=$("$@" 2>&1) || got=$?
	[ "$got" = "$wanted" ] || die "'$*' gave status $got, not $wanted: $said"
}

# eventually COMMAND...: waits until it succeeds, for about a minute at most.
eventually() {
	deadline=$(($(date +%s) + ${DSH_PATIENCE:-60}))
	until "$@"; do
		[ "$(date +%s)" -lt "$deadline" ] || die "never true: $*"
		sleep 0.02
	done
}

# background COMMAND...: starts it, as $!, to be ended with the test.
background() {
	"$@" &
	echo $! >>"$T/pids"
}

# has_ended PID: it is gone, or only waits to be reaped. Every thread counts, because the first
# can end before the others, and the process keeps its files and locks until the last has ended.
has_ended() {
	! grep -qs '^State:.[^Z]' "/proc/$1"/task/*/status
}

# hold FILE: another process keeps it locked until let_go. The process that took the lock stays
# alive, because in a container /proc/locks leaves out the locks of one that has ended.
hold() {
	background flock --no-fork "$1" sleep 999
	holder=$!
	eventually grep -q "^[0-9]*: FLOCK .* $holder " /proc/locks
}

let_go() {
	kill "$holder"
}

# waits_for_lock PID
waits_for_lock() {
	grep -q -- "-> FLOCK .* $1 " /proc/locks
}

# configure: adds standard input to the user's configuration.
configure() {
	mkdir -p "$XDG_CONFIG_HOME/dshboard"
	cat >>"$XDG_CONFIG_HOME/dshboard/config.yaml"
}

# term ARGS...: tmux, on this test's own server.
term() {
	tmux -u -f /dev/null -S "$T/tmux" "$@"
}

# open_term COLUMNS LINES COMMAND: when the command ends, the screen says "[exit STATUS]".
open_term() {
	term new-session -d -x "$1" -y "$2" -c "$PWD" "$3; echo \"[exit \$?]\"; exec sh" \; \
		set status off \; set -s escape-time 0
}

keys() {
	term send-keys "$@"
}

screen() {
	term capture-pane -p
}

on_screen() {
	screen | grep -qF -- "$1"
}

off_screen() {
	! on_screen "$1"
}

# shows TEXT, hides TEXT: wait for the screen.
shows() {
	eventually on_screen "$1"
}

hides() {
	eventually off_screen "$1"
}

finish_test() {
	if [ -S "$T/tmux" ]; then
		[ "$1" = 0 ] || screen >&2 || :
		# A board that only lost its terminal would go on with its work.
		for pane in $(term list-panes -a -F '#{pane_pid}' 2>/dev/null); do
			kill -TERM "-$pane" 2>/dev/null || :
		done
		term kill-server 2>/dev/null || :
	fi
	[ ! -f "$T/pids" ] || while read -r started; do
		kill "$started" 2>/dev/null || :
	done <"$T/pids"
	chmod -R u+rwx "$T" 2>/dev/null || :
	rm -rf "$T" 2>/dev/null || :
}

# enter_scratch TEMPLATE: makes $T, which goes when this shell ends.
enter_scratch() {
	T=$(mktemp -d "$1")
	trap 'finish_test $?' EXIT
	export HOME="$T/home" XDG_CONFIG_HOME="$T/config" XDG_STATE_HOME="$T/state" \
		XDG_CACHE_HOME="$T/cache" XDG_DATA_HOME="$T/data"
	mkdir "$HOME" "$T/ws"
	cd "$T/ws" || exit
}

run_tests() {
	passed=0 failed=0
	names=${*:-$(sed -n 's/^\(test_[a-z0-9_]*\)().*/\1/p' "$0")}
	for name in $names; do
		(
			set -eu
			enter_scratch "${TMPDIR:-/tmp}/tmp.XXXXXXXXXX"
			"$name"
		) </dev/null
		# An 'if' around the subshell would switch set -e off inside it.
		case $? in
		0) passed=$((passed + 1)) && echo "ok $name" ;;
		*) failed=$((failed + 1)) && echo "FAIL $name" ;;
		esac
	done
	echo "$passed passed, $failed failed"
	[ "$failed" = 0 ] && [ "$passed" != 0 ]
}
