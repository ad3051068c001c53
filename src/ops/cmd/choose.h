/* Choosing another of a task's tries than the one that it has. */
#pragma once

#include "ops/job_ref.h"
#include "plan/gate.h"

/* The operation `choose`. Its row is in job.c. */
bool choose_op(const struct session *session, const cJSON *args, struct reply *reply, GError **err);
/*
 * If `ref` is a try, or the argument `try` gives the number of one, that becomes its task's result,
 * and `ref` is then the task. `decision` is DECIDE_ACCEPT if the caller accepts it next.
 */
bool choose_named_try(const struct session *session, struct job_ref *ref, const cJSON *args,
		      enum decision decision, struct reply *reply, GError **err);
