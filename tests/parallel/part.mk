SH_TESTS += \
	tests/parallel/board.sh \
	tests/parallel/writers.sh
