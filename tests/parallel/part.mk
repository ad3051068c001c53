C_TESTS += tests/bin/try-states
tests_bin_try_states_SOURCES = tests/parallel/try-states.c

SH_TESTS += \
	tests/parallel/board.sh \
	tests/parallel/tries.sh \
	tests/parallel/writers.sh
