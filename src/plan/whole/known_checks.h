/*
 * What is known of the checks of several results on one tree. A command counts as checked if it ran
 * on that very tree, whether for a task of the plan or among the plan's final checks. No I/O.
 *
 * `jobs` holds `const struct job *`. Readers among them are passed over, since their checks are
 * about their own work.
 */
#pragma once

#include "plan/result.h"

/* Their verify commands and then the project's, each once. The caller frees. */
char **known_checks_commands(const GPtrArray *jobs);
/* How the command ended on `tree`, or NULL. If it ran twice, a failure is what counts. */
const struct check *known_check(const struct run *run, const char *tree, const char *command);
bool known_checks_include(const struct run *run, const char *tree, const char *const *commands);
/* The first of their checks that failed on `tree`, or NULL. */
const struct check *known_checks_failed(const struct run *run, const GPtrArray *jobs,
					const char *tree);
/* Why the checks on `tree` might end differently in a clean build, or NULL. */
const char *known_checks_doubt(const struct run *run, const char *tree);

/* How the check ended, for checks_add(), without how it compared on other trees. */
struct check check_copy_verdict(const struct check *check);

/* Whether the job's checks may run again although no person has asked for that. */
bool job_may_be_checked_unasked(const struct job *job);
