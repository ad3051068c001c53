#!/bin/sh
. "$DSH_SOURCE/tests/lib.sh"
. "$DSH_SOURCE/tests/sync/forge.sh"

mapping() {
	pushed Fix login --notes 'Some *text*' -s in_progress -p P1 -t api -t 'a b/c' --assignee alice
	has "$said" "T-1 #1: created $origin/acme/shop/"
	is "$(issue 1 '[.title, .labels, .assignees, .closed]')" \
		'["Fix login",["dsh:in_progress","dsh:P1","api","a b/c"],["alice"],false]'
	is "$(issue 1 '.body | test("^Some \\*text\\*\n\n<!-- dshboard:[0-9a-f]+ -->$")')" true

	change 1 '{"label":"triage","assignees":["bob","alice"]}'
	dshboard edit 1 -s 'done' -p P0 --untag 'a b/c' --assignee carol >/dev/null
	exits 0 dshboard sync
	is "$said" 'T-1 #1: sent status, priority, assignee, tags; received tags'
	is "$(issue 1 '[(.labels | sort), .assignees, .closed]')" \
		'[["api","dsh:P0","triage"],["bob","carol"],true]'

	change 1 '{"title":"New","body":"one\r\ntwo\r\n","closed":false,"label":"DSH:Blocked"}'
	exits 0 dshboard sync
	is "$(task 1 '[.title, .notes, .status, .tags, .assignee]')" \
		'["New","one\ntwo","blocked",["api","triage"],"carol"]'
	exits 0 dshboard sync
	is "$said" '1 task is in step'
	if grep -rq sesame . "$XDG_STATE_HOME" "$XDG_CONFIG_HOME"; then die 'the token is stored'; fi
}
test_mapping() { both mapping; }

respelled() {
	pushed café --notes 'a/b 🚀' -t é
	jq --ascii-output --sort-keys . .dsh/tasks.json | sed 's|/|\\/|g' >"$T/respelled"
	cp "$T/respelled" .dsh/tasks.json
	exits 0 dshboard sync
	is "$said" '1 task is in step'
	exits 0 dshboard sync pull 1
	cmp "$T/respelled" .dsh/tasks.json
}
test_another_spelling_of_the_board_is_no_change() { both respelled; }

second_label() {
	pushed Task
	change 1 '{"label":"dsh:P0"}'
	exits 0 dshboard sync pull 1
	exits 0 dshboard sync pull 1
	is "$(task 1 .priority)" P0
	exits 0 dshboard sync
	is "$(issue 1 .labels)" '["dsh:todo","dsh:P0"]'
}
test_a_second_label_is_the_new_value() { both second_label; }

conflicts() {
	pushed Task --notes old
	dshboard edit 1 --title Mine --notes mine >/dev/null
	order '{"set":{"skew":600000},"number":1,"edit":{"title":"Theirs"}}'
	exits 0 dshboard sync
	has "$said" 'T-1 #1: conflict in title: the issue is newer'
	is "$(task 1 '[.title, .notes]')" '["Theirs","mine"]'
	exits 1 dshboard sync restore 1 notes
	exits 0 dshboard sync restore 1
	exits 0 dshboard sync
	is "$(issue 1 .title)" Mine

	order '{"set":{"skew":-600000},"number":1,"edit":{"body":"theirs"}}'
	dshboard edit 1 --notes newer >/dev/null
	is "$(dshboard sync --json 2>/dev/null | jq -c '.tasks[0].conflicts')" \
		'[{"field":"notes","winner":"task","other":"theirs"}]'
	has "$(issue 1 .body)" newer
	exits 0 dshboard sync restore 1 notes
	is "$(task 1 .notes)" theirs
}
test_conflicts() { both conflicts; }

pull_and_dry_run() {
	pushed Task
	dshboard add Other >/dev/null
	dshboard edit 1 --notes mine >/dev/null
	change 1 '{"title":"Theirs"}'
	order '{"add":{"title":"Wild"}}'
	before=$(cat .dsh/tasks.json; server .issues)
	exits 0 dshboard sync --dry-run
	is "$said" 'T-1 #1: would send notes; would receive title'
	exits 0 dshboard sync push 2 -n
	is "$said" 'T-2: would create an issue for "Other"'
	exits 0 dshboard sync import -n
	is "$said" 'T-3 #2: would import "Wild"'
	exits 0 dshboard sync bind 2 2 -n
	exits 0 dshboard sync unbind 1 -n
	is "$(cat .dsh/tasks.json; server .issues)" "$before"

	exits 0 dshboard sync pull 1
	is "$(task 1 '[.title, .notes]')" '["Theirs","mine"]'
	is "$(server '[.requests[].method]')" '["GET"]'
	exits 1 dshboard sync pull 2
	has "$said" 'T-2: it has no issue'
}
test_pull_and_dry_run() { both pull_and_dry_run; }

