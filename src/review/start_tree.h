/*
 * What a job's work stands on. That is the checkout, unless its plan has a base, or its earlier
 * rounds or its dependencies were accepted to a branch that the checkout has not taken in. A branch
 * that the user has deleted counts as taken in, unless its pull request is open. Until the checkout
 * has the merge of a request, that commit stands in for the request's branch.
 *
 * A NULL job stands for the whole plan. Do not hold the shadow repository's lock, unless a function
 * says that you may.
 */
#pragma once

#include "git/shadow_repo.h"
#include "plan/record.h"

/* What decides that. It borrows from the run's arena, so it may go to another thread. */
struct start_point {
	const char *base;     /* the commit of the plan's base, or NULL */
	GPtrArray *landings;  /* of the job and all that it depends on in its plan, oldest first */
	GPtrArray *awaited;   /* the ids of the cards outside the plan that those depend on */
	GHashTable *requests; /* the pull request of each landing that was pushed to one */
};
struct start_point start_point_of(const struct run *run, const struct job *job);
void start_point_clear(struct start_point *point);
AUTOCLEAR(StartPoint, start_point, start_point_clear)

/* False if it is sure to be the checkout. There is no I/O. */
bool start_point_may_differ(const struct start_point *point);
/* Whether it is the checkout now, so that the user's uncommitted edits are part of it. */
bool start_point_is_checkout(const struct start_point *point, const struct shadow_repo *repo);
/* The tree that stands in for `snapshot`, with all accepted work that is needed. The caller frees.
 */
char *start_point_tree(const struct start_point *point, const struct shadow_repo *repo,
		       const char *snapshot, GError **err);
/* The commit of that tree, or NULL if it is the checkout's. `snapshot` may be NULL. The caller
 * frees. */
char *start_point_commit(const struct start_point *point, const struct shadow_repo *repo,
			 const char *snapshot);
/*
 * Refuses a place to land, which is a commit with this tree, if it lacks needed work that is on a
 * branch. You may hold the lock.
 */
bool start_point_check_place(const struct start_point *point, const struct shadow_repo *repo,
			     const char *commit, const char *tree, GError **err);

/* These make the point themselves. */
char *start_tree(const struct shadow_repo *repo, const struct run *run, const struct job *job,
		 const char *snapshot, GError **err);
char *start_commit(const struct shadow_repo *repo, const struct run *run, const struct job *job);
/* The branch that the work stands on, if its own plan landed there; or NULL. */
const char *start_branch(const struct shadow_repo *repo, const struct run *run,
			 const struct job *job);
/* The tip of the branch that it stands on, whichever plan landed there; or NULL. The caller frees.
 */
char *start_branch_tip(const struct shadow_repo *repo, const struct run *run,
		       const struct job *job);
