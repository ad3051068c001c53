# The files and tests of the guarantees about landing.
libdsh_a_SOURCES += \
	src/base/visible.c src/base/visible.h \
	src/engine/landing.c src/engine/landing.h \
	src/engine/shown.c src/engine/shown.h \
	src/ops/viewing.c src/ops/viewing.h \
	src/worker/commit.h \
	src/worker/diff.c \
	src/worker/gitstate.c src/worker/gitstate.h \
	src/worker/setup.c src/worker/setup.h \
	src/worker/userindex.c src/worker/userindex.h
SH_TESTS += \
	tests/safety/commits.sh \
	tests/safety/random-landings.sh \
	tests/safety/shown.sh
