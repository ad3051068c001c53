/*
 * Accepts results and lands them. A landing is journalled before a file is touched, so one
 * that was cut off is finished by the next accept or the next scheduler. These wait for git, and
 * for verify commands where the target has moved.
 */
#pragma once

#include "review/order.h"

/* On success the reason of each job says what was done. */
bool accept_result(struct plan_set *plan_set, struct open_plan *open_plan,
		   const struct acceptance_order *order, GError **err);
/*
 * Whether an error of accept_result() or accept_undo() means that the target was changed as asked
 * and only the journal is behind. After any other error nothing has changed.
 */
bool accept_has_landed(const GError *error);
/*
 * Applies the reverse diff, and puts the result, and those that landed with it, back in review; the
 * job's reason says what was done. ERR_CONFLICT if it conflicts, or if the acceptance was made on
 * another branch.
 */
bool accept_undo(struct open_plan *open_plan, const char *job, GError **err);
/* Finishes the landings on the plan set that were cut off. */
void accept_recover(struct plan_set *plan_set);

/* The usual message of its commit. The caller frees. */
char *accept_message(const struct board *board, const struct job *job);
/* Numbers the subject of a further commit to the job's pull request, so that no two read alike. */
void accept_mark_follow_up(GString *subject, const struct job *job);
