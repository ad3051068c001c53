# A Check program defines test_suite() (see harness.h); a script starts from lib.sh.
TEST_EXTENSIONS = .sh
# The limit only keeps a test that hangs from holding up the others.
SH_LOG_COMPILER = timeout --foreground 900 $(SHELL)
AM_TESTS_ENVIRONMENT = \
	export DSH_BUILD='$(abs_builddir)' DSH_SOURCE='$(abs_srcdir)' G_SLICE=always-malloc \
	TSAN_OPTIONS=ignore_noninstrumented_modules=1:halt_on_error=1 CK_DEFAULT_TIMEOUT=120;

check_LIBRARIES = libtest.a
libtest_a_SOURCES = tests/harness.c tests/harness.h
LDADD = libtest.a libdsh.a $(CORE_LIBS) $(TUI_LIBS) $(CHECK_LIBS)

SH_TESTS =
C_TESTS =
TESTS += $(C_TESTS) $(SH_TESTS)
check_PROGRAMS += $(C_TESTS)
EXTRA_DIST += tests/lib.sh $(SH_TESTS)

include tests/board/part.mk
include tests/tui/part.mk
include tests/engine/part.mk
include tests/engine/strict/part.mk
include tests/planning/part.mk
include tests/parallel/part.mk
include tests/safety/part.mk
include tests/mcp/part.mk
include tests/agents/part.mk
include tests/sync/part.mk
include tests/bench/part.mk
include tests/release/part.mk
