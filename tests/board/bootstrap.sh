#!/bin/sh
# ./bootstrap on a machine that lacks things. Its PATH holds only what each test puts there.
# shellcheck source=tests/lib.sh
. "$DSH_SOURCE/tests/lib.sh"

# fake PROGRAM SCRIPT
fake() {
	printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
	chmod +x "bin/$1"
}

# Everything is there but md4c, bubblewrap, jq and a recent git.
machine() {
	mkdir bin
	for program in dirname cat sed awk xargs env; do
		ln -s "$(command -v $program)" bin/
	done
	for program in cc make autoreconf automake tmux; do fake $program :; done
	fake echo 'printf "%s\\n" "$*"'
	fake pkg-config 'case $* in *md4c*) exit 1 ;; esac'
	fake git 'echo git version 2.34.1'
	fake id "echo $1"
}

bootstrap() {
	env -u CC PATH="$PWD/bin" "$DSH_SOURCE/bootstrap" "$@"
}

test_it_names_what_is_missing() {
	machine 1000
	exits 1 bootstrap run
	is "$(echo "$said" | sed 1d | xargs)" \
		'md4c (on Debian: libmd4c-dev) git>=2.38 (on Debian: git) bwrap (on Debian: bubblewrap)'
	exits 1 bootstrap check
	has "$said" 'jq (on Debian: jq)'
	exits 2 bootstrap
}

test_it_installs_through_sudo_unless_root() {
	machine 1000
	fake apt-get 'echo "apt-get $*"'
	exits 1 bootstrap run
	has "$said" 'as root, run: apt-get install libmd4c-dev git bubblewrap'
	fake sudo 'echo sudo; "$@"'
	exits 1 bootstrap run
	has "$said" 'installing libmd4c-dev git bubblewrap
sudo'
	has "$said" 'install --no-install-recommends ca-certificates libmd4c-dev git bubblewrap'
	fake id 'echo 0'
	exits 1 bootstrap run
	lacks "$said" sudo
}

# as_on_ubuntu COMMAND: prints a command line that runs it where the kernel has Ubuntu's setting.
as_on_ubuntu() {
	mkdir -p "$T/kernel"
	echo 1 >"$T/kernel/apparmor_restrict_unprivileged_userns"
	echo "unshare -Urm sh -c 'mount --bind $T/kernel /proc/sys/kernel && $1'"
}

# shellcheck disable=SC2016
test_the_apparmor_profile_is_offered() {
	unshare -Urm true 2>/dev/null || return 0
	machine 1000
	ln -s "$(command -v head)" bin/
	fake bwrap '[ "$1" != --version ] || exec echo bubblewrap; echo "bwrap: setting up uid map: Permission denied" >&2; exit 1'
	fake sudo "echo \"\$*\" >>$T/as-root"
	line=$(as_on_ubuntu "env -u CC PATH=$PWD/bin $DSH_SOURCE/bootstrap run")
	exits 1 setsid -w sh -c "$line"
	has "$said" '{ userns, }'
	test ! -e "$T/as-root"
	open_term 100 24 "$line"
	shows '[y/N]'
	keys y Enter
	shows '[exit 1]'
	is "$(cat "$T/as-root")" "cp $(cd "$DSH_SOURCE" && pwd)/data/bwrap.apparmor /etc/apparmor.d/bwrap
apparmor_parser -r /etc/apparmor.d/bwrap"
	fake sudo 'exit 1'
	keys "clear; $line" Enter
	hides '[exit 1]'
	shows '[y/N]'
	keys y Enter
	shows 'the profile is not in effect'
	shows 'install these'
	mkdir refusing && mv bin/bwrap refusing/
	has "$(sh -c "$(as_on_ubuntu "PATH=$PWD/refusing:$PATH dshboard doctor")" 2>&1 || :)" \
		"{ userns, }' | sudo tee /etc/apparmor.d/bwrap && sudo apparmor_parser -r"
}

run_tests "$@"
