# The files and tests of the guarantees about leaving.
libdsh_a_SOURCES += \
	src/base/foreground.c \
	src/base/foreground.h \
	src/plan/thinking.c \
	src/plan/thinking.h \
	src/worker/outage.c \
	src/worker/outage.h
SH_TESTS += \
	tests/safety/answers.sh \
	tests/safety/leaving.sh \
	tests/safety/outage.sh \
	tests/safety/proxy.sh
EXTRA_DIST += tests/engine/try.sh
