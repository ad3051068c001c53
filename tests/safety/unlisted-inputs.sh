#!/bin/sh
# A check fails as a clean build would, although a makefile does not list what a rule reads.
# shellcheck disable=SC2016
# shellcheck source=tests/safety/warm_lib.sh
. "${DSH_SOURCE:-$PWD}/tests/safety/warm_lib.sh"

# built: standard input is the rule for out/prog, in which "> " starts a line of a recipe.
# `make check` wants out/prog to say "good" and never "bad".
built() {
	project
	mkdir -p out words tools
	echo good | tee words/one.txt >words/two.dat
	echo 'cat words/one.txt' >tools/read.sh
	echo '. tools/read.sh' >tools/make.sh
	echo '#include "part.c"' >main.c
	echo good >part.c
	{
		printf 'check: out/prog\n> grep good out/prog && ! grep bad out/prog\n'
		cat
	} | sed 's/^> /\t/' >Makefile
	echo out/ >.gitignore
	git add . && git commit -qm Build
	mkdir .dsh
	make -s >/dev/null
}

# breaks FILE: a task that spoils the file fails the check.
breaks() {
	checked "echo bad >$1"
	is "$(verdict)" false
	logged "$id" "the change alters $1, which make may not notice"
}

# is_warm FILE: a task that changes the file is checked with the old outputs.
is_warm() {
	checked "echo good >>$1" 'test -e out/prog && make check'
	is "$(verdict)" true
}

test_a_file_that_the_recipe_names() {
	built <<-'EOF'
	out/prog: a.txt
	> mkdir -p out src; cat a.txt ./words/one.txt >$@
	EOF
	breaks words/one.txt
	is_warm a.txt
	is_warm words/two.dat
	is_warm src/b.txt
}

test_variables_and_conditions() {
	built <<-'EOF'
	FOLDER := words
	INPUT = a.txt \
	  $(FOLDER)/one.txt
	INPUT += ${FOLDER}/two.dat # and the rest
	PROGRAM = out/prog$(EXE)
	define gather
	cat $(INPUT) >$(1)
	endef
	$(PROGRAM): a.txt | words/two.dat
	> mkdir -p out

	ifndef NEVER
	> $(call gather,$@)
	endif
	EOF
	breaks words/one.txt
	breaks words/two.dat
	is_warm a.txt
}

test_a_wildcard() {
	built <<-'EOF'
	out/%: ; mkdir -p out; cat words/*.txt >$@
	EOF
	breaks words/one.txt
	breaks words/new.txt
	is_warm words/two.dat
}

test_a_folder() {
	built <<-'EOF'
	out/prog:
	> @echo reading src; mkdir -p out; grep -r . words >$@; : -I tools
	EOF
	breaks words/two.dat
	is_warm src/b.txt
	is_warm tools/read.sh
}

test_what_a_script_reads() {
	built <<-'EOF'
	out/prog: tools/make.sh
	> mkdir -p out; sh $< >$@
	EOF
	breaks words/one.txt
	checked 'echo "echo bad" >tools/read.sh'
	is "$(verdict)" false
	is_warm words/two.dat
}

test_a_source_that_another_includes() {
	built <<-'EOF'
	out/prog: main.c
	> mkdir -p out; cat $$(cut -d'"' -f2 -s $<) >$@; chmod +x $@
	EOF
	breaks part.c
	is_warm main.c
}

test_a_source_that_a_flag_or_brackets_include() {
	built <<-'EOF'
	out/prog: FLAGS += -include words/one.txt
	out/prog: main.c
	> mkdir -p out; cat $$(sed 's/.*["<]\(.*\)[">]/\1/' $<) $(word 2,$(FLAGS)) >$@; chmod +x $@
	EOF
	echo '#include <part.c>' >main.c
	make -sB >/dev/null
	breaks part.c
	checked 'echo bad >words/one.txt'
	is "$(verdict)" false
}

test_a_library_that_another_rule_builds() {
	built <<-'EOF'
	out/prog: | out/libwords.a out/other
	> : -Lout -lwords; cat $(firstword $|) >$@
	out/libwords.a: out/one.o
	> cp $< $@
	out/%.o: words/%.txt
	> mkdir -p out; cp $< $@
	out/other: a.txt
	> mkdir -p out; cp a.txt out/other
	EOF
	breaks words/one.txt
	is_warm a.txt
}

test_an_input_that_the_user_changed_after_building() {
	built <<-'EOF'
	out/prog:
	> mkdir -p out; cat words/one.txt >$@
	EOF
	eventually is_spoilt_later
	checked 'echo more >>a.txt'
	is "$(verdict)" false
}

is_spoilt_later() {
	echo bad >words/one.txt && [ -n "$(find words/one.txt -newercm out/prog)" ]
}

test_what_make_knows_of_keeps_the_outputs() {
	built <<-'EOF'
	INPUTS = $(wildcard words/*.txt)
	out/prog: $(INPUTS) out/always
	> cat $(INPUTS) words/two.dat >$@
	out/prog: words/two.dat
	out/always: FORCE
	> mkdir -p out; cat a.txt >$@
	FORCE:
	lint:
	> cat src/b.txt
	EOF
	for file in words/one.txt words/two.dat a.txt src/b.txt; do
		is_warm "$file"
	done
}

run_tests "$@"
