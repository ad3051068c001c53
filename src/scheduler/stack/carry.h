/* Takes a writer's earlier work along onto the base of its new attempt. */
#pragma once

#include "scheduler/internal.h"

/*
 * For a worker that goes on. It sets the attempt's `tree`, records that with the base, and tells
 * the worker of conflicts. `copy_name` is that of the job's copy.
 */
bool carry_work(struct attempt *attempt, const char *copy_name, GError **err);
/*
 * For a result that is only checked again. It fills in the files of the attempt's result, or else
 * sets `conflicts` to the paths in which it conflicts; the caller frees those.
 */
bool carry_result(struct attempt *attempt, char **conflicts, GError **err);
