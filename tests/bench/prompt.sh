#!/bin/sh
# What a writer's requests cost in each wire format: the part that every task pays, and how much of
# 40 turns a server could take from its cache. Tokens are taken to be in proportion to bytes.
# shellcheck source=tests/engine/lib.sh
. "$DSH_SOURCE/tests/engine/lib.sh"
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"

MAX_FIXED_BYTES=6000
LEAST_SEEN_PERCENT=85

project 2>/dev/null
cp -R "$DSH_SOURCE/src/." src
git add . && git commit -qm Sources
serve </dev/null

# The model thinks in each turn. It reads our own sources, searches, and writes every fifth turn.
turns=$(find src -name '*.c' -size +4k | sort | awk -v seed="$SEED" 'BEGIN { srand(seed) } { files[NR] = $0 } END {
	for (i = 0; i < 30; i++) words = words "Some words. "
	for (turn = 0; turn < 39; turn++) {
		file = files[1 + int(rand() * NR)]
		call = "name: read_file, arguments: { path: " file ", limit: 150 }"
		if (turn % 5 == 2) call = "name: search, arguments: { pattern: static, path: " file " }"
		if (turn % 5 == 4) call = "name: write_file, arguments: { path: src/new" turn ", content: " words words " }"
		print "{ times: 1, name: RUN-" turn ", reasoning: " words ", calls: [{ " call " }] },"
	} }')

# A prefix ends at a whole message, and the tools and the system prompt come first.
# shellcheck disable=SC2016
seen_percent() {
	requests 'def shared($a; $b): first(range($a | length) | select($a[.] != $b[.])) // ($a | length);
		map(.body | [.tools, .system // .instructions, (.messages // .input)[]] | map(tojson)) as $all |
		[range($all | length) as $i | $all[$i] as $parts | ([0, ($all[:$i][] | shared($parts; .))] | max) as $seen |
			[$parts[:$seen], $parts] | map(map(utf8bytelength) | add // 0)] |
		100 * (map(.[0]) | add) / (map(.[1]) | add) | floor'
}

# measure API PRESET: sets $seen. A local preset has a budget of 24,576 tokens, and a hosted one 98,304.
measure() {
	echo "models: { m: { preset: $2, baseUrl: '$url', api: $1, model: m, apiKeyEnv: '' } }" >"$T/model.yaml"
	# The server counts the uses of a rule by its text, so each run has rules of its own.
	echo "rules: [$turns { report: { status: done, summary: ok } }]" | sed "s/RUN/$1-$2/" | script
	: >"$T/model/requests"
	id=$(echo 'tasks: [{ id: a, prompt: x, readOnly: false, writeScopes: [src] }]' | dshboard --config "$T/model.yaml" plan --file -)
	dshboard --config "$T/model.yaml" approve "$id" >/dev/null 2>&1
	dshboard --config "$T/model.yaml" run --quiet "$id" >/dev/null 2>&1 || :
	is "$(of a .state "$id") $(requests length)" 'review 40'
	dshboard --config "$T/model.yaml" accept "$(of a .id "$id")" >/dev/null
	git rm -q src/new* && git commit -qm 'Start again'
	seen=$(seen_percent)
}

status=0
row 'wire format' 'fixed bytes' 'seen, hosted' 'seen, local'
for api in chat responses messages; do
	measure $api deepseek
	hosted=$seen
	measure $api vllm
	fixed=$(requests '.[0].body | tojson | utf8bytelength')
	row $api "$fixed" "$hosted%" "$seen%"
	[ "$fixed" -lt $MAX_FIXED_BYTES ] && [ "$hosted" -ge $LEAST_SEEN_PERCENT ] && [ "$seen" -ge $LEAST_SEEN_PERCENT ] || status=1
done
[ $status = 0 ] || die "the fixed part must be under $MAX_FIXED_BYTES bytes, and $LEAST_SEEN_PERCENT% must have been seen"
