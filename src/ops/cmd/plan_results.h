/* Showing all waiting results of a plan, and remembering that they were shown. */
#pragma once

#include "ops/job_ref.h"

/* Whether `ref` names such a plan, and not a job. */
bool names_plan_results(const struct job_ref *ref);
/* Where it does not: the job whose result is meant, which for a plan's id is the planner. */
const struct job *plan_results_find_job(const struct job_ref *ref, GError **err);

/* Notes that the session was shown all of the plan's results as they are now. */
void plan_results_note_shown(const struct session *session, const struct run *run);
/* The rev that the session was last shown, which the caller frees, or NULL. */
char *plan_results_shown_rev(const struct session *session, const struct run *run);
bool plan_results_show(const struct session *session, const struct job_ref *ref, const cJSON *args,
		       struct reply *reply, GError **err);
