/*
 * Finds the secrets among the old versions of files. Reading every version would take far longer
 * than making a copy, so these are looked at:
 *
 * - Each version of a file with a secret's name. While the file is still tracked, the name says
 *   little, so only a key or a token in the old version counts.
 * - The last version of any other file that HEAD no longer has. If that is a secret, all are.
 */
#pragma once

#include "git/withheld/objects.h"

/* The files of a commit. Its strings point into `entries`. */
struct head_files {
	GString *entries;
	GHashTable *id_by_path, *ids;
};
/* `entries` is the output of `git ls-tree -r -z`. */
struct head_files head_files_parse(const GString *entries);
void head_files_clear(struct head_files *files);
AUTOCLEAR(HeadFiles, head_files, head_files_clear)

/* `objects` are listed newest first. Returns pointers to the secret ones, or NULL on failure. */
GPtrArray *old_secrets_find(const struct git *git, const struct head_files *head, GArray *objects,
			    GError **err);
/* Whether a secret of `before` is gone from `head`. It says so too if git cannot tell. */
bool old_secrets_were_removed(const struct git *git, const struct head_files *before,
			      const struct head_files *head);
