/*
 * Keeps the old secrets that old_secrets.h finds out of a pack of the history. Each gets a
 * replacement, as in git-replace(1), which is a line that says so. The folders that held it get
 * replacements that hold that line, since git would otherwise take the file for modified in a
 * checkout of an old commit, and `git bisect` would stop there. Commits keep their ids.
 */
#pragma once

#include "git/withheld/old_secrets.h"

struct withholding {
	const struct head_files *head; /* nothing that it has is withheld */
	/* By id: the path of each withheld blob, or "" for a folder. It owns its strings. */
	GHashTable *replaced;
};

/*
 * Turns `listing`, from `git rev-list --objects`, into the list of what the pack may hold, and
 * makes the replacements in `git->dir`. Returns a record of those that are new, or NULL on failure.
 */
GString *withhold_secrets(const struct git *git, struct withholding *withholding, GString *listing,
			  GError **err);
/* Adds what the record of an earlier pack lists to `replaced`. */
void withhold_read_record(struct withholding *withholding, const char *record);
/* Appends the record's lines for packed-refs. */
void withhold_add_refs(const char *record, GString *refs);
/* Returns the path of a withheld file whose id is in `text`, or NULL. The caller frees. */
char *withhold_find_named(const char *record, const char *text);
/* Whether HEAD has a file again that was withheld. */
bool withhold_is_outdated(const struct withholding *withholding);
