libdsh_a_SOURCES += \
	src/sync/binding.c src/sync/binding.h \
	src/sync/card.c src/sync/card.h \
	src/sync/client.c src/sync/client.h \
	src/sync/github.c src/sync/gitlab.c src/sync/provider.h \
	src/sync/import.c \
	src/sync/issue.c src/sync/issue.h \
	src/sync/conflicts.c src/sync/conflicts.h \
	src/sync/context.c src/sync/context.h \
	src/sync/issue_cache.c src/sync/issue_cache.h \
	src/sync/job.c src/sync/job.h \
	src/sync/pending.c src/sync/pending.h \
	src/sync/send.c src/sync/send.h \
	src/sync/state_files.c src/sync/state_files.h \
	src/sync/sync_outcome.c src/sync/sync_outcome.h \
	src/sync/merge.c src/sync/merge.h \
	src/sync/report.c src/sync/report.h \
	src/sync/site.c src/sync/site.h \
	src/sync/sync.c src/sync/sync.h

dist_man_MANS += man/dshboard-sync.7
