/*
 * Bringing results into the checkout. A landing is journalled before a file is touched, so one
 * that was cut off is finished by the next accept or the next scheduler. These wait for git, and
 * for verify commands where the checkout has moved.
 */
#pragma once

#include "base/event.h"
#include "run/plan_set.h"

struct acceptance_order {
	const char *job;
	const char *message; /* of the commit; NULL for accept_message()'s */
	const char *tree;    /* only if these are still its files; may be NULL */
	bool force;	     /* although a verify command failed */
	const struct event *cancel;
	bool by_policy;	 /* `acceptance: checks` lands it, and no person has looked */
	const char *rev; /* only if result_rev() still gives this; may be NULL */
};

/* On success the job's reason says what was done. */
bool accept_result(struct plan_set *plan_set, struct open_plan *open_plan,
		   const struct acceptance_order *order, GError **err);
/*
 * Whether an error of accept_result() or accept_undo() means that the checkout was changed as asked
 * and only the journal is behind. After any other error nothing has changed.
 */
bool accept_has_landed(const GError *error);
/*
 * Applies the reverse diff, and puts the result back in review; the job's reason says what was
 * done. ERR_CONFLICT if it conflicts, or if the acceptance was made on another branch.
 */
bool accept_undo(struct open_plan *open_plan, const char *job, GError **err);
/* Finishes the landings on the plan set that were cut off. */
void accept_recover(struct plan_set *plan_set);

/* The caller frees. */
char *accept_message(const struct board *board, const struct job *job);

/* Takes files out of a result that waits in review. */
bool result_drop_files(struct open_plan *open_plan, const char *job, const char *const *paths,
		       GError **err);
/* A folder with the result's files, made if need be, for a person to look at and edit. */
char *result_open_folder(struct open_plan *open_plan, const char *job, GError **err);
/* Makes what is in that folder the result, and removes the folder. */
bool result_take_edits(struct open_plan *open_plan, const char *job, GError **err);
