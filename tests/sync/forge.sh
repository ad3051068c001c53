# shellcheck shell=sh
# For scripts that sync with issue-server; read it after lib.sh.

# start_server PROVIDER: sets $origin.
start_server() {
	rm -f "$T/origin"
	background issue-server "$1" >"$T/origin"
	eventually test -s "$T/origin"
	origin=$(cat "$T/origin")
	export GITHUB_TOKEN=sesame-0123 GITLAB_TOKEN=sesame-0123 no_proxy=127.0.0.1
}

# serve PROVIDER: starts its server, and enables sync with it.
serve() {
	start_server "$1"
	rm -f "$XDG_CONFIG_HOME/dshboard/config.yaml"
	echo "sync: {enabled: true, provider: $1, repo: acme/shop, baseUrl: '$origin'}" | configure
}

# both FUNCTION: runs it for each $provider, in a workspace of its own.
both() {
	for provider in github gitlab; do
		mkdir "$T/$provider"
		cd "$T/$provider" || exit
		serve "$provider"
		"$1"
	done
}

edit_method() {
	if [ "$provider" = github ]; then echo PATCH; else echo PUT; fi
}

# order JSON: see server.c.
order() {
	issue-server "$origin" "$1"
}

# change NUMBER FIELDS: someone else edits an issue.
change() {
	order "{\"number\":$1,\"edit\":$2}"
}

# server FILTER: looks at the server's state, and starts its list of requests afresh.
server() {
	order '{"show":true}' | jq -rc "$1"
}

# issue NUMBER FILTER, task ID FILTER
issue() {
	server ".issues[$1 - 1] | $2"
}

task() {
	dshboard show "$1" --json | jq -rc "$2"
}

# pushed ARGS...: adds a task with those arguments, and pushes it.
pushed() {
	exits 0 dshboard sync push "$(dshboard add "$@")"
}
