# make bench [BENCH='board ...'] [SEED=N]: see run.sh. List a script's programs in BENCH_TOOLS.
BENCH_TOOLS = tests/bin/stopwatch tests/bin/ptywatch
BENCH_TOOLS += tests/bin/simulate
tests_bin_simulate_SOURCES = tests/bench/simulate.c tests/engine/simulation.c
tests_bin_simulate_LDADD = libdsh.a $(CORE_LIBS)
BENCH_TOOLS += tests/bin/roundtrip
tests_bin_roundtrip_SOURCES = tests/bench/roundtrip.c tests/bench/median.h
tests_bin_roundtrip_LDADD = libdsh.a $(CORE_LIBS)
BENCH_TOOLS += tests/bin/keywatch
tests_bin_keywatch_SOURCES = tests/bench/keywatch.c tests/bench/median.h
tests_bin_keywatch_LDADD = libdsh.a $(CORE_LIBS) -lutil
BENCH_TOOLS += tests/bin/rewrite
tests_bin_rewrite_SOURCES = tests/bench/rewrite.c
tests_bin_rewrite_LDADD =
EXTRA_PROGRAMS += $(BENCH_TOOLS)
CLEANFILES += $(BENCH_TOOLS)
tests_bin_stopwatch_SOURCES = tests/bench/stopwatch.c tests/bench/median.h
tests_bin_stopwatch_LDADD = libdsh.a $(CORE_LIBS)
tests_bin_ptywatch_SOURCES = tests/bench/ptywatch.c tests/bench/median.h
tests_bin_ptywatch_LDADD = libdsh.a $(CORE_LIBS) -lutil

EXTRA_DIST += \
	tests/bench/board.sh \
	tests/bench/commands.sh \
	tests/bench/conflicts.sh \
	tests/bench/copies.sh \
	tests/bench/diffs.sh \
	tests/bench/engine.sh \
	tests/bench/history.sh \
	tests/bench/interface.sh \
	tests/bench/keys.sh \
	tests/bench/landing.sh \
	tests/bench/lib.sh \
	tests/bench/memory.sh \
	tests/bench/merge.sh \
	tests/bench/network.sh \
	tests/bench/prompt.sh \
	tests/bench/relay.sh \
	tests/bench/run.sh \
	tests/bench/streams.sh \
	tests/bench/tasks.awk \
	tests/bench/warm.sh

bench: dshboard tests/bin/chat-server tests/bin/net-peer $(BENCH_TOOLS)
	@DSH_BUILD='$(abs_builddir)' DSH_SOURCE='$(abs_srcdir)' SEED='$(SEED)' \
		$(SHELL) $(srcdir)/tests/bench/run.sh $(BENCH)
