check_PROGRAMS += tests/bin/chat-server tests/bin/kill-after-record
tests_bin_chat_server_SOURCES = tests/engine/chat-server.c
tests_bin_chat_server_LDADD = libdsh.a $(CORE_LIBS)
tests_bin_kill_after_record_SOURCES = tests/engine/kill-after-record.c
tests_bin_kill_after_record_LDADD = libdsh.a $(CORE_LIBS)

C_TESTS += tests/bin/admission tests/bin/excerpts tests/bin/reading tests/bin/records
tests_bin_admission_SOURCES = tests/engine/admission.c tests/engine/simulation.c \
	tests/engine/simulation.h
C_TESTS += tests/bin/presets
tests_bin_presets_SOURCES = tests/engine/presets.c
tests_bin_excerpts_SOURCES = tests/engine/excerpts.c
tests_bin_reading_SOURCES = tests/engine/reading.c
tests_bin_records_SOURCES = tests/engine/records.c

EXTRA_DIST += tests/engine/lib.sh
SH_TESTS += \
	tests/engine/connect.sh \
	tests/engine/endpoints.sh \
	tests/engine/file-tools.sh \
	tests/engine/kept-diffs.sh \
	tests/engine/plans.sh \
	tests/engine/readers.sh \
	tests/engine/reload.sh \
	tests/engine/reports.sh \
	tests/engine/run.sh \
	tests/engine/scheduler.sh \
	tests/engine/session.sh \
	tests/engine/stacks.sh

C_TESTS += tests/bin/editing tests/bin/turns
tests_bin_editing_SOURCES = tests/engine/editing.c
tests_bin_turns_SOURCES = tests/engine/turns.c
EXTRA_DIST += tests/bench/plan.awk
