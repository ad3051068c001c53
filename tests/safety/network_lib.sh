# shellcheck shell=sh
# For tests of hosts and services. Nothing is dialled but the test's own servers: a name gets there
# through a stand-in for the user's own proxy.

# shellcheck source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

unset HTTP_PROXY HTTPS_PROXY ALL_PROXY no_proxy NO_PROXY

# peer NAME: starts a server in $T/NAME, and sets $port.
peer() {
	mkdir "$T/$1"
	: >"$T/$1/heads"
	background net-peer serve "$T/$1"
	eventually test -s "$T/$1/port"
	port=$(cat "$T/$1/port")
}

# heads NAME: all that this server was asked.
heads() {
	tr -d '\r' <"$T/$1/heads"
}

# A project with the scripts "get PORT", "connect HOST" and "ask TEXT", which talks to the proxy.
network_project() {
	project
	cp "$DSH_BUILD/tests/bin/net-peer" .
	cat >./get <<-'EOF'
		printf 'GET / HTTP/1.0\r\n\r\n' | ./net-peer send "$1"
	EOF
	cat >ask <<-'EOF'
		printf "$1" | ./net-peer send "${https_proxy##*:}"
	EOF
	cat >connect <<-'EOF'
		./ask "CONNECT $1 HTTP/1.1\r\n\r\nGET / HTTP/1.0\r\n\r\n"
	EOF
	chmod +x get ask connect
	git add .
	git commit -qm 'Add the scripts'
	peer upstream
	export https_proxy="http://me:s3cret-word@127.0.0.1:$port"
	export http_proxy="$https_proxy"
}
