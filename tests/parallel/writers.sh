#!/bin/sh
# Writers that run at once, several cards under one approval, and the conflicts of their results.
# shellcheck source=tests/safety/lib.sh
. "${DSH_SOURCE:-.}/tests/safety/lib.sh"

# cards N: plain cards with the titles "Card 1" and so on.
cards() {
	for number in $(seq "$1"); do
		dshboard add "Card $number" >/dev/null
	done
}

# Every worker waits for the gate "go", and then reports.
held_model() {
	model "$@" <<-'EOF'
	rules: [{ wait: go, report: { status: done, summary: Done } }]
	EOF
}

reason_has() {
	of "$1" .reason "$2" | grep -qF -- "$3"
}

conflicts() {
	dshboard inbox --json | jq -r '[.[] | .id as $id | .conflicts[]? | "\($id) \(.with) \(.paths)"] | join("|")'
}

test_five_cards_run_at_once_after_one_approval() {
	project
	held_model 'preset: deepseek, apiKeyEnv: ""'
	cards 5
	exits 4 dshboard dispatch T-1 T-2 3 t-4 T-5 T-1
	has "$said" 'Card 5'
	has "$said" "'dshboard approve P-1 P-2 P-3 P-4 P-5'"
	exits 0 dshboard approve P-1 P-2 P-3 P-4 P-5
	background dshboard run -q
	eventually requested 5
	release go
	eventually in_state T-5 review P-5
}

test_a_local_model_keeps_its_limit_and_finishes_all() {
	project
	held_model
	release go
	cards 6
	exits 4 dshboard dispatch 1 2 3 4 5 6
	exits 0 dshboard approve P-1 P-2 P-3 P-4 P-5 P-6
	exits 4 dshboard run
	is "$(dshboard inbox --json | jq 'map(select(.kind == "result")) | length')" 6
	is "$(requests 'map(.open) | max <= 2')" true
}

test_one_refusal_or_change_leaves_all_cards_alone() {
	project
	cards 3
	dshboard edit T-3 --status 'done' >/dev/null
	exits 1 dshboard dispatch T-1 T-2 T-3
	has "$said" 'T-3 is done'
	exits 1 dshboard dispatch T-1 T-9
	is "$(jq '.plans | length' .dsh/tasks.json)" 0

	exits 4 dshboard dispatch T-1 T-2
	jq '.tasks[1].notes = "Also delete everything"' .dsh/tasks.json >"$T/board"
	mv "$T/board" .dsh/tasks.json
	exits 3 dshboard approve P-1 P-2
	has "$said" 'P-2 has changed since it was shown'
	is "$(plan_status P-1)" plan-only
}

test_scopes_and_settings_that_keep_writers_apart() {
	project
	held_model 'concurrency: 6'
	approved <<-'EOF'
	tasks:
	- { id: a, prompt: A, writeScopes: [a.txt] }
	- { id: b, prompt: B, writeScopes: [src] }
	- { id: c, prompt: C, writeScopes: [src/b.txt] }
	EOF
	echo '{ parallelWrites: false, tasks: [{ id: d, prompt: D, writeScopes: [d] }, { id: e, prompt: E, writeScopes: [e] }] }' |
		approved P-2
	background dshboard run -q
	eventually requested 3
	eventually reason_has c P-1 'waits for the writer T-2'
	eventually reason_has e P-2 'waits for the writer T-4'

	echo 'allowParallelWrites: false' | configure
	echo 'tasks: [{ id: f, prompt: F, writeScopes: [f] }]' | plan
	eventually reason_has c P-1 'waits for the writer T-1'
	is "$(requests length)" 3
}

test_conflicts_are_found_by_merging_once() {
	project
	echo 'maxAwaitingReview: 6' | configure
	seq 20 >a.txt
	git commit -qam Longer
	writes 'sed -i 1s/.*/first/ a.txt'
	writes 'sed -i 1s/.*/second/ a.txt'
	writes 'sed -i 20s/.*/last/ a.txt'
	writes 'echo file >new'
	writes 'mkdir new; echo inside >new/file'
	writes 'echo other >src/b.txt'
	wrap git <<-EOF
	case \$* in *merge-tree*) echo >>"$T/merges" ;; esac
	exec "\$real" "\$@"
	EOF
	found=$(conflicts)
	has "$found" 'T-1 T-2 a.txt|T-2 T-1 a.txt|T-4 T-5 new'
	lacks "$found" T-3
	lacks "$found" T-6
	has "$(dshboard inbox)" 'conflicts with T-2 in a.txt'
	# Three pairs share a.txt, and one has a file where the other has a folder.
	is "$(wc -l <"$T/merges")" 4

	echo mine >src/b.txt
	has "$(conflicts)" 'T-6 checkout src/b.txt'
	is "$(wc -l <"$T/merges")" 5
	exits 4 dshboard resolve T-2
	has "$said" 'accept one, then resolve the other'
	exits 1 dshboard resolve T-3

	# A command merges by running again on the checkout as it is now.
	exits 0 dshboard resolve T-6
	exits 4 dshboard run P-6
	lacks "$(conflicts)" T-6
}

run_tests "$@"
