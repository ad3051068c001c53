# The files and tests of the guarantees about lasting.
libdsh_a_SOURCES += \
	src/base/identity.c \
	src/base/identity.h \
	src/board/state.c \
	src/board/state.h \
	src/engine/adoption.c \
	src/engine/adoption.h \
	src/engine/answers.c \
	src/engine/answers.h \
	src/engine/damage.c \
	src/engine/damage.h \
	src/engine/hooks.c \
	src/engine/space.c \
	src/engine/space.h \
	src/ops/upkeep.h
SH_TESTS += \
	tests/safety/lasting.sh \
	tests/safety/moving.sh
