# shellcheck shell=sh
# For scripts with pull requests: a project whose origin is a bare repository that issue-server
# serves. Read it after engine/lib.sh.

# shellcheck source=tests/sync/forge.sh
. "$DSH_SOURCE/tests/sync/forge.sh"

# cloned: after serve, makes the folder a project, and $bare its origin.
cloned() {
	project
	bare=$PWD.git
	git clone -q --bare . "$bare"
	git remote add origin "$bare"
	order "{\"set\":{\"gitDir\":\"$bare\"}}"
}

# worker: a model that adds a line to a.txt. For feedback it adds another, and copies theirs.txt.
# forge.sh has replaced the serve that would start it.
worker() {
	rm -rf "$T/model"
	mkdir "$T/model"
	: >"$T/model/requests"
	script <<-'EOF'
		rules:
		- { turn: 0, calls: [{ name: run_command, arguments: { command: 'echo more >>a.txt' } }] }
		- last: Your work is in pull request
		  calls: [{ name: run_command, arguments: { command: 'echo mended >>a.txt; cp theirs.txt seen.txt' } }]
		- { report: { status: done, summary: ok } }
	EOF
	background chat-server "$T/model"
	eventually test -s "$T/model/port"
	echo "models: { m: { baseUrl: 'http://127.0.0.1:$(cat "$T/model/port")/v1', model: scripted } }" | configure
}

# in_review FIELDS: T-1, a writer with those fields, has a result that waits.
in_review() {
	printf "tasks: [{ id: w, title: Add a line, readOnly: false, writeScopes: ['*'], %s }]" "$1" | approved
	exits 4 dshboard run
	is "$(of w .state)" review
}

# happens NUMBER MEMBERS: something happens to that request; see pulls.h.
happens() {
	order "{\"pull\":$1,$2}"
}

on_origin() {
	git --git-dir "$bare" "$@"
}

# others_push BRANCH FILE: somebody else adds that file to origin's branch.
others_push() {
	rm -rf "$T/theirs"
	git clone -q -b "$1" "$bare" "$T/theirs"
	echo theirs >"$T/theirs/$2"
	git -C "$T/theirs" add .
	git -C "$T/theirs" -c user.name=Other -c user.email=other@example.invalid commit -qm "Add $2"
	git -C "$T/theirs" push -q
}

# request FILTER [ID]: jq on the request of T-1, as 'show' gives it.
request() {
	task "${2:-1}" ".pullRequest | $1"
}

# told: all that was said to the worker, as of its last request.
told() {
	requests '.[-1].body.messages[] | select(.role == "user") | .content'
}

times_told() {
	told | grep -cF -- "$1" || :
}

refuse_pushes() {
	printf '#!/bin/sh\necho "not on Sundays"\nexit 1\n' >"$bare/hooks/pre-receive"
	chmod +x "$bare/hooks/pre-receive"
}
