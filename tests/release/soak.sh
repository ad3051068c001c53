#!/bin/sh
# Usage: [KILLS=1000] [SEED=N] soak.sh
# Kills commands at random moments while they save, plan, run, land, sync and push, and checks that the
# board opens, that nothing which was acknowledged is lost, and that nothing is done twice.
# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"

# risk MS ARGS...: whether dshboard succeeded before it was killed, within MS.
risk() {
	read -r share <&3
	delay=$(awk -v share="$share" -v ms="$1" 'BEGIN { printf "%.4f", 0.0005 + share * ms / 1000 }')
	shift
	status=0
	timeout --foreground -s KILL "$delay" dshboard "$@" >"$T/out" 2>"$T/err" || status=$?
	case $status in 124 | 137) kills=$((kills + 1)) ;; esac
	case $status in 0 | 4 | 124 | 137) ;; *) grep -q 'is passed' "$T/err" || die "$* gave $status: $(cat "$T/err")" ;; esac
	[ "$status" = 0 ]
}

# rounds FUNCTION KILLS
rounds() {
	awk -v seed="${SEED:-1}" 'BEGIN { srand(seed); for (i = 0; i < 100000; i++) print rand() }' >"$T/random"
	exec 3<"$T/random"
	kills=0 round=0
	while [ "$kills" -lt "$2" ]; do
		round=$((round + 1))
		"$1"
	done
	echo "$kills kills in $round rounds"
}

# A child that was being spawned holds the dead scheduler's lock until it reaches exec.
is_still() {
	! in_state w running "$1"
}

# reach STATE ARGS...: repeats the command until the writer is in that state, with ever more time.
# Only a kill excuses it from getting there.
reach() {
	wanted=$1 patience=30
	shift
	until in_state w "$wanted" "$id"; do
		before=$kills
		risk "$patience" "$@" || :
		eventually is_still "$id"
		[ "$kills" != "$before" ] || in_state w "$wanted" "$id" || die "$* left $(dshboard status "$id")"
		patience=$((patience * 2))
	done
}

one_round() {
	! risk 10 add "Card $round" || echo "Card $round" >>"$T/added"
	id=$(echo "tasks: [{ id: w, prompt: x, readOnly: false, writeScopes: ['*'] }, { id: t, run: ls, dependsOn: w }]" | dshboard plan --file -)
	task=$(of w .id "$id")
	until risk 15 approve "$id"; do :; done
	lacks "$(plan_status "$id")" plan-only
	reach review run "$id"
	reach passed accept "$task"
	dshboard run --quiet "$id" || die "$id did not complete: $(dshboard status "$id")"
	is "$(of w .attempts "$id") $(git status --short)" '1 ?? .dsh/'
	[ "$(wc -l <a.txt)" -le $((lines + 1)) ] || die "a command of $task ran twice"
	[ "$(wc -l <a.txt)" -ge "$lines" ] || die "$task lost earlier work"
	lines=$(wc -l <a.txt)
	dshboard list | cut -f4 >"$T/titles"
	is "$(grep -vxFf "$T/titles" "$T/added" || :)" ''
}

test_kills_while_working() {
	project
	model <<-'EOF'
		rules:
		- { turn: 0, calls: [{ name: run_command, arguments: { command: 'echo more >>a.txt; cp a.txt src/b.txt; cp a.txt c.txt' } }] }
		- { report: { status: done, summary: ok } }
	EOF
	: >"$T/added"
	lines=3
	rounds one_round "${KILLS:-1000}"
}

# The lower result is redone, so the upper one has to be merged, fail its check and run again.
stack_round() {
	id=$(echo 'tasks: [{ id: low, run: "date +%s%N >low", writeScopes: [low] },
		{ id: w, run: "cp low high", writeScopes: [high], dependsOn: low, verify: [cmp low high] }]' |
		dshboard plan --file -)
	dshboard approve "$id" >/dev/null 2>&1
	reach review run "$id"
	dshboard reject "$(of low .id "$id")" Again >/dev/null 2>&1
	reach review run "$id"
	reach passed accept "$id"
	cmp low high
	is "$(git status --short)" '?? .dsh/'
}

