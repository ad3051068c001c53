libdsh_a_SOURCES += \
	src/forge/binding.c \
	src/forge/binding.h \
	src/forge/client.c \
	src/forge/client.h \
	src/forge/conflicts.c \
	src/forge/conflicts.h \
	src/forge/context.c \
	src/forge/context.h \
	src/forge/github.c \
	src/forge/gitlab.c \
	src/forge/import.c \
	src/forge/issue.c \
	src/forge/issue.h \
	src/forge/issue_cache.c \
	src/forge/issue_cache.h \
	src/forge/merge.c \
	src/forge/merge.h \
	src/forge/pending.c \
	src/forge/pending.h \
	src/forge/provider.h \
	src/forge/pulls/api.c \
	src/forge/pulls/api.h \
	src/forge/pulls/github.c \
	src/forge/pulls/gitlab.c \
	src/forge/pulls/requests.c \
	src/forge/pulls/requests.h \
	src/forge/pulls/watch.c \
	src/forge/pulls/watch.h \
	src/forge/report.c \
	src/forge/report.h \
	src/forge/repository.c \
	src/forge/repository.h \
	src/forge/send.c \
	src/forge/send.h \
	src/forge/state_files.c \
	src/forge/state_files.h \
	src/forge/sync.c \
	src/forge/sync.h \
	src/forge/sync_outcome.c \
	src/forge/sync_outcome.h \
	src/forge/synced_fields.c \
	src/forge/synced_fields.h \
	src/forge/task_sync.c \
	src/forge/task_sync.h

dist_man_MANS += man/dshboard-pulls.7 man/dshboard-sync.7
