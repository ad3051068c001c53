libdsh_a_SOURCES += \
	src/worker/builtin.c \
	src/worker/chat.c \
	src/worker/chat.h \
	src/worker/checkout.c \
	src/worker/checkout.h \
	src/worker/conversation.c \
	src/worker/conversation.h \
	src/worker/copy.c \
	src/worker/copy.h \
	src/worker/folder.c \
	src/worker/folder.h \
	src/worker/git.c \
	src/worker/git.h \
	src/worker/outcome.c \
	src/worker/outcome.h \
	src/worker/probe.c \
	src/worker/roster.c \
	src/worker/roster.h \
	src/worker/sandbox.c \
	src/worker/sandbox.h \
	src/worker/seal.c \
	src/worker/seal.h \
	src/worker/secrets.c \
	src/worker/secrets.h \
	src/worker/snapshot.c \
	src/worker/sse.c \
	src/worker/sse.h \
	src/worker/stream.c \
	src/worker/stream.h \
	src/worker/tools.c \
	src/worker/tools.h \
	src/worker/vault.c \
	src/worker/vault.h \
	src/worker/work.c \
	src/worker/work.h
dist_man_MANS += man/dshboard-safety.7
