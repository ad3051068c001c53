/*
 * The helper job that runs a plan's checks on its final tree. It has no record of its own that asks
 * for it: it is queued when the last task ends and several writers wait, and it leaves the run when
 * that no longer holds. So no process can see the plan at rest before the job exists.
 */
#pragma once

#include "plan/record.h"

/* The job, or NULL. */
struct job *check_job_find(const struct run *run);
/* The name of the job and of its log. The caller frees. */
char *check_job_id(const struct run *run);
/* The job's reason when this check has failed. The caller frees. */
char *check_job_failure(const struct check *failed);
/* Queues, stops or removes the job. Call it after each record is applied. */
void check_job_follow(struct run *run, const struct record *record);
