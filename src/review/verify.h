/* Runs our own checks on a result, and on the trees that show what they prove. */
#pragma once

#include "plan/result.h"
#include "workcopy/copy.h"

/* Runs commands in `copy` and appends their checks. It fails if one was not run, or was stopped. */
bool verify_commands(struct copy *copy, const char *const *commands, const char *const *secrets,
		     struct checks *into, GError **err);

/* All that it points to must outlive the verifier. */
struct verify_order {
	struct copy_pool *pool;
	const struct job *job;
	const struct copy_setup *copy_setup;
	struct job_log *log;
	const struct event *cancel;
	const char *const *secrets;
	const char *whole_output_folder; /* as in struct exec_limits */
};

struct checked_change {
	const char *before; /* the tree without the change; NULL for a task that changes nothing */
	const char *after;
	const struct file_changes *files; /* the result's; NULL if `before` is */
};

/* It checks the results of one job. Only one thread may use it. */
struct verifier;

struct verifier *verifier_new(const struct verify_order *order);
/* Ends whatever it still runs. */
void verifier_free(struct verifier *verifier);
AUTOPTR(Verifier, verifier, verifier_free)

/* Starts the checks on the tree without the change, so that they can run beside the worker. */
void verifier_start_before(struct verifier *verifier, const char *before);
/* Runs the job's checks, with and without the change. NULL if one was not run, or was stopped. */
struct checks *verifier_check(struct verifier *verifier, const struct checked_change *change,
			      GError **err);
/* The `whole_output` of each check that verifier_check() ran last; see struct exec_result. */
const GPtrArray *verifier_whole_outputs(const struct verifier *verifier);
/*
 * For a result that has no checks: fetches what its lockfiles need for the tasks after it, as a
 * check would have. It does so only if the job has the network. A failure is only logged.
 */
void verifier_fetch_dependencies(const struct verifier *verifier, const struct result *result);
/*
 * Completes the checks of that change with how its new tests fare on the old code, and the old
 * tests on its code. Checks must not be recorded without this, since it may add a concern.
 */
bool verifier_compare_tests(struct verifier *verifier, const struct checked_change *change,
			    struct checks *checks, GError **err);
