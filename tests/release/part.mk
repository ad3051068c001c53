EXTRA_PROGRAMS += tests/bin/fuzz
tests_bin_fuzz_SOURCES = tests/fuzz/fuzz.c
tests_bin_fuzz_LDADD = libdsh.a $(CORE_LIBS) $(TUI_LIBS)
tests_bin_fuzz_LDFLAGS = -fsanitize=fuzzer
EXTRA_DIST += tests/fuzz/run.sh tests/release/deb.sh tests/release/soak.sh tests/release/stored
EXTRA_DIST += tests/release/store.sh

SH_TESTS += tests/release/formats.sh tests/release/lasting.sh tests/release/limits.sh

FUZZ_SECONDS = 120
fuzz:
	$(SHELL) $(srcdir)/tests/fuzz/run.sh $(srcdir) $(FUZZ_SECONDS)

soak: dshboard tests/bin/chat-server tests/bin/issue-server
	DSH_BUILD='$(abs_builddir)' DSH_SOURCE='$(abs_srcdir)' $(SHELL) $(srcdir)/tests/release/soak.sh

RELEASE = 9e34e2a
EXTRA_DIST += tests/release/upgrade.sh
release/dshboard:
	$(MKDIR_P) release && git -C $(srcdir) archive $(RELEASE) | tar -C release -x
	cd release && autoreconf -i && ./configure -q && $(MAKE) dshboard

upgrade: dshboard release/dshboard tests/bin/chat-server tests/bin/issue-server
	DSH_BUILD='$(abs_builddir)' DSH_SOURCE='$(abs_srcdir)' DSH_RELEASE='$(abs_builddir)/release' \
		$(SHELL) $(srcdir)/tests/release/upgrade.sh

deb: all
	@command -v dpkg-shlibdeps >/dev/null || { echo 'make deb: install dpkg-dev first' >&2; exit 1; }
	rm -rf deb
	umask 022 && $(MAKE) install prefix=/usr DESTDIR='$(abs_builddir)/deb/root'
	$(SHELL) $(srcdir)/tests/release/deb.sh $(VERSION)

.PHONY: fuzz soak upgrade deb
dist_man_MANS += man/dshboard-internals.7
dist_man_MANS += man/dshboard-figures.7
