/*
 * What a job's work stands on. That is the checkout, unless its plan has a base, or its earlier
 * rounds or its dependencies were accepted to a branch that the checkout has not taken in.
 */
#pragma once

#include "git/shadow_repo.h"
#include "plan/record.h"

/* What decides that. It borrows from the run's arena, so it may go to another thread. */
struct start_point {
	const char *base;    /* the commit of the plan's base, or NULL */
	GPtrArray *landings; /* as landings_below() gives them */
};
/* In all of these, a NULL job stands for the whole plan. */
struct start_point start_point_of(const struct run *run, const struct job *job);
void start_point_clear(struct start_point *point);
AUTOCLEAR(StartPoint, start_point, start_point_clear)

/*
 * The tree that stands in for `snapshot`, with all accepted work that the job depends on. It may
 * take the shadow repository's lock. The caller frees.
 */
char *start_point_tree(const struct start_point *point, const struct shadow_repo *repo,
		       const char *snapshot, GError **err);
/* Both steps in one. */
char *start_tree(const struct shadow_repo *repo, const struct run *run, const struct job *job,
		 const char *snapshot, GError **err);
/* The branch that this tree is the tip of, or NULL. It may take that lock too. */
const char *start_branch(const struct shadow_repo *repo, const struct run *run,
			 const struct job *job);

/* What has landed of the job and of all that it depends on, oldest first: const struct landing. */
GPtrArray *landings_below(const struct run *run, const struct job *job);
/* Whether a landing on a branch is in a commit with this tree, by a merge or as the same change. */
bool landing_is_in(const struct shadow_repo *repo, const struct landing *landed, const char *commit,
		   const char *tree);
