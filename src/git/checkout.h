/*
 * Changes the files of the user's checkout. Hold the shadow repository's lock from checkout_plan()
 * to checkout_apply().
 */
#pragma once

#include "git/state.h"

struct landing_plan {
	char *from, *to;	       /* the checkout as it is, and as it will be */
	struct file_changes *changes;  /* between those two */
	struct file_changes *accepted; /* all of the change, also what the checkout has already */
	GPtrArray *bases; /* the trees other than `from` that the change was made on, or NULL */
	bool conflicts;	  /* planning failed because the merge conflicts */
};
void landing_plan_clear(struct landing_plan *plan);
AUTOCLEAR(LandingPlan, landing_plan, landing_plan_clear)
/* Call this once `from` is set. */
void landing_plan_add_base(struct landing_plan *plan, const char *base);

/*
 * Merges the change from `base` to `tree` into the checkout as it is now, without touching it.
 * ERR_CONFLICT if the merge conflicts, or if something that no snapshot holds is in the way.
 * The plan's trees may hold secrets that the user has not committed, so no copy may be made of
 * them.
 */
bool checkout_plan(const struct shadow_repo *repo, const char *base, const char *tree,
		   struct landing_plan *plan, GError **err);
/* The last step of that, for a plan that is filled in: it deals with what no snapshot holds. */
bool checkout_fit_plan(const struct shadow_repo *repo, struct landing_plan *plan, GError **err);
/*
 * For a plan that was made from a snapshot, in which a file with an uncommitted secret stands as it
 * is committed. ERR_CONFLICT if the user's own version lacks a part of the change from `base` to
 * `tree`, which the plan would take for made already.
 */
bool checkout_check_held_back(const struct shadow_repo *repo, const struct landing_plan *plan,
			      const char *base, const char *tree, GError **err);
/*
 * For a plan whose merge of `changes` conflicts. If one of their files is missing from the snapshot
 * only for its secret, no worker can merge it, so the error is replaced by one that says so.
 */
void checkout_blame_secret(const struct shadow_repo *repo, const struct file_changes *changes,
			   struct landing_plan *plan, GError **err);
/*
 * Replaces each file atomically, and fails at one that has changed since the plan or is open for
 * writing. After a failure or a kill, planning again gives what is left.
 */
bool checkout_apply(const struct shadow_repo *repo, const struct landing_plan *plan, GError **err);
/* Call this after a kill, before planning again; see checkout_file_recover(). */
bool checkout_recover(const struct shadow_repo *repo, const char *from, const char *to,
		      GError **err);
/* After a failure to apply, puts back each file that is as in `to`, and leaves any other. */
bool checkout_take_back(const struct shadow_repo *repo, const char *from, const char *to,
			GError **err);
/* Whether each file that the changes add or modify has its new content in the checkout. */
bool checkout_holds(const struct shadow_repo *repo, const struct file_changes *changes);
