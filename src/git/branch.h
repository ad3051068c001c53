/*
 * Branches of the user's repository. Nothing here touches the checkout or
 * its index. The workspace must be in a repository, and commits are named by their whole ids.
 */
#pragma once

#include "git/shadow_repo.h"

/* ERR_USAGE unless git allows a branch of this name. */
bool branch_check_name(const struct shadow_repo *repo, const char *branch, GError **err);
/* Its commit, or NULL if there is no such branch. The caller frees. */
char *branch_tip(const struct shadow_repo *repo, const char *branch);
/* ERR_CONFLICT if a work tree has it checked out, or is rebasing it. */
bool branch_check_unused(const struct shadow_repo *repo, const char *branch, GError **err);

/* The commit that a person means by `ref`, which the caller frees. ERR_USAGE if there is none. */
char *commit_resolve(const char *root, const char *ref, GError **err);
/* Whether `commit` is `tip`, or one of its ancestors. Either may be NULL, which gives false. */
bool commit_is_in(const struct shadow_repo *repo, const char *commit, const char *tip);

enum branch_owner {
	BRANCH_FOREIGN,	 /* nothing was ever landed on it */
	BRANCH_MOVED,	 /* something was, but its tip is somebody else's */
	BRANCH_AS_LANDED /* we moved it to its tip */
};
enum branch_owner branch_owner(const struct shadow_repo *repo, const char *branch, const char *tip);

struct branch_move {
	const char *branch;
	const char *from; /* NULL makes the branch */
	const char *to;	  /* NULL deletes it */
	const char *why;  /* its first line goes into the reflog */
};
/* Moves it only if it is still at `from`. Hold the shadow repository's lock. */
bool branch_move(const struct shadow_repo *repo, const struct branch_move *move, GError **err);
/*
 * The same for the branch that is checked out, whose index the caller sees to. No `branch` means a
 * detached HEAD. branch_owner() does not learn of this move.
 */
bool branch_update_ref(const struct shadow_repo *repo, const struct branch_move *move,
		       GError **err);

/*
 * Whether another ref, such as the branch's copy on a remote, holds any of the commits after
 * `parent` up to `commit`. `parent` may be NULL. If git cannot tell, it is taken to be so.
 */
bool branch_shares_commits(const struct shadow_repo *repo, const char *branch, const char *parent,
			   const char *commit);
