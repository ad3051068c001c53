libdsh_a_SOURCES += \
	src/board/board.c \
	src/board/board.h \
	src/board/edit.c \
	src/board/edit.h \
	src/board/history.c \
	src/board/history.h \
	src/board/query.c \
	src/board/query.h \
	src/board/store.c \
	src/board/store.h \
	src/board/task.c \
	src/board/task.h \
	src/board/workspace.c \
	src/board/workspace.h
