# The files and tests of the guarantees about lasting.
libdsh_a_SOURCES += \
	src/engine/hooks.c
SH_TESTS += \
	tests/safety/lasting.sh
