#include "plan/check_remarks.h"

static struct check_remark remark(enum remark_tone tone, const char *text)
{
	return (struct check_remark){ text, tone };
}

struct check_remark check_remark_before(const struct check *check)
{
	if (check->before == CHECK_NOT_RUN)
		return remark(REMARK_NEUTRAL, NULL);
	if (check_always_fails(check))
		return remark(REMARK_DOUBTFUL, "was already failing");
	if (!check->passed)
		return remark(REMARK_BAD, "broken by this change");
	if (check->before == CHECK_FAILED)
		return remark(REMARK_GOOD, "fixed");
	if (check->new_tests != CHECK_NOT_RUN)
		return remark(REMARK_NEUTRAL, "passed before too, without the new tests");
	return remark(REMARK_NEUTRAL, "passed before too");
}

struct check_remark check_remark_new_tests(const struct check *check)
{
	if (check->new_tests == CHECK_NOT_RUN || check_always_fails(check))
		return remark(REMARK_NEUTRAL, NULL);
	if (check->new_tests == CHECK_PASSED && check->passed)
		return remark(REMARK_DOUBTFUL,
			      "this check also passes on the old code with the new tests put in: "
			      "either it does not run them, or they do not catch the fault");
	if (check->new_tests == CHECK_PASSED)
		return remark(REMARK_DOUBTFUL,
			      "this check passes on the old code with the new tests put in");
	/* Only the new tests differ between the run that passed and the one that failed. */
	if (check->before == CHECK_PASSED)
		return remark(REMARK_GOOD, "the new tests fail on the old code");
	if (check->before == CHECK_FAILED)
		return remark(REMARK_NEUTRAL,
			      "this check fails on the old code with or without the new tests");
	return remark(REMARK_NEUTRAL, "this check fails on the old code with the new tests put in");
}

struct check_remark check_remark_old_tests(const struct check *check)
{
	if (check->old_tests == CHECK_NOT_RUN || check_always_fails(check))
		return remark(REMARK_NEUTRAL, NULL);
	if (check->old_tests == CHECK_PASSED)
		return remark(REMARK_NEUTRAL,
			      "this check passes on the new code with the old tests put back");
	/* A check that asks for a new test ends like this, and so does one whose test was weakened.
	 */
	if (check->passed && check->before == CHECK_FAILED)
		return remark(REMARK_DOUBTFUL,
			      "this check passes only with the changes to the tests");
	if (check->passed)
		return remark(REMARK_BAD, "the old tests fail on the new code");
	return remark(REMARK_BAD, "this check also fails with the old tests put back");
}
