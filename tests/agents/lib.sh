# shellcheck shell=sh
# For tests of outside agents.

# shellcheck source=tests/engine/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/engine/lib.sh"

# program PATH: makes standard input an executable.
program() {
	mkdir -p "${1%/*}"
	cat >"$1"
	chmod +x "$1"
}

# acp_program NAME: the scripted agent with standard input added, as $T/tools/NAME.
acp_program() {
	{
		echo '#!/bin/sh'
		cat "$DSH_SOURCE/tests/agents/scripted.sh" -
		echo main
	} | program "$T/tools/$1"
}

# agent [MORE]: a project whose worker is acp_program "it", with MORE in its entry.
agent() {
	project
	acp_program it
	configure <<-EOF
		worker: it
		agents: { it: { acp: [$T/tools/it]${1:+, $1} } }
	EOF
}

# writer [MORE], reader [MORE]: an approved plan of the one task "t", which is T-1.
writer() {
	reader "readOnly: false, writeScopes: [a.txt, src]${1:+, $1}"
}

reader() {
	echo "{ summary: Plan, tasks: [{ id: t, title: Task, prompt: Make it loud${1:+, $1} }] }" | approved P-1
}

# sent METHOD: the parameters of each such message that T-1's agent got, one on a line.
sent() {
	dshboard log T-1 | sed -n 's/^got //p' | jq -c --arg m "$1" 'select(.method == $m).params'
}

# prompted N: the text of its Nth prompt.
prompted() {
	sent session/prompt | sed -n "$1p" | jq -r '.prompt[0].text'
}

# marker: a number of seconds for sleep, by which this test knows its own processes.
marker() {
	echo "9999.$(echo "$T" | cksum | cut -d' ' -f1)"
}

sleeping() {
	pgrep -fx "sleep $(marker)" >/dev/null
}

nothing_sleeps() {
	! sleeping
}

agent_homes() {
	find "$(state_folder)/agents" -mindepth 1 -maxdepth 1 | wc -l
}

key=real-key-0123456789abcdef

# answers SCRIPT [NAME]: as serve, with the script as an argument.
answers() {
	serve "${2:-model}" <<-EOF
		$1
	EOF
}

# relayed_agent [MORE]: as agent, but its provider is the server at $url, with the key in MY_KEY. In
# its functions, `post ROUTE [CURL ARGUMENTS]` prints the body of a reply, and `status` its status.
relayed_agent() {
	export MY_KEY=$key
	{
		cat <<-'EOF'
			question='{"model":"scripted","stream":true,"max_tokens":9,"store":false,"messages":[{"role":"user","content":"Hi"}]}'
			post() {
				route=$1
				shift
				curl -s -H "Authorization: Bearer $MY_KEY" -d "$question" "$@" "$MY_URL$route"
			}
			status() {
				post "$@" -o /dev/null -w '%{http_code} '
			}
		EOF
		cat
	} | agent "providers: [{ url: '$url', urlIn: MY_URL, keyIn: MY_KEY }]${1:+, $1}"
}
