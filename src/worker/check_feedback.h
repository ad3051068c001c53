/* What a worker is told when checks fail on its result. */
#pragma once

#include "plan/check.h"
#include "worker/worker.h"

/*
 * Describes each check that the worker has to mend, with as much output as its budget allows. The
 * built-in worker can read the rest in its saved output. `whole_outputs` has one entry for each
 * check: NULL, or the `whole_output` of its struct exec_result. The caller frees.
 */
char *check_feedback_write(struct worker_context *work, const struct checks *checks,
			   const GPtrArray *whole_outputs);
