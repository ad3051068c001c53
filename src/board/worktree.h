/*
 * Where a workspace is among the worktrees of its clone. This reads the files that
 * gitrepository-layout(5) describes, since starting git would double the time of a command.
 */
#pragma once

#include "base/error.h"

struct worktree {
	char *git_dir;	 /* the one that all worktrees have in common */
	char *subfolder; /* the workspace below the top of its worktree; "" or starting with a slash
			  */
	char *main_root; /* the same workspace in the main worktree; NULL if the clone is bare */
};

/* `root` is a real path. False unless it is in a clone that has linked worktrees. */
bool worktree_find(struct worktree *worktree, const char *root);
void worktree_clear(struct worktree *worktree);
AUTOCLEAR(Worktree, worktree, worktree_clear)

/* Whether a rebase is under way in the worktree that holds this real path. */
bool worktree_is_rebasing(const char *path);
