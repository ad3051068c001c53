/* Questions about the user's repository, all answered by git. None of them changes it. */
#pragma once

#include "git/shadow_repo.h"

#define BRANCH_DETACHED "HEAD"

/* The branch, BRANCH_DETACHED, or NULL outside a repository. The caller frees. */
char *checkout_branch(const char *root);
bool checkout_has_branch(const struct shadow_repo *repo, const char *branch);

/* Where the checkout is. Both are NULL if the workspace is in no repository. */
struct git_head {
	char *branch;
	char *commit; /* NULL before the branch's first commit */
};
void git_head_read(struct git_head *head, const struct shadow_repo *repo);
void git_head_clear(struct git_head *head);
AUTOCLEAR(GitHead, git_head, git_head_clear)

/* In words, the merge, rebase or the like that git has stopped in; or NULL. */
const char *checkout_under_way(const struct shadow_repo *repo);
/* Why a commit of these files would not be ours alone, or NULL. Ask before they are written. */
const char *checkout_why_no_commit(const struct shadow_repo *repo, const cJSON *changes);
/*
 * ERR_CONFLICT if an added file would take the place of something that git tracks and that is not
 * on disk, and so was in no snapshot: a submodule that is not checked out, or a file that a sparse
 * checkout leaves out.
 */
bool checkout_check_tracked(const struct shadow_repo *repo, const cJSON *changes, GError **err);

/*
 * Sets {uncommitted: [path], uncommittedCount} in `record` for the user's uncommitted edits, new
 * files and deletions that are part of `tree`, which was just made from the checkout.
 */
void checkout_note_uncommitted(const struct shadow_repo *repo, const char *tree, cJSON *record);
/* Those of such a record as one line, which the caller frees; NULL if there are none. */
char *uncommitted_describe(const cJSON *record);

/* A path from the repository's top as one from the workspace's root; NULL if it lies outside. */
const char *checkout_inner_path(const struct shadow_repo *repo, const char *path);
/* Whether one of the changes is to `path`, to a file below it, or to a file in its way. */
struct changed_paths;
struct changed_paths *changed_paths_new(const cJSON *changes, const char *status);
bool changed_paths_overlap(const struct changed_paths *changed, const char *path);
void changed_paths_free(struct changed_paths *changed);
AUTOPTR(ChangedPaths, changed_paths, changed_paths_free)
