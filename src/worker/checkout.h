/* Changing the user's checkout. Hold the vault's lock from checkout_plan() to checkout_apply(). */
#pragma once

#include "worker/vault.h"

struct delivery {
	char *from, *to; /* the checkout as it is, and as it will be */
	cJSON *changes;
};
void delivery_clear(struct delivery *delivery);
AUTOCLEAR(Delivery, delivery, delivery_clear)

/*
 * Merges the change from `base` to `tree` into the checkout as it is now, without touching it.
 * ERR_CONFLICT if the merge conflicts, or if a file that no snapshot holds is in the way.
 */
bool checkout_plan(const struct vault *vault, const char *base, const char *tree,
		   struct delivery *delivery, GError **err);
/*
 * Replaces each file atomically, and fails at one that has changed since the plan. After a failure
 * or a kill, planning again gives what is left.
 */
bool checkout_apply(const struct vault *vault, const cJSON *changes, GError **err);
/* After such a failure, puts back each file that is as in `to`, and leaves any other. */
void checkout_take_back(const struct vault *vault, const char *from, const char *to);

/* Why a commit of these files would not be ours alone, or NULL. */
const char *checkout_why_no_commit(const struct vault *vault, const cJSON *changes);
/* Commits those files and nothing else, without hooks. Returns the short id. */
char *checkout_commit(const struct vault *vault, const cJSON *changes, const char *message,
		      GError **err);
/* The short id of the commit that is checked out, or NULL if there is none. */
char *checkout_head(const struct vault *vault);
/* The branch, "HEAD" when detached, or NULL outside a repository. */
char *checkout_branch(const char *root);
