check_PROGRAMS += tests/bin/issue-server
tests_bin_issue_server_SOURCES = tests/sync/server.c tests/sync/forge.c tests/sync/forge.h \
	tests/sync/github.c tests/sync/gitlab.c tests/sync/pulls.c tests/sync/pulls.h \
	tests/sync/github_pulls.c tests/sync/gitlab_pulls.c

C_TESTS += tests/bin/code-blocks
tests_bin_code_blocks_SOURCES = tests/sync/code_blocks.c

C_TESTS += tests/bin/sync-converge
tests_bin_sync_converge_SOURCES = tests/sync/converge.c

SH_TESTS += tests/sync/sync.sh tests/sync/faults.sh tests/sync/enable.sh tests/sync/plans.sh
SH_TESTS += tests/sync/pulls.sh
EXTRA_DIST += tests/sync/origin.sh tests/bench/pulls.sh
EXTRA_DIST += tests/sync/forge.sh tests/bench/sync.sh

include tests/interop/part.mk

bench: tests/bin/issue-server
