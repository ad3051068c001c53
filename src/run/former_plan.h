/*
 * A merge of the board can take a task out of its plan, or put it in another clone's plan, while
 * this clone has work for it. That work stays the task's, and is found in its former plan.
 */
#pragma once

#include "run/plan_set.h"

/* The run's job for this very card, if the card names another plan or none; otherwise NULL. */
struct job *former_plan_job(const struct run *run, const struct task *card);
/* The same, but only while that job runs or has a result that waits. */
struct job *former_plan_live_job(const struct run *run, const struct task *card);

/* The open plan that has such a live job, or NULL. It stays on the plan set. */
struct open_plan *former_plan_find(struct plan_set *plan_set, const struct task *card);
/* The same for a job that has a result in any state. It reads the finished journals too. */
struct open_plan *former_plan_find_ended(struct plan_set *plan_set, const struct task *card);
