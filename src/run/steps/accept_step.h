/*
 * The step of the history that lets `undo` take an acceptance back. It is written after the
 * journal's record, so a marker file stands for it meanwhile. The process keeps the marker locked,
 * and one that nobody locks was left by a process that died before it had written the step.
 */
#pragma once

#include "run/plan_set.h"

/*
 * Call before a landing is recorded as begun, and again before it is recorded as done, which
 * another process may do. Without room for a marker, it goes without.
 */
void accept_step_promise(const struct open_plan *open_plan, const struct landing *landing);
/* Writes the step for a job that has passed, and moves its card. `by` is as in struct author. */
bool accept_step_write(struct plan_set *plan_set, const struct open_plan *open_plan,
		       const char *job, const char *by, GError **err);
/*
 * For a landing that is given up, or whose caller has written a step of its own, as redo does.
 * `landing` may be NULL.
 */
void accept_step_withdraw(const struct open_plan *open_plan, const struct landing *landing);
/* ERR_CONFLICT while a landing is unfinished, since `undo` would then take an older step. */
bool accept_step_check_none_is_due(const struct workspace *workspace, GError **err);
/* Writes the steps that dead processes had promised. Call without the store's lock. */
void accept_step_recover(const struct workspace *workspace);
