AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src -I$(srcdir) $(CORE_CFLAGS) $(CURL_CFLAGS) $(SECCOMP_CFLAGS) \
	$(MICROHTTPD_CFLAGS)
AM_CFLAGS = -std=c17 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes \
	-Wwrite-strings -Wno-missing-field-initializers -fstack-protector-strong $(SANITIZER)
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr

bin_PROGRAMS = dshboard
noinst_LIBRARIES = libdsh.a
dshboard_SOURCES = src/main.c
dshboard_LDADD = libdsh.a $(CORE_LIBS) $(TUI_LIBS)
libdsh_a_SOURCES =
nodist_libdsh_a_SOURCES =

# Each part lists its own files and tests by adding to these.
EMBEDDED =
EXTRA_DIST = bootstrap
dist_doc_DATA = README NEWS
CLEANFILES =
TESTS =
check_PROGRAMS =
EXTRA_PROGRAMS =
dist_man_MANS =

include src/base/part.mk
include src/config/part.mk
include src/board/part.mk
include src/plan/part.mk
include src/git/part.mk
include src/sandbox/part.mk
include src/workcopy/part.mk
include src/forge/part.mk
include src/model/part.mk
include src/worker/part.mk
include src/run/part.mk
include src/review/part.mk
include src/scheduler/part.mk
include src/ops/part.mk
include src/cli/part.mk
include src/mcp/part.mk
include tui/part.mk
include data/part.mk
include tests/part.mk
include man/part.mk

# make tidy FILES='src/main.c ...'
tidy:
	cd $(srcdir) && clang-tidy --quiet $(FILES) -- -std=c17 $(DEFS) -D_GNU_SOURCE -Isrc -I. \
		$$(echo $(CORE_CFLAGS) $(CURL_CFLAGS) $(TUI_CFLAGS) $(CHECK_CFLAGS) | sed 's/-I/-isystem /g')

.PHONY: tidy bench update-man