test_kills_in_a_stack() {
	project
	rounds stack_round $((${KILLS:-1000} / 4))
}

# Every second round lands on a branch that is there already.
one_branch_round() {
	id=$(echo "tasks: [{ id: w, run: 'echo $round >>c.txt', readOnly: false, writeScopes: ['*'], verify: [ls] }]" | dshboard plan --file -)
	task=$(of w .id "$id") branch=work-$round
	[ $((round % 2)) = 0 ] || git branch "$branch"
	dshboard approve "$id" >/dev/null 2>&1
	exits 4 dshboard run --quiet "$id"
	was=$(git rev-parse -q --verify "$branch" || :)
	git log --format=%s "${was:-main}" >"$T/expected"
	reach passed accept "$task" --branch "$branch" --base main -m "Round $round"
	is "$(git log --format=%s "$branch")" "$(echo "Round $round, judged" | cat - "$T/expected")"
	is "$(git show "$branch:c.txt" | grep -cx "$round") $(fingerprint)" "1 $checkout"
	# A kill between the landing and its line in the history leaves nothing to undo.
	if find "$XDG_STATE_HOME" -name history.jsonl -exec tail -n 1 {} + | grep -q "\"accept $task\""; then
		reach review undo
		is "$(git rev-parse -q --verify "$branch" || :) $(fingerprint)" "$was $checkout"
		dshboard stop "$task" >/dev/null
	fi
}

test_kills_while_landing_on_branches() {
	project
	echo mine >>a.txt
	# shellcheck disable=SC2016
	printf '#!/bin/sh\nsed -i "1s/$/, judged/" "$1"\n' >.git/hooks/commit-msg
	chmod +x .git/hooks/commit-msg
	checkout=$(fingerprint)
	rounds one_branch_round $((${KILLS:-1000} / 2))
}

# persist ARGS...: repeats the command, with ever more time, until it is not killed.
persist() {
	patience=15
	until risk "$patience" -C "$(either)" "$@"; do
		patience=$((patience * 5 / 4))
	done
	lacks "$(cat "$T/out")" conflict
}

either() {
	[ $((kills % 2)) = 0 ] && echo . || echo "$T/twin"
}

