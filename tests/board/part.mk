C_TESTS += tests/bin/json tests/bin/text tests/bin/config tests/bin/board tests/bin/undo
tests_bin_json_SOURCES = tests/board/json.c
tests_bin_text_SOURCES = tests/board/text.c
tests_bin_config_SOURCES = tests/board/config.c
tests_bin_board_SOURCES = tests/board/board.c
tests_bin_undo_SOURCES = tests/board/undo.c
C_TESTS += tests/bin/flag
tests_bin_flag_SOURCES = tests/board/flag.c

SH_TESTS += \
	tests/board/bootstrap.sh \
	tests/board/commands.sh \
	tests/board/elsewhere.sh \
	tests/board/exchange.sh \
	tests/board/shell.sh \
	tests/board/store.sh

EXTRA_DIST += \
	tests/board/samples/backlog.md \
	tests/board/samples/beads.jsonl \
	tests/board/samples/checklist.md \
	tests/board/samples/github.json \
	tests/board/samples/jira.csv \
	tests/board/samples/linear.csv \
	tests/board/samples/spec-kit.md \
	tests/board/samples/store.json \
	tests/board/samples/task-master.json \
	tests/board/samples/taskwarrior.json

EXTRA_DIST += tests/board/git-lib.sh
SH_TESTS += tests/board/merging.sh

C_TESTS += tests/bin/days
tests_bin_days_SOURCES = tests/board/days.c
SH_TESTS += tests/board/everyday.sh

C_TESTS += tests/bin/respelling
tests_bin_respelling_SOURCES = tests/board/respelling.c
SH_TESTS += tests/board/resaving.sh
