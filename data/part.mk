EMBEDDED += \
	data/bwrap.apparmor \
	data/checks.yaml \
	data/demo/plan.yaml \
	data/demo/project/mean.sh \
	data/demo/project/test.sh \
	data/endpoints.yaml \
	data/imports.yaml \
	data/prompts/advisor.txt \
	data/prompts/chat.txt \
	data/prompts/planner.txt \
	data/prompts/reader.txt \
	data/prompts/subagent.txt \
	data/prompts/report-format.txt \
	data/prompts/review-format.txt \
	data/prompts/worker.txt \
	data/rules.yaml \
	data/sandbox.yaml \
	data/shadow.gitconfig \
	data/warm.yaml \
	data/words.yaml

nodist_libdsh_a_SOURCES += data/embedded.c
EXTRA_DIST += data/embed.sh $(EMBEDDED)
CLEANFILES += data/embedded.c

data/embedded.c: $(EMBEDDED) data/embed.sh Makefile
	$(AM_V_GEN)$(MKDIR_P) data && $(SHELL) $(srcdir)/data/embed.sh $(srcdir) $(EMBEDDED) >$@.new && mv $@.new $@
