/*
 * Which untracked files a snapshot leaves out: secrets, and files inside a nested repository that
 * any repository around them ignores. The snapshot calls the first four in order, under the
 * shadow repository's lock.
 */
#pragma once

#include "git/shadow_repo.h"

#define LEFTOUT_ALL G_MAXUINT /* as the most to name */

struct untracked;

/* `root` is the open workspace, and `lister` the git that lists its files. Both must outlive it. */
struct untracked *untracked_new(const struct shadow_repo *repo, int root, const struct git *lister);
/* `repository` is the folder of the repository that listed the file; "." for the workspace's. */
void untracked_add(struct untracked *untracked, const char *path, const char *repository);
/*
 * The files that may be in the snapshot, as a list of items that the caller frees. A file in
 * `unchanged` that the last snapshot examined is not read again.
 */
GString *untracked_choose(struct untracked *untracked, GHashTable *unchanged, GError **err);
/* Records what was examined and what was left out, once the snapshot is written. */
bool untracked_record(const struct untracked *untracked, GError **err);
void untracked_free(struct untracked *untracked);
AUTOPTR(Untracked, untracked, untracked_free)

/*
 * These name secrets in one line, which the caller frees, or give NULL if there are none. The first
 * names those that the last snapshot left out and `copy_ignored` does not bring, up to `most`.
 * The second names those at the top of the folders that it brings. The third names the tracked
 * files of which the last snapshot has the committed version; see secret_edits.h.
 */
char *leftout_names(const struct shadow_repo *repo, const char *tree, char *const *copy_ignored,
		    guint most);
char *leftout_brought(const struct shadow_repo *repo, const char *tree, char *const *copy_ignored);
char *leftout_edits(const struct shadow_repo *repo);
/*
 * A file that the changes modify or delete and that the last snapshot left out as a secret, or
 * NULL. A merge takes such a file for deleted. The path is borrowed from `changes`, which may be
 * NULL.
 */
const char *leftout_find_changed(const struct shadow_repo *repo,
				 const struct file_changes *changes);