# nth N WORD...: counts round the words.
nth() {
	shift $((1 + $1 % ($# - 1)))
	echo "$1"
}

# A task gets a push, and later changes on both sides, some of them between two kills.
one_sync_round() {
	order "{\"set\":{\"lag\":$(nth "$round" true false false)}}"
	id=$(dshboard add "Card $round" --tag first --assignee alice --status "$(nth "$round" todo 'done')")
	risk "$(nth "$round" 20 40 80)" sync push "$id" || :
	persist sync
	[ "$(server '.issues | length')" = "$issues" ] || is "$(task "$id" .remote.number)" $((issues + 1))
	persist sync push "$id"
	issues=$((issues + 1))
	for turn in 1 2 3; do
		column=$(nth $((round + turn)) todo in_progress blocked 'done')
		dshboard edit "$id" --notes "Mine $turn" --status "$column" >/dev/null
		[ "$turn" != 1 ] || dshboard edit "$id" --untag first --tag mine --assignee bob -p P0 >/dev/null
		change "$issues" "{\"title\":\"Theirs $round.$turn\",\"label\":\"theirs$turn\"}"
		risk "$(nth $((round + turn)) 20 40 80)" -C "$(either)" sync || :
	done
	order '{"set":{"lag":false}}'
	change "$issues" '{}'
	persist sync
	label=\"dsh:$column\", closed=false
	[ "$column" != 'done' ] || label='' closed=true
	is "$(task "$id" '[.title, .notes, .status, .priority, .assignee, (.tags | sort)]')" \
		"[\"Theirs $round.3\",\"Mine 3\",\"$column\",\"P0\",\"bob\",[\"mine\",\"theirs1\",\"theirs2\",\"theirs3\"]]"
	is "$(issue "$issues" '[.title, .body[:7], .closed, .assignees, (.labels | sort)]')" \
		"[\"Theirs $round.3\",\"Mine 3\\n\",$closed,[\"bob\"],[\"dsh:P0\",$label\"mine\",\"theirs1\",\"theirs2\",\"theirs3\"]]"

	order "{\"add\":{\"title\":\"Issue $round\"},\"count\":2}"
	issues=$((issues + 2))
	persist sync import
	is "$(dshboard list --json | jq -c '[.[].remote.number] | sort')" "$(seq "$issues" | jq -sc .)"
	is "$(server '.issues | length')" "$issues"
	is "$(dshboard sync)" "$issues tasks are in step"
	is "$(find "$XDG_STATE_HOME" -path '*/conflicts/*')" ''
}

# Two workspaces share the board, so a sync is often finished by the other one.
sync_rounds() {
	mkdir -p "$T/twin"
	echo "storePath: $PWD/.dsh/tasks.json" | configure
	issues=0
	rounds one_sync_round $((${KILLS:-1000} / 2))
}

test_kills_while_syncing() {
	# shellcheck source=tests/sync/forge.sh
	. "$DSH_SOURCE/tests/sync/forge.sh"
	both sync_rounds
}

# insist ARGS...: repeats the command, with ever more time, until it is not killed.
insist() {
	patience=40
	until risk "$patience" "$@"; do
		patience=$((patience * 3 / 2))
	done
}

# The acceptance meets one of these, and names it. Repeating it must then finish the job.
meet_fault() {
	case $(nth "$round" refusal token answer branch none) in
	refusal)
		refuse_pushes
		exits 1 dshboard accept "$task" --pr
		has "$said" 'not on Sundays'
		rm "$bare/hooks/pre-receive"
		;;
	token)
		exits 1 env GITHUB_TOKEN=old GITLAB_TOKEN=old dshboard accept "$task" --pr
		has "$said" 'invalid or expired'
		;;
	answer)
		order '{"fault":{"match":"/","skip":2,"times":3,"drop":"after"}}'
		exits 1 dshboard accept "$task" --pr
		has "$said" 'the connection failed'
		order '{"fault":null}'
		;;
	branch)
		exits 3 dshboard accept "$task" --pr --branch main
		has "$said" 'has a branch main already'
		;;
	esac
}

# A request is opened, fails its CI, gets somebody else's commit and a second round, and is merged.
one_pull_round() {
	id=$(echo "tasks: [{ id: w, prompt: x, readOnly: false, writeScopes: ['*'] }]" | dshboard plan --file -)
	task=$(of w .id "$id")
	exits 0 dshboard approve "$id"
	exits 4 dshboard run "$id"
	meet_fault
	insist accept "$task" --pr
	is "$(server '.pulls | length') $(request .number "$task")" "$round $round"
	branch=$(request .branch "$task")

	: >"$T/model/requests"
	happens "$round" '"job":{"name":"unit","status":"failed","log":"bad sum"}'
	happens "$round" '"comment":{"by":"alice","text":"Once more"}'
	insist sync
	exits 4 dshboard run "$id"
	is "$(of w .attempts "$id") $(times_told 'bad sum') $(times_told 'Once more')" '2 1 1'

	others_push "$branch" "theirs$round.txt"
	happens "$round" '"state":"closed"'
	exits 3 dshboard accept "$task"
	has "$said" 'closed without being merged'
	happens "$round" '"state":"open"'
	insist accept "$task"
	is "$(on_origin rev-list --count "main..$branch") $(on_origin reflog "$branch" | wc -l)" '3 3'

	happens "$round" '"state":"merged"'
	insist sync
	is "$(task "$task" .status) $(server '.pulls | length') $(on_origin branch | wc -l)" "done $round $((round + 1))"
	git pull -q --ff-only origin main
	is "$(grep -c more a.txt) $(grep -c mended a.txt)" "$round $round"
}

pull_rounds() {
	cloned
	worker
	on_origin config core.logAllRefUpdates true
	rounds one_pull_round $((${KILLS:-1000} / 2))
}

test_kills_and_faults_with_pull_requests() {
	# shellcheck source=tests/sync/origin.sh
	. "$DSH_SOURCE/tests/sync/origin.sh"
	both pull_rounds
}

run_tests "$@"
