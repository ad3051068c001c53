/*
 * Stacks: a task works on top of the results that it depends on, while those still wait in review.
 * Its own result holds only its own change, and is accepted after them. There is no I/O here.
 *
 * A result in review always stands on the present results below it, because restack.h takes it out
 * of review when one of those is redone, edited or discarded. The exception is one that
 * conflicts with them and is merged by hand, which cannot land until that is done.
 */
#pragma once

#include "plan/result.h"

/* Whether a task of the run may start on work that has not been accepted. */
bool stack_is_allowed(const struct run *run);

/* The first task that keeps the job from starting, or NULL. It may be an indirect dependency. */
const struct job *stack_blocker(const struct run *run, const struct job *job);
/* For a job that has a blocker: what it waits for, in words. The caller frees. */
char *stack_explain_wait(const struct run *run, const struct job *job);
/* Its reason, and for a result in review the one right below it. The caller frees. */
char *stack_explain_review(const struct run *run, const struct job *job);
/* Whether a result's checks let others build on it. A person's edit leaves that as it was. */
bool stack_checks_pass(const struct job *job);

/* The files of a writer's result that waits in review, or NULL. */
const char *stack_offered_tree(const struct job *job);
/* The waiting results that the job gets in its copy if it starts now, the lowest first. */
GPtrArray *stack_for_start(const struct run *run, const struct job *job);
/* The waiting results that the job's present work stands on, the lowest first. */
GPtrArray *stack_below(const struct run *run, const struct job *job);
/* The lowest of those, or NULL. */
const struct job *stack_accept_first(const struct run *run, const struct job *job);
/* The tasks that have started on top of the job's last result. */
GPtrArray *stack_above(const struct run *run, const struct job *job);

/*
 * Refuses a writer's result that stands on another which has yet to be accepted, unless that one is
 * among the ids in `landing_with_it`, which may be NULL.
 */
bool stack_may_land(const struct run *run, const struct job *job,
		    const char *const *landing_with_it, GError **err);
