#!/bin/sh
# Each part of the interface, from a key to what it draws, on a pseudo-terminal of 160x45.
# shellcheck source=tests/engine/lib.sh
. "$DSH_SOURCE/tests/engine/lib.sh"
# shellcheck source=tests/bench/lib.sh
. "$DSH_SOURCE/tests/bench/lib.sh"

export TERM=xterm-256color

# A row is a name (- for a step that is not reported), keys, and the text that ends the wait.
# The key ! says "no notices" in the very frame that shows what the keys before it did.
steps() {
	cat <<-'EOF'
		start, until the inbox||Press i
		next card|j!|no notices
		end of a column|G!|no notices
		help|?|Select the card
		-|q!|no notices
		drawer|\r!|no notices
		-|q!|no notices
		search|/needle\r!|no notices
		mark those found|*!|no notices
		move them|4|moved
		undo, saved|u|undid
		-|:clear\r:clear\r!|no notices
		new task, saved|NOne more\r|added
		delete|D|deleted
		List view|\t!|no notices
		sort it|o|sorted by
		Graph view|\t!|no notices
		next in the graph|j!|no notices
		end of the graph|G!|no notices
		Streams view|\t!|no notices
		Rules view|\t!|no notices
		Chat view|\t|main model
		-|\t\t!|no notices
		plan sheet|i|sleep 600
		next on the sheet|j!|no notices
		approve, until it runs|a|$ sleep
		result sheet|i|+changed
		next file|]!|no notices
		end of the diff|G!|no notices
		log|w|FINISHED
		-|q!|no notices
		accept, landed|a|committed
	EOF
}

session() {
	writer=$(dshboard plan --file "../writer-$size" 2>/dev/null)
	dshboard approve "$writer" >/dev/null 2>&1
	exits 4 dshboard run --quiet "$writer"
	graph=$(dshboard plan --file "../graph-$size" 2>/dev/null)
	steps >"$T/steps"
	set --
	while IFS='|' read -r name keys text; do
		set -- "$@" "$name|" 1 "$(printf '%b' "$keys")" "$text"
	done <"$T/steps"
	keywatch "$@" -- dshboard >"$T/figures"
	while IFS='|' read -r name figures; do
		figures=${figures# }
		[ "$name" = - ] || note "$name" "${figures%% *}"
	done <"$T/figures"
	dshboard rm "$writer" "$graph" >/dev/null
}

model </dev/null
echo 'unattended: true' | configure
at_each_size 5 session
