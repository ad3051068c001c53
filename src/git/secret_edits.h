/*
 * Tracked files in which the user has a secret that HEAD's version lacks, or which have become hard
 * links to a secret. A snapshot holds their committed version, also after a rename, unless the
 * configuration's copyIgnored names them. A new file is let in if its secret was added to git on
 * purpose, and otherwise counts as untracked.
 *
 * The snapshot calls the first six in order, under the shadow repository's lock.
 */
#pragma once

#include "git/shadow_repo.h"

struct secret_edits;

/* `root` is the open workspace, which must outlive the result. */
struct secret_edits *secret_edits_new(const struct shadow_repo *repo, int root);
/*
 * Looks at one repository. `prefix` is its folder from the workspace, which is empty for the
 * workspace's own. `tracked` is a set that holds its files in this snapshot, and `changed` has
 * those that have changed since the last one. Both hold paths from the workspace.
 */
bool secret_edits_find(struct secret_edits *edits, const char *prefix, GHashTable *tracked,
		       const GPtrArray *changed, GError **err);
bool secret_edits_include(const struct secret_edits *edits, const char *path);
/* Hands over the list of the files that the last search found to count as untracked. */
GString *secret_edits_take_untracked(struct secret_edits *edits);
/* The committed versions of all that were found, for `git update-index -z --index-info`. */
const GString *secret_edits_entries(const struct secret_edits *edits);
/* Records what was found, once the snapshot is written. */
bool secret_edits_record(const struct secret_edits *edits, GError **err);
void secret_edits_free(struct secret_edits *edits);

/* The set of those that the last snapshot found. The caller frees. */
GHashTable *secret_edits_recall(const struct shadow_repo *repo);
/* The same as a sorted list, or NULL if there are none. */
char **secret_edits_list(const struct shadow_repo *repo);
