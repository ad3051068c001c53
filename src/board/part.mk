libdsh_a_SOURCES += \
	src/board/board.c \
	src/board/board.h \
	src/board/checklist.c \
	src/board/describe.c \
	src/board/describe.h \
	src/board/edit.c \
	src/board/edit.h \
	src/board/export.c \
	src/board/export.h \
	src/board/gist.c \
	src/board/history.c \
	src/board/history.h \
	src/board/import.c \
	src/board/import.h \
	src/board/parse.c \
	src/board/parts.c \
	src/board/query.c \
	src/board/query.h \
	src/board/rows.h \
	src/board/store.c \
	src/board/store.h \
	src/board/task.c \
	src/board/task.h \
	src/board/taskwarrior.c \
	src/board/workspace.c \
	src/board/workspace.h
