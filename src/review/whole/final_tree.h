/* The tree that a plan's waiting results make together. */
#pragma once

#include "git/shadow_repo.h"
#include "plan/run.h"

struct final_tree {
	char *from;	/* what they would land on, as it is now */
	char *to;	/* that, with all of them; it has markers where they conflict */
	char *conflict; /* a sentence about the first that conflicts, or NULL */
};

/* Merges the `const struct job *` of `writers` in their order. It takes a snapshot. */
bool final_tree_make(struct final_tree *tree, const struct shadow_repo *repo, const struct run *run,
		     const GPtrArray *writers, GError **err);
/* What these writers last made, whatever the checkout holds by now. False if that is not known. */
bool final_tree_recall(struct final_tree *tree, const struct workspace *workspace,
		       const struct run *run, const GPtrArray *writers);
void final_tree_clear(struct final_tree *tree);
AUTOCLEAR(FinalTree, final_tree, final_tree_clear)
