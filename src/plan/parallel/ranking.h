/*
 * Which of a task's tries is the better. No I/O.
 *
 * A journal does not record which try was taken first, because that follows from this order. So a
 * change to the order needs a new RUN_VERSION.
 */
#pragma once

#include "plan/run.h"

/* From the best to the worst. */
enum try_ending {
	TRY_DONE,
	TRY_WITHOUT_REPORT,
	TRY_BLOCKED,
	TRY_FAILED,
	TRY_UNFINISHED,
};

/* What a try is ranked by, the most important first. */
struct try_score {
	enum try_ending ending;
	bool leaves_scopes;
	bool changes_nothing; /* although it is a writer */
	int checks_passed, checks;
	int concerns;
	int unmet_criteria; /* by its own report */
	int added, removed; /* lines; the smaller change is the better */
};

struct try_score ranking_score(const struct job *try);
/* Negative if `a` is the better, and 0 if nothing tells them apart. */
int ranking_compare(const struct job *a, const struct job *b);
