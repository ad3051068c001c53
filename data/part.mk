EMBEDDED += \
	data/config.yaml

nodist_libdsh_a_SOURCES = data/embedded.c
EXTRA_DIST += data/embed.sh $(EMBEDDED)
CLEANFILES += data/embedded.c

data/embedded.c: $(EMBEDDED) data/embed.sh Makefile
	$(AM_V_GEN)$(MKDIR_P) data && $(SHELL) $(srcdir)/data/embed.sh $(srcdir) $(EMBEDDED) >$@.new && mv $@.new $@
