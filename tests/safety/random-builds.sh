#!/bin/sh
# For random edits, deletions and times, by the user and by a worker, a check's verdict in a warm
# copy is that of a clean build. SEED and ROUNDS choose other cases.
# shellcheck source=tests/safety/warm_lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/warm_lib.sh"

# steps SEED: prints two lines of shell, what the user does and then what the worker does.
steps() {
	awk -v seed="$1" '
		function pick(list, items) { return items[1 + int(rand() * split(list, items, "|"))] }
		function edit(file, kind) {
			file = pick("a.c|b.c|b.c|c.c|all.h")
			kind = pick("break|needs|gives|gives|delete|delete|rename|flags")
			if (kind == "delete") return "rm -f " pick("b.c|b.c|c.c")
			if (kind == "rename") return "mv " pick("b.c|c.c") " " pick("c.c|d.c")
			if (kind == "flags") return "sed -i \"1s/=.*/= " pick("bad|other") "/\" Makefile" time("Makefile")
			if (kind == "break") return "echo bad >>" file time(file)
			return "echo " kind " " pick("b|c|e") " >" file time(file)
		}
		function time(file) {
			return pick("||; touch -d yesterday " file "|; touch -d tomorrow " file "|; touch -c -d tomorrow *.o prog")
		}
		BEGIN {
			srand(seed)
			user = ":"
			for (count = int(rand() * 3); count > 0; count--)
				user = user "; " edit() pick("||; make|; git add -A . \":!.dsh\"; git commit -m Step")
			worker = "echo " seed " >worked"
			for (count = int(rand() * 3); count > 0; count--)
				worker = worker "; " edit() pick("|; make")
			print user
			print worker "; true"
		}'
}

clean_verdict() {
	rm -rf "$T/clean" && mkdir "$T/clean"
	cp Makefile ./*.c all.h "$T/clean"
	(cd "$T/clean" && sh -c "$1" && rm -f ./*.o prog && make check) >/dev/null 2>&1 && echo true || echo false
}

test_the_verdict_is_that_of_a_clean_build() {
	make_project
	fill build
	first=$(git rev-parse HEAD)
	for round in $(seq "${ROUNDS:-12}"); do
		rm -f ./*.c ./*.o prog all.h Makefile
		git checkout -q "$first" -- . && git add -u && git commit -q --allow-empty -m Again
		make -s >/dev/null
		steps "$((${SEED:-1} * 1000 + round))" >"$T/steps"
		{ read -r user && read -r worker; } <"$T/steps"
		sh -c "$user" >/dev/null 2>&1 || :
		checked "$worker"
		[ "$(verdict)" = "$(clean_verdict "$worker")" ] ||
			die "round $round: $(verdict) after '$user' and '$worker': $(dshboard log "$id")"
		dshboard rm "$plan" >/dev/null 2>&1 || :
	done
}

run_tests "$@"