binding() {
	order '{"add":{"title":"Task","body":"theirs","labels":["bug"],"assignees":["bob"]}}'
	dshboard add Task -p P1 -t api --assignee alice >/dev/null
	dshboard add Other >/dev/null
	exits 2 dshboard sync bind 1 "$origin/acme/other/issues/1"
	exits 2 dshboard sync bind 1 "$origin/else/acme/shop/issues/1"
	exits 0 dshboard sync bind 1 "$origin/acme/shop/issues/1#note"
	lacks "$said" conflict
	is "$(task 1 '[.notes, .tags, .priority, .assignee]')" '["theirs",["api","bug"],"P1","alice"]'
	is "$(issue 1 .assignees)" '["bob","alice"]'
	exits 1 dshboard sync bind 2 '#1'
	has "$said" 'bound to T-1'

	exits 0 dshboard sync unbind 1
	is "$(task 1 .remote)" null
	rm -r "$XDG_STATE_HOME"
	exits 0 dshboard sync push 1
	has "$said" 'T-1 #1: bound to'
	dshboard sync unbind 1 >/dev/null
	exits 0 dshboard sync import
	has "$said" 'T-1 #1: bound to'
	dshboard sync unbind 1 >/dev/null
	exits 0 dshboard sync push 1 --new
	is "$(server '.issues | length')" 2
}
test_binding() { both binding; }

importing() {
	order '{"add":{"closed":true},"count":3}'
	order '{"add":{"labels":["bug","dsh:P0","#odd"]},"count":120}'
	[ "$provider" = gitlab ] || order '{"add":{"pullRequest":true},"count":200}'
	order '{"add":{"title":"Last \u001b[31m"}}'
	exits 0 dshboard sync import
	lacks "$said" "$(printf '\033')"
	is "$(dshboard list --json | jq -c '[length, (map(select(.priority == "P0")) | length)]')" \
		'[121,120]'
	is "$(server '[.requests[].method] | unique')" '["GET"]'
	is "$(dshboard sync import 2>/dev/null)" 'nothing to do'
	is "$(dshboard sync --json 2>/dev/null | jq -c '[.requests, .inStep]')" '[1,121]'

	change 10 '{"title":"Changed"}'
	dshboard edit 50 --title Mine >/dev/null
	is "$(dshboard sync --json 2>/dev/null | jq -c '[.inStep, .requests < 8]')" '[119,true]'
	has "$(issue 53 .labels)" '#odd'
	rm -r "$XDG_STATE_HOME"
	is "$(dshboard sync --json 2>/dev/null | jq -c '[.inStep, .requests < 5]')" '[121,true]'
}
test_import() { both importing; }

older_checkout() {
	pushed First
	cp .dsh/tasks.json "$T/old"
	dshboard edit 1 --title Second >/dev/null
	exits 0 dshboard sync
	cp "$T/old" .dsh/tasks.json
	exits 0 dshboard sync
	is "$said" 'T-1 #1: received title'
	is "$(issue 1 .title)" Second
}
test_an_older_checkout_reverts_nothing() { both older_checkout; }

test_notes_stay_text() {
	serve gitlab
	notes=$(printf '/close\n/Title Hacked\n\\/done\n/usr/bin/env\n/cl\rose\nend  \n.')
	pushed Task --notes "$notes"
	dshboard edit 1 --notes "$notes!" >/dev/null
	exits 0 dshboard sync
	is "$(server '[.commandsRun, .issues[0].closed]')" '[0,false]'
	is "$(task 1 .notes)" "$notes!"

	order '{"add":{"body":"keep\n/done"}}'
	exits 0 dshboard sync import
	dshboard edit 2 -p P0 >/dev/null
	exits 0 dshboard sync
	is "$(task 2 .notes)" "$(printf 'keep\n/done')"
}

