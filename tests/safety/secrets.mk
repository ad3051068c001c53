# The files and tests of the guarantees about secrets.
EMBEDDED += data/secrets.yaml
libdsh_a_SOURCES += \
	src/base/secrets.c \
	src/base/secrets.h \
	src/worker/hiding.c \
	src/worker/hiding.h \
	src/worker/leftout.c \
	src/worker/leftout.h \
	src/worker/unmask.c \
	src/worker/unmask.h

SH_TESTS += tests/safety/secrets.sh
C_TESTS += tests/bin/masking
tests_bin_masking_SOURCES = tests/safety/masking.c
