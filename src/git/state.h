/* Questions about the user's repository, all answered by git. None of them changes it. */
#pragma once

#include "git/shadow_repo.h"
#include "plan/check.h"

#define BRANCH_DETACHED "HEAD"

/* The branch, BRANCH_DETACHED, or NULL outside a repository. The caller frees. */
char *checkout_branch(const char *root);
/* The commit that is checked out, or NULL if there is none. The caller frees. */
char *checkout_commit_id(const char *root);
/* Whether that commit is the one that is checked out, or one of its ancestors. */
bool checkout_descends_from(const char *root, const char *commit);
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
const char *checkout_why_no_commit(const struct shadow_repo *repo,
				   const struct file_changes *changes);
/*
 * ERR_CONFLICT if an added file would take the place of something that git tracks and that is not
 * on disk, and so was in no snapshot: a submodule that is not checked out, or a file that a sparse
 * checkout leaves out.
 */
bool checkout_check_tracked(const struct shadow_repo *repo, const struct file_changes *changes,
			    GError **err);

/* Whether a tag of `git ls-files -v` stands for skip-worktree or assume-unchanged. */
bool checkout_tag_is_unwatched(char tag);

/*
 * What the user has not committed of `tree`, which was just made from the checkout, and which of
 * their edits it lacks.
 */
struct uncommitted checkout_find_uncommitted(const struct shadow_repo *repo, const char *tree);

/* The workspace's path from the repository's top, which is empty at the top. */
const char *checkout_folder(const struct shadow_repo *repo);
/* A path from the repository's top as one from the workspace's root; NULL if it lies outside. */
const char *checkout_inner_path(const struct shadow_repo *repo, const char *path);

struct changed_paths;
/* It takes `files`, which is a set such as file_changes_paths() gives. */
struct changed_paths *changed_paths_new(GHashTable *files);
/* Whether one of the files is `path`, lies below it, or is in its way. */
bool changed_paths_overlap(const struct changed_paths *changed, const char *path);
void changed_paths_free(struct changed_paths *changed);
AUTOPTR(ChangedPaths, changed_paths, changed_paths_free)

/*
 * A file with uncommitted work that the changes would delete, or put back as it was committed; or
 * NULL. A worker does that with `git reset --hard` or `git clean`. The path is borrowed.
 */
const char *checkout_edit_lost_to(const struct shadow_repo *repo,
				  const struct file_changes *changes);
