#!/bin/sh
# What people and models are told about secrets. Every value here is made up.
# shellcheck disable=SC2119 source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

project_with_a_password() {
	project
	export DB_PASSWORD=Xk29fmq0Lp3zz
	echo "password=$DB_PASSWORD" >db.conf
	git add . && git commit -qm More
}

tool_results() {
	requests '.[-1].body.messages[] | select(.role == "tool").content'
}

# A writer reads the file twice. $mask is what it was shown in place of the password.
shown_a_mask() {
	project_with_a_password
	read_it='{ name: read_file, arguments: { path: db.conf } }'
	model <<-EOF
	rules:
	- { turn: 0, calls: [{ name: read_file, arguments: { path: a.txt } }, $read_it, $read_it] }
	- { report: { status: done, summary: Done } }
	EOF
	task "$writer"', prompt: "Go"'
	dshboard run >/dev/null 2>&1 || :
	mask=$(tool_results | sed -n 's/^1→password=//p' | head -n 1)
	has "$mask" '[secret:'
}

test_colour_hides_no_password_from_the_mask() {
	project_with_a_password
	passes 'grep --color=always Xk2 db.conf'
	has "$(dshboard log "$id")" 'password=[secret]'
}

test_a_model_is_told_once_what_a_placeholder_is() {
	shown_a_mask
	is "$(requests '[.[-1].body.messages[] | select(.role == "tool").content | contains("stands for a secret")] | join(" ")')" \
		'false true false'
}

test_no_placeholder_reaches_a_commit() {
	shown_a_mask
	bare=$(echo "$mask" | tr -d '[]')
	script <<-EOF
	rules:
	- { last: Again, calls: [{ name: write_file, arguments: { path: db.conf, content: 'pw=$bare' } }] }
	- { report: { status: done, summary: 'Kept $mask' } }
	EOF
	exits 0 dshboard reject "$id" Again
	exits 4 dshboard run
	exits 0 dshboard accept "$id"
	is "$(cat db.conf)|$(git log -1 --format=%b | xargs)" "pw=$DB_PASSWORD|Done In a later round: Kept [secret]"
	task "$writer" "echo $bare >new.conf"
	exits 1 dshboard run "$plan"
	has "$(of t .reason "$plan")" 'wrote the mask of a secret into'
}

test_the_log_names_all_that_is_left_out() {
	project
	for n in $(seq 30); do
		echo hidden >"a$n.env"
	done
	passes true
	is "$(dshboard log "$id" | grep -o '[0-9]\.env' | wc -l)" 30
}

run_tests "$@"
