# The files and tests of the guarantees about gates.
libdsh_a_SOURCES += src/plan/gate.c src/plan/gate.h
libdsh_a_SOURCES += src/engine/approval.c src/engine/approval.h
C_TESTS += tests/bin/gates
tests_bin_gates_SOURCES = tests/safety/gates.c
SH_TESTS += tests/safety/gates.sh
