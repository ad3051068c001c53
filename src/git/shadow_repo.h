/*
 * Our own git directory in the state folder: snapshots of the workspace, workers' results, and
 * the diffs and merges between them. Trees are named by their ids. Files are stored byte for
 * byte, whatever the project's attributes say, and nothing in it depends on the user's repository.
 * Any thread may use a shadow repository; results are the caller's.
 */
#pragma once

#include "board/workspace.h"
#include "git/git.h"
#include "plan/file_change.h"

#define SHADOW_LANDING_TEMP ".dshboard-landing" /* never part of a snapshot */
#define SHADOW_INDEX "snapshot-index"		/* in `dir`: that of the last snapshot */
#define SHADOW_ATTRIBUTES "* -text -eol -filter -ident -working-tree-encoding !diff !merge\n"

struct shadow_repo {
	const struct workspace *workspace;
	char *dir;
	char *writer_lock; /* for each git that changes an index or a branch under shadow_lock() */
	char *top;	   /* of the user's repository, or NULL if the workspace is in none */
	char *git_dir;	   /* that of the user's work tree, with `top` */
	char *objects;	   /* that repository's, if they are of our format */
};

/* Refuses the home folder and those above it. */
struct shadow_repo *shadow_open(const struct workspace *workspace, GError **err);
void shadow_free(struct shadow_repo *repo);
AUTOPTR(ShadowRepo, shadow_repo, shadow_free)

/* For running git on it, with no files. */
struct git shadow_git(const struct shadow_repo *repo);
/* False if git failed, so that `said` is NULL. If one of the trees is gone, `err` then says so. */
bool shadow_git_succeeded(const struct shadow_repo *repo, const GString *said,
			  const char *const trees[2], GError **err);

/*
 * Keeps snapshots and landings apart, across processes. It also waits for any git that a killed
 * holder left running. Closing the result releases it.
 */
int shadow_lock(const struct shadow_repo *repo, GError **err);
/*
 * The workspace as the user has it, without .dsh, ignored files or untracked secrets. A tracked
 * file with a secret that is not committed is as in HEAD. The second is for a caller that holds the
 * lock.
 */
char *shadow_snapshot(const struct shadow_repo *repo, GError **err);
char *shadow_snapshot_locked(const struct shadow_repo *repo, GError **err);

/* Whether `path`, from the folder `root`, is a file or symlink that lies behind no symlink. */
bool shadow_can_hold(int root, const char *path);

/* The start of a file in a tree, following symlinks inside it; NULL if there is none. */
char *shadow_read(const struct shadow_repo *repo, const char *tree, const char *path, size_t limit);
/* A commit of the tree. `parent` may be NULL. */
char *shadow_commit(const struct shadow_repo *repo, const char *tree, const char *parent,
		    GError **err);
/* Saves work under refs/work/NAME. */
bool shadow_keep(const struct shadow_repo *repo, const char *name, const char *base,
		 const char *tree, GError **err);
/* Repacks, and drops what is over an hour old and in neither saved work nor the last snapshot. */
bool shadow_compact(const struct shadow_repo *repo, GError **err);
/* Copies into `folder` a pack of exactly this tree's objects, if the first snapshot left one. */
bool shadow_copy_pack(const struct shadow_repo *repo, const char *tree, const char *folder);

struct merge_result {
	char *tree;	 /* with markers where there are conflicts */
	char *conflicts; /* their paths, or NULL */
	GArray *paths;	 /* the same as struct conflicted_path of git/merge.h, or NULL */
};
bool shadow_merge(const struct shadow_repo *repo, const char *base, const char *ours,
		  const char *theirs, struct merge_result *merge, GError **err);
void merge_result_clear(struct merge_result *merge);
AUTOCLEAR(MergeResult, merge_result, merge_result_clear)

/* A file that is text but for some NULs is not binary, here or in a patch. */
struct file_changes *shadow_changes(const struct shadow_repo *repo, const char *from,
				    const char *to, GError **err);
/* The same without lines and renames, for which the changed files must be read. */
struct file_changes *shadow_changes_uncounted(const struct shadow_repo *repo, const char *from,
					      const char *to, GError **err);
/* Marks the renames among those, as the patch shows them. */
bool shadow_find_renames(const struct shadow_repo *repo, const char *from, const char *to,
			 struct file_changes *changes, GError **err);
/* Marks as a rename each new file that has the content of any file in `from`, if it has content. */
bool shadow_find_copies(const struct shadow_repo *repo, const char *from, const char *to,
			struct file_changes *changes, GError **err);
/* Reads the output of `git diff-tree -r -z --raw --no-renames`. */
struct file_changes *git_parse_changes(const GString *raw);
/* The unified diff, into `sink`. Unlike a list of changes, it shows a rename as one. */
bool shadow_patch(const struct shadow_repo *repo, const char *from, const char *to,
		  const struct sink *sink, GError **err);
/* Its first `limit` bytes. */
char *shadow_patch_text(const struct shadow_repo *repo, const char *from, const char *to,
			size_t limit, GError **err);
/* `tree`, with these paths and all below them as they are in `base`. */
char *shadow_drop(const struct shadow_repo *repo, const char *base, const char *tree,
		  const char *const *paths, GError **err);
/* The same, but a renamed file that is dropped gets its old name back. */
char *shadow_drop_files(const struct shadow_repo *repo, const char *base, const char *tree,
			const char *const *paths, GError **err);
/* Stores a blob, and returns its id. */
char *shadow_store(const struct shadow_repo *repo, struct span content, GError **err);
/* The second gives `tree` the stored blobs that the first has listed, in place of what was there.
 */
void shadow_entries_add(GString *entries, unsigned mode, const char *blob, const char *path);
char *shadow_put_entries(const struct shadow_repo *repo, const char *tree, const GString *entries,
			 GError **err);
/* `tree`, with that file in place of whatever was at `path`. */
char *shadow_put_file(const struct shadow_repo *repo, const char *tree, const char *path,
		      unsigned mode, struct span content, GError **err);
/* `tree`, with one more plain file. */
char *shadow_add_file(const struct shadow_repo *repo, const char *tree, const char *path,
		      struct span content, GError **err);
