# shellcheck shell=sh
# For tests of plans: a project, a scripted model, and ways to ask how things stand.

# shellcheck source=tests/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/lib.sh"

# project: makes the workspace a repository with a.txt and src/b.txt, and lets scripts decide.
project() {
	git init -q -b main
	git config user.name Tester
	git config user.email tester@example.invalid
	mkdir src
	printf 'one\ntwo\nthree\n' >a.txt
	echo b >src/b.txt
	git add .
	git commit -qm 'First'
	echo 'unattended: true' | configure
}

# serve [NAME]: starts a chat server in $T/NAME whose script is standard input, and sets $url.
serve() {
	server=$T/${1:-model}
	mkdir "$server"
	cat >"$server/script"
	: >"$server/requests"
	background chat-server "$server"
	eventually test -s "$server/port"
	url=http://127.0.0.1:$(cat "$server/port")/v1
}

# model [MORE]: serve, configured as the model "m", with MORE in its entry.
model() {
	serve model
	echo "models: { m: { baseUrl: '$url', model: scripted${1:+, $1} } }" | configure
}

# script: replaces the model's script with standard input.
script() {
	cat >"$T/model/script.new"
	mv "$T/model/script.new" "$T/model/script"
}

# release GATE: lets the replies that wait for that file go on.
release() {
	: >"$T/model/$1"
}

# requests FILTER: jq over the list of all requests.
requests() {
	jq -rs "$1" "$T/model/requests"
}

requested() {
	[ "$(wc -l <"$T/model/requests")" -ge "$1" ]
}

# plan: saves standard input as a plan. approved: and approves it, as P-1 unless named.
plan() {
	dshboard plan --file - >/dev/null
}

approved() {
	plan
	dshboard approve "${1:-P-1}" >/dev/null 2>&1
}

# of KEY FILTER [PLAN]: jq on that task's entry in the plan's status.
of() {
	dshboard status "${3:-P-1}" --json | jq -r --arg key "$1" ".tasks[] | select(.key == \$key) | $2"
}

# in_state KEY STATE [PLAN]
in_state() {
	[ "$(of "$1" .state "${3:-P-1}" 2>/dev/null)" = "$2" ]
}

plan_status() {
	dshboard status "${1:-P-1}" --json | jq -r .status
}

logged() {
	dshboard log "$1" 2>/dev/null | grep -qF -- "$2"
}

state_folder() {
	set -- "$XDG_STATE_HOME"/dshboard/*
	echo "$1"
}

# fingerprint: changes if any file of the checkout, or what git knows of it, does.
fingerprint() {
	{
		find . -name .git -prune -o -name .dsh -prune -o -printf '%p %y %m %l\n' -type f -exec cksum {} \; | sort
		git rev-parse HEAD 2>/dev/null || :
		git ls-files --stage 2>/dev/null || :
	} | cksum
}
