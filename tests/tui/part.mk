C_TESTS += tests/bin/widgets
tests_bin_widgets_SOURCES = tests/tui/widgets.c
C_TESTS += tests/bin/drawings
tests_bin_drawings_SOURCES = tests/tui/drawings.c
C_TESTS += tests/bin/hunks
tests_bin_hunks_SOURCES = tests/tui/hunks.c

SH_TESTS += \
	tests/tui/screens.sh \
	tests/tui/cards.sh \
	tests/tui/diffs.sh \
	tests/tui/drawer.sh \
	tests/tui/issues.sh \
	tests/tui/plans.sh \
	tests/tui/branches.sh \
	tests/tui/results.sh \
	tests/tui/views.sh \
	tests/tui/shell.sh \
	tests/tui/triage.sh \
	tests/tui/terminal.sh
EXTRA_DIST += tests/tui/lib.sh
SH_TESTS += tests/tui/whole.sh
