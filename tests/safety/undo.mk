# The files and tests of the guarantees about undo.
libdsh_a_SOURCES += src/board/revert.c src/board/revert.h
SH_TESTS += tests/safety/undo.sh
