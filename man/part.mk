dist_man_MANS += man/dshboard.1 man/dshboard-config.5 man/dshboard-files.5 man/dshboard-tutorial.7

# The lists between a page's "BEGIN name" and "END" comments come from the program's tables.
check_PROGRAMS += tests/bin/reference
tests_bin_reference_SOURCES = man/reference.c
TESTS += tests/board/manual.sh
EXTRA_DIST += tests/board/manual.sh

update-man: tests/bin/reference
	for page in $(srcdir)/man/*.[1-8]; do \
		tests/bin/reference $$page >page.new && cat page.new >$$page || exit; \
	done; rm page.new
