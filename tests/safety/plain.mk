# More files of the core.
libdsh_a_SOURCES += src/board/change.c
