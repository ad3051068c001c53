/*
 * The remote "origin" of the user's repository. Unlike git.h this is the user's own git, with their
 * credentials, ssh command and hooks. It has no terminal, so where it would ask it fails, and it
 * has a time limit. No ref of the user's repository moves, except as a push itself moves them.
 */
#pragma once

#include "git/shadow_repo.h"

#define ORIGIN "origin"

struct origin_link {
	const struct shadow_repo *repo; /* its `top` is not NULL */
	const char *remote; /* ORIGIN; where that is a fork, the original is read this way too */
	const struct event *cancel;
};

struct origin_branches {
	GHashTable *tips; /* the commit of each branch, by name */
	char *main;	  /* the default branch, or NULL */
};
bool origin_list(const struct origin_link *link, struct origin_branches *branches, GError **err);
void origin_branches_clear(struct origin_branches *branches);
AUTOCLEAR(OriginBranches, origin_branches, origin_branches_clear)

/* NULL if origin has no such branch, or if `branch` is NULL. */
const char *origin_tip(const struct origin_branches *branches, const char *branch);
/* Fetches the branch, unless we have `commit`, which was its tip, and all of its history. */
bool origin_fetch(const struct origin_link *link, const char *branch, const char *commit,
		  GError **err);
/* Moves or makes origin's branch, and nothing else. It never forces. */
bool origin_push(const struct origin_link *link, const char *commit, const char *branch,
		 GError **err);

/* The branch of origin that a local one follows, or NULL. The caller frees. */
char *origin_upstream(const struct origin_link *link, const char *branch);
/* The subjects of the commits that `commit` has and `other` lacks, the newest first. Never NULL. */
char **origin_subjects_ahead(const struct shadow_repo *repo, const char *commit, const char *other);
