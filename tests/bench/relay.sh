#!/bin/sh
# What the relay adds to the first byte of a reply, as an agent in the sandbox sees it.
# shellcheck source=tests/agents/lib.sh
. "$DSH_SOURCE/tests/agents/lib.sh"
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"

need curl curl
rm -rf .git
answers 'rules: [{ text: Hello }]'

# median URL KEY BYTES TIME: the median of one of curl's times in ms, for 200 requests of that size.
# curl takes the start of a long upload for the first byte, so there the short reply's end counts.
program "$T/tools/median" <<-'EOF'
	#!/bin/sh
	printf '{"model":"m","messages":[{"role":"user","content":"%*s"}]}' "$3" '' |
		curl -sf -H "Authorization: Bearer $2" -H Expect: -d @- -w '\ntime %{'"$4"'}\n' \
			"$1/chat/completions?n=[1-200]" |
		sed -n 's/^time //p' | sort -n | awk '{ all[NR] = $1 } END { if (NR == 200) printf "%.2f", all[100] * 1000 }'
EOF
relayed_agent "readable: $T/tools" <<-EOF
	on_prompt() {
		report "\$($T/tools/median "\$MY_URL" "\$MY_KEY" 1000 time_starttransfer) \$($T/tools/median "\$MY_URL" "\$MY_KEY" 100000 time_total)"
	}
EOF
echo 'maxPlanTokens: 100000000' | configure
reader
dshboard run >/dev/null 2>&1 || die "$(dshboard log T-1)"
relayed=$(of t .report.summary)

row '' direct relay target
row 'first byte, 1 kB, ms' "$("$T/tools/median" "$url" "$key" 1000 time_starttransfer)" "${relayed% *}" 'direct + 2'
row 'last byte, 100 kB, ms' "$("$T/tools/median" "$url" "$key" 100000 time_total)" "${relayed#* }" 'direct + 2'
