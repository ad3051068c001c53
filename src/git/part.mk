libdsh_a_SOURCES += \
	src/git/checkout.c \
	src/git/checkout.h \
	src/git/commit.c \
	src/git/commit.h \
	src/git/diff.c \
	src/git/git.c \
	src/git/git.h \
	src/git/history.c \
	src/git/history.h \
	src/git/history_folder.c \
	src/git/history_folder.h \
	src/git/history_packs.c \
	src/git/history_packs.h \
	src/git/keeping.c \
	src/git/keeping.h \
	src/git/left_out.c \
	src/git/left_out.h \
	src/git/shadow_repo.c \
	src/git/shadow_repo.h \
	src/git/snapshot.c \
	src/git/state.c \
	src/git/state.h \
	src/git/user_index.c \
	src/git/user_index.h
