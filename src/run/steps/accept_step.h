/*
 * The step of the history that lets `undo` take an acceptance back. It is written after the
 * journal's record, so a marker file stands for it meanwhile. The process keeps the marker locked,
 * and one that nobody locks was left by a process that died before it had written the step.
 */
#pragma once

#include "run/plan_set.h"

/* Call before the landing is recorded as done. Without room for a marker, it goes without. */
void accept_step_promise(const struct open_plan *open_plan, const struct landing *landing);
/* Writes the step for a job that has passed, and moves its card. `by` is as in struct author. */
bool accept_step_write(struct plan_set *plan_set, const struct open_plan *open_plan,
		       const char *job, const char *by, GError **err);
/* For a caller that has written a step of its own for the job's landing, as redo does. */
void accept_step_withdraw(const struct open_plan *open_plan, const char *job);
/* Writes the steps that dead processes had promised. Call without the store's lock. */
void accept_step_recover(const struct workspace *workspace);
