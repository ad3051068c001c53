C_TESTS += tests/bin/findings
tests_bin_findings_SOURCES = tests/planning/findings.c

SH_TESTS += \
	tests/planning/planner.sh \
	tests/planning/reviews.sh
