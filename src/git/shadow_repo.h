/*
 * Our own git directory in the state folder: snapshots of the workspace, workers' results, and
 * the diffs and merges between them. Trees are named by their ids. Files are stored byte for
 * byte, whatever the project's attributes say, and nothing in it depends on the user's repository.
 * Any thread may use a vault; results are the caller's.
 */
#pragma once

#include "board/workspace.h"
#include "git/git.h"

#define VAULT_LANDING_TEMP ".dshboard-landing" /* never part of a snapshot */
#define VAULT_INDEX "snapshot-index"	       /* in `dir`: that of the last snapshot */
#define VAULT_ATTRIBUTES "* -text -eol -filter -ident -working-tree-encoding !diff !merge\n"

struct vault {
	const struct workspace *workspace;
	char *dir;
	char *top;     /* of the user's repository, or NULL if the workspace is in none */
	char *objects; /* that repository's, if they are of our format */
};

/* Refuses the home folder and those above it. */
struct vault *vault_open(const struct workspace *workspace, GError **err);
void vault_free(struct vault *vault);
AUTOPTR(Vault, vault, vault_free)

/* For running git on it, with no files. */
struct git vault_git(const struct vault *vault);
/* Whether `said` is an output. Where git failed for want of one of these trees, `err` says so. */
bool vault_had_trees(const struct vault *vault, const GString *said, const char *const trees[2],
		     GError **err);

/* Keeps snapshots and landings apart, across processes. Closing the result releases it. */
int vault_lock(const struct vault *vault, GError **err);
/*
 * The workspace as the user has it, without .dsh, ignored files, or untracked files with the usual
 * names of secrets. The second is for a caller that holds the lock.
 */
char *vault_snapshot(const struct vault *vault, GError **err);
char *vault_snapshot_locked(const struct vault *vault, GError **err);

/* Whether `path`, from the folder `root`, is a file or symlink that lies behind no symlink. */
bool vault_can_hold(int root, const char *path);

/* The start of a file in a tree, following symlinks inside it; NULL if there is none. */
char *vault_read(const struct vault *vault, const char *tree, const char *path, size_t limit);
char *vault_commit(const struct vault *vault, const char *tree, const char *parent, GError **err);
/* Saves work under refs/work/NAME. */
bool vault_keep(const struct vault *vault, const char *name, const char *base, const char *tree,
		GError **err);
/* Repacks, and drops what is over an hour old and in neither saved work nor the last snapshot. */
bool vault_compact(const struct vault *vault, GError **err);
/* Copies into `folder` a pack of exactly this tree's objects, if the first snapshot left one. */
bool vault_copy_pack(const struct vault *vault, const char *tree, const char *folder);

struct blend {
	char *tree;	 /* with markers where there are conflicts */
	char *conflicts; /* their paths, or NULL */
};
bool vault_merge(const struct vault *vault, const char *base, const char *ours, const char *theirs,
		 struct blend *merge, GError **err);
void blend_clear(struct blend *merge);
AUTOCLEAR(Blend, blend, blend_clear)

/*
 * [{path, status: A|M|D|T, mode, oldMode, blob, oldBlob, added, removed, binary?}], without
 * renames. A file that is text but for some NULs is not binary, here or in a patch.
 */
cJSON *vault_changes(const struct vault *vault, const char *from, const char *to, GError **err);
/* The same without the last three, for which every changed file must be read. */
cJSON *vault_changes_uncounted(const struct vault *vault, const char *from, const char *to,
			       GError **err);
/* Such a list from the output of `git diff-tree -r -z --raw --no-renames`. */
cJSON *changes_parse(const GString *raw);
bool change_is(const cJSON *change, const char *status);
/* The set of their paths, which it borrows; with no `status`, of all. */
GHashTable *changes_paths(const cJSON *changes, const char *status);
/* The unified diff, into `sink`. */
bool vault_patch(const struct vault *vault, const char *from, const char *to,
		 const struct sink *sink, GError **err);
/* Its first `limit` bytes. */
char *vault_patch_text(const struct vault *vault, const char *from, const char *to, size_t limit,
		       GError **err);
/* `tree`, with these paths and all below them as they are in `base`. */
char *vault_drop(const struct vault *vault, const char *base, const char *tree,
		 const char *const *paths, GError **err);
