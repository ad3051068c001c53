/*
 * Tracked files in which the user has a secret that HEAD's version lacks. A snapshot holds their
 * committed version, unless the configuration's copyIgnored names them. A file that HEAD has
 * under no name was added to git on purpose, and is let in.
 *
 * The snapshot calls the first five in order, under the shadow repository's lock.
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
/* The committed versions of all that were found, for `git update-index -z --index-info`. */
const GString *secret_edits_entries(const struct secret_edits *edits);
/* Records what was found, once the snapshot is written. */
bool secret_edits_record(const struct secret_edits *edits, GError **err);
void secret_edits_free(struct secret_edits *edits);

/* The set of those that the last snapshot found. The caller frees. */
GHashTable *secret_edits_recall(const struct shadow_repo *repo);
/* The same as a sorted list, or NULL if there are none. */
char **secret_edits_list(const struct shadow_repo *repo);