test_a_foreign_remote_survives() {
	serve github
	order '{"add":{}}'
	mkdir .dsh
	remote="{\"id\":12345678901234567890,\"number\":1,\"url\":\"$origin/acme/shop/issues/1\"}"
	echo "{\"tasks\":[{\"id\":\"T-1\",\"title\":\"Task\",\"remote\":$remote}]}" >.dsh/tasks.json
	exits 1 dshboard sync push 1
	has "$said" 'another tool'
	exits 1 dshboard sync bind 1 1
	exits 1 dshboard sync unbind 1
	exits 0 dshboard sync
	exits 0 dshboard sync import
	is "$said" 'nothing to do'
	has "$(cat .dsh/tasks.json)" "$remote"
	exits 0 dshboard sync unbind 1 --force
	is "$(task 1 .remote)" null
}

meanwhile() {
	pushed Task
	change 1 '{"body":"theirs"}'
	dshboard edit 1 --title First >/dev/null
	order "{\"fault\":{\"skip\":2,\"run\":\"dshboard -C '$PWD' edit 1 --title Second\"}}"
	exits 0 dshboard sync
	is "$(task 1 '[.title, .notes]') $(issue 1 .title)" '["Second","theirs"] First'
	exits 0 dshboard sync
	is "$said" 'T-1 #1: sent title'

	order "{\"fault\":{\"run\":\"dshboard -C '$PWD' sync unbind 1\"}}"
	exits 1 dshboard sync pull 1
	is "$(task 1 .remote)" null
}
test_an_edit_during_a_request_is_kept() { both meanwhile; }

# edit_during_wait FIELDS: issue 1 is edited while the next write waits for a rate limit.
edit_during_wait() {
	order '{"fault":{"match":"'"$(edit_method)"'","status":429,"headers":"Retry-After: 0\r\n",
		"order":{"number":1,"edit":'"$1"'}}}'
}

edited_before_the_write() {
	pushed Task --notes old --assignee alice
	dshboard edit 1 --title Mine --notes mine --assignee carol >/dev/null
	order '{"set":{"skew":600000}}'
	edit_during_wait '{"body":"theirs"}'
	exits 0 dshboard sync
	has "$said" 'conflict in notes: the issue is newer'
	is "$(task 1 .notes) $(issue 1 '[.title, .body[:6], .assignees]')" 'theirs ["Mine","theirs",["carol"]]'

	dshboard edit 1 --assignee alice >/dev/null
	edit_during_wait '{"assignees":["carol","bob"]}'
	exits 0 dshboard sync
	is "$(issue 1 .assignees)" '["bob","alice"]'
}
test_an_edit_between_the_read_and_the_write_is_kept() { both edited_before_the_write; }

test_an_edit_that_the_write_replaces_can_be_restored() {
	serve github
	pushed Task --notes old
	dshboard edit 1 --title Mine --notes mine >/dev/null
	order '{"fault":{"match":"PATCH","order":{"number":1,"edit":{"title":"Theirs","body":"theirs"}}}}'
	exits 0 dshboard sync
	has "$said" 'conflict in notes: the issue was edited just as the task was sent'
	exits 0 dshboard sync restore 1
	exits 0 dshboard sync
	is "$said $(issue 1 '[.title, .body[:6]]')" 'T-1 #1: sent title, notes ["Theirs","theirs"]'
}

# Lists lag here, so the second clone does not see the first one's issues.
two_clones() {
	dshboard add One >/dev/null
	dshboard add Two -s 'done' >/dev/null
	cp -R . "$T/$provider-clone"
	order '{"set":{"lag":true},"add":{"title":"Of no task"}}'
	exits 0 dshboard sync push 2 1
	cd "$T/$provider-clone" || exit
	dshboard edit 1 --notes more >/dev/null
	exits 0 dshboard sync push 1 2
	has "$said" 'closed the duplicate #4'
	is "$(task 1 .remote.number) $(task 2 .remote.number)" '3 2'
	is "$(server '[.issues[2:][] | .closed, (.body | split("\n")[0])]')" '[false,"more",true,"Duplicate of #3"]'
}
test_two_clones_keep_one_issue_for_a_task() { both two_clones; }

test_pushes_at_once_make_one_issue() {
	serve github
	dshboard add Task >/dev/null
	background dshboard sync push 1 >/dev/null 2>&1
	exits 0 dshboard sync push 1
	wait $!
	is "$(server '.issues | length')" 1
}

run_tests "$@"
