# The files and tests of the guarantees about landing.
libdsh_a_SOURCES += \
	src/engine/shown.c src/engine/shown.h \
	src/ops/viewing.c src/ops/viewing.h
