# The files and tests of the guarantees about leaving.
libdsh_a_SOURCES += \
	src/base/foreground.c \
	src/base/foreground.h
SH_TESTS += \
	tests/safety/leaving.sh
