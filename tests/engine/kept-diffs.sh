#!/bin/sh
# Diffs are made when a result is, and what is shown from them is what git would show.
# shellcheck source=tests/engine/lib.sh
. "$DSH_SOURCE/tests/engine/lib.sh"

# Two results that stand beside each other, so that the plan's diff needs a merge.
two_results() {
	project
	approved <<-'EOF'
		tasks:
		- { id: a, run: "echo four >>a.txt", writeScopes: [a.txt] }
		- { id: b, run: "echo c >src/c.txt; printf '\\0\\1\\2' >src/d.bin", writeScopes: [src] }
	EOF
	exits 4 dshboard run
}

# slow_gits COMMAND...: how often it has git compare or merge the contents of files.
slow_gits() {
	mkdir -p "$T/spy"
	printf '#!/bin/sh\necho "$*" >>"%s"\nexec "%s" "$@"\n' "$T/gits" "$(command -v git)" >"$T/spy/git"
	chmod +x "$T/spy/git"
	: >"$T/gits"
	PATH=$T/spy:$PATH "$@" >"$T/said"
	grep -c -e ' -p ' -e --numstat -e merge-tree "$T/gits" || :
}

patches() {
	find "$(state_folder)/diffs" -name '*.patch' | wc -l
}

test_showing_a_result_or_a_plan_compares_no_files_and_says_the_same() {
	two_results
	for command in 'diff T-1' 'diff T-2' 'diff P-1' 'result P-1 --json'; do
		# shellcheck disable=SC2086
		is "$(slow_gits dshboard $command)" 0
		cp "$T/said" "$T/kept $command"
	done
	has "$(cat "$T/kept diff P-1")" '+four'
	for command in 'diff T-1' 'diff T-2' 'diff P-1' 'result P-1 --json'; do
		rm -rf "$(state_folder)/diffs"
		# shellcheck disable=SC2086
		[ "$(slow_gits dshboard $command)" -gt 0 ]
		cmp "$T/said" "$T/kept $command"
	done
}

test_the_diff_of_a_plan_follows_the_checkout() {
	two_results
	echo other >other.txt
	dshboard result P-1 >/dev/null
	is "$(find "$(state_folder)/diffs" -name '*.changes' | wc -l)" 1
	echo c >src/c.txt
	lacks "$(dshboard diff P-1)" c.txt
	is "$(dshboard result P-1 --json | jq -c '[.files[].path]')" '["a.txt","src/d.bin"]'
}

test_an_edited_result_has_its_new_diff() {
	two_results
	dshboard drop T-2 src/d.bin >/dev/null
	is "$(slow_gits dshboard diff T-2)" 0
	has "$(cat "$T/said")" c.txt
	lacks "$(cat "$T/said")" d.bin
}

test_diffs_are_pruned_once_their_plan_is_finished() {
	two_results
	dshboard prune >/dev/null
	is "$(patches)" 3
	dshboard accept P-1 >/dev/null
	dshboard prune >/dev/null
	is "$(patches)" 0
	has "$(dshboard diff T-1)" '+four'
}

run_tests "$@"
