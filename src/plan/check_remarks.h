/*
 * Words what a check's runs on other files showed, for a person and for a reviewer alike. We know
 * how the check ended, but not which tests it runs, so a pass says nothing about any one test.
 */
#pragma once

#include "plan/check.h"

enum remark_tone {
	REMARK_NEUTRAL,
	REMARK_GOOD,
	REMARK_DOUBTFUL,
	REMARK_BAD,
};

struct check_remark {
	const char *text; /* static; NULL if that run did not happen, or shows nothing */
	enum remark_tone tone;
};

/* A few words on how it ended without the change. */
struct check_remark check_remark_before(const struct check *check);
/* A sentence on how it ended on the old code with the result's tests. */
struct check_remark check_remark_new_tests(const struct check *check);
/* A sentence on how it ended on the result's code with the old tests. */
struct check_remark check_remark_old_tests(const struct check *check);
