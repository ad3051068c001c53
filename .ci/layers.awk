# Fails if a file includes a header from a layer above or beside its own, or curses outside tui/.
BEGIN {
	order = "base config board plan git sandbox workcopy,forge model worker run review scheduler ops"
	count = split(order " cli,mcp,tui", layers, " ")
	for (i = 1; i <= count; i++)
		for (n = split(layers[i], names, ","); n; n--)
			level[names[n]] = i
}

function refuse(why) {
	printf "%s:%d: %s\n", FILENAME, FNR, why
	status = 1
}

FNR == 1 {
	split(FILENAME, path, "/")
	own = path[1] == "src" ? path[2] : path[1]
	if (!(own in level))
		refuse(own " is in no layer")
}

/^#include "/ {
	split($2, path, "[\"/]")
	if (path[2] != own && !(path[2] in level && level[path[2]] < level[own]))
		refuse(own " must not include " $2)
}

/^#include <.*curses/ && own != "tui" {
	refuse("only tui may include curses")
}

END {
	exit status
}
