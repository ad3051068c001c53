# shellcheck shell=sh
# For checks against real programs. A script installs what it needs, and then calls isolate:
#
#	need_dsh
#	isolate "$@"
#
# Each program is installed once, under $DSH_INTEROP_CACHE or interop/ in the build folder.

# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"

interop=${DSH_INTEROP_CACHE:-$DSH_BUILD/interop}

# once NAME COMMAND...: runs it in the folder $interop/NAME, unless it has succeeded there.
once() {
	mkdir -p "$interop/$1" || exit
	(
		cd "$interop/$1" && flock 9 || exit
		[ ! -e .installed ] || exit 0
		echo "installing $1 in $interop" >&2
		shift
		"$@" 9>&- >&2 && : >.installed
	) 9>"$interop/$1.lock" || die "cannot install $1"
}

# need_conda NAME PACKAGE...: puts the programs of conda-forge's packages on PATH.
need_conda() {
	prefix=$interop/$1/env
	folder=$1
	shift
	once "$folder" micromamba create -q -y -p "$prefix" -c conda-forge "$@"
	PATH=$prefix/bin:$PATH
}

need_node() {
	need_conda node 'nodejs=24'
}

# need_npm NAME PACKAGE...: installs them in $interop/NAME/node_modules, running none of their scripts.
need_npm() {
	need_node
	folder=$1
	shift
	once "$folder" npm install --silent --prefix . --no-audit --no-fund --ignore-scripts \
		--legacy-peer-deps "$@"
	PATH=$interop/$folder/node_modules/.bin:$PATH
}

# DeepSeek Harness, as dsh. npm takes minutes to work out its peers, so they are named here, and
# it crashes with later versions of cordis.
need_dsh() {
	set --
	for package in cordis@4.0.1 cordis-plugin-group@1.0.1 cordis-plugin-hmr@1.0.16 \
		cordis-plugin-include@1.0.6 cordis-plugin-loader@1.0.2 cordis-plugin-timer@1.1.3 \
		dsh@0.1.0-rc.8 dsh-acp@0.0.1-rc.1 dsh-anonymous-user-id@0.1.0-rc.8; do
		set -- "$@" "@deepseek-ai/$package"
	done
	for peer in atomic-write bash-local code-runtime compaction fs invariants output-retention \
		sandbox scope session-telemetry session-title-llm shell spill \
		subagent-in-process-driver timeout workflow; do
		set -- "$@" "@deepseek-ai/dsh-$peer@^0.1.0-rc.8"
	done
	need_npm dsh "$@"
	export DSH_TELEMETRY_DISABLED=1
}

# isolate ARGS...: runs the script again with no network but its own loopback, and an empty /run,
# since these programs report home and talk to the system's services.
isolate() {
	[ -z "${DSH_ISOLATED:-}" ] || return 0
	export DSH_ISOLATED=1 DSH_BUILD DSH_SOURCE
	exec bwrap --dev-bind / / --tmpfs /run --unshare-net --die-with-parent sh "$0" "$@"
}

# leave_root ARGS...: after isolate, runs the script again as a user who is not root, with a plain
# PATH. Root's own folders may be closed to others, so that user gets copies of what it needs.
leave_root() {
	[ "$(id -u)" = 0 ] || return 0
	shared=$(mktemp -d) || exit
	trap 'rm -rf "$shared"' EXIT
	cp "$DSH_BUILD/dshboard" "$shared" || exit
	(cd "$DSH_SOURCE" && cp --parents tests/lib.sh tests/engine/lib.sh tests/interop/* "$shared") || exit
	chmod -R a+rX "$shared"
	set -- sh "$shared/tests/interop/${0##*/}" "$@"
	cd "$shared" && env -i PATH=/usr/bin:/bin DSH_ISOLATED=1 DSH_BUILD="$shared" DSH_SOURCE="$shared" \
		DSH_INTEROP_CACHE="$interop" setpriv --reuid 65534 --regid 65534 --clear-groups "$@"
	exit
}
