# shellcheck shell=sh
# For tests of warm copies: a small project for make, whose "compiler" is a shell script.

# shellcheck source=tests/safety/lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/lib.sh"

# make_project: prog joins the objects of all *.c, each of which also holds all.h. A source with
# "bad" in it does not compile, and `make check` wants every "needs X" to have its "gives X".
make_project() {
	project
	cat >Makefile <<-'EOF'
	FLAGS = good
	check: prog
	> @for name in $$(sed -n 's/^needs //p' prog); do grep -qx "gives $$name" prog || exit; done
	prog: $(patsubst %.c,%.o,$(wildcard *.c))
	> @cat $^ >$@
	%.o: %.c all.h
	> @echo "compiling $<"; echo $(FLAGS) | cat - $^ >$@.new; if grep -q bad $@.new; then rm $@.new; exit 1; fi; mv $@.new $@
	EOF
	sed -i 's/^> /\t/' Makefile
	echo 'needs b' >a.c
	echo 'gives b' >b.c
	echo 'gives c' >c.c
	echo fine >all.h
	printf '*.o\n/prog\n/build/\nnode_modules/\n' >.gitignore
	git add . && git commit -qm Sources
}

# fill FOLDER: gives it so many files that a copy gets it as a layer.
fill() {
	mkdir -p "$1/many"
	(cd "$1/many" && seq 210 | xargs touch)
}

# checked COMMAND [CHECK]: runs it as a writer with that check, whatever comes of it.
checked() {
	task "$writer, verify: [$(jq -n --arg check "${2:-make check}" '$check')]" "$1"
	dshboard run "$plan" >/dev/null 2>&1 || :
}

# verdict: "true" or "false", and then "doubt" if the result has one.
verdict() {
	result '[.checks[0].pass, (.needsPerson[]?.cause | select(. == "doubt"))] | map(tostring) | join(" ")'
}
