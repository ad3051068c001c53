/* Finds the files of a tree that a text names or imports. */
#pragma once

#include "workcopy/sources.h"

/* A file's text, with the lines that import other files apart. */
struct split_text {
	char *imports, *rest;
};

struct mentions {
	const char *root; /* of the checkout */
	GRegex *import_line;
	GHashTable *by_name, *by_stem; /* the tree's paths, as a GPtrArray for each */
	GHashTable *texts;	       /* of struct split_text, by full path */
};

/* `sources` must outlive the result, and every path that these functions add to an array. */
struct mentions mentions_index(const struct sources *sources);
void mentions_clear(struct mentions *mentions);
AUTOCLEAR(Mentions, mentions, mentions_clear)

/* It is empty for a symlink, which a worker may have pointed anywhere, and ends at a NUL. */
char *mentions_read(const char *folder, const char *path);
const struct split_text *mentions_text(const struct mentions *mentions, const char *folder,
				       const char *path);

/* Whether `text` has `name` as a whole word. */
bool text_mentions(const char *text, const char *name);
/* Adds to `paths` those of the tree's files whose name is in `text`, each once. */
void mentions_add_named(const struct mentions *mentions, GPtrArray *paths, const char *text);
/*
 * Adds the files that those in `paths` import or name in the checkout, and theirs in turn. It does
 * not look into build files and documents, which speak of many files that they do not read, nor
 * into those of the list `skipped` in data/warm.yaml, which may be NULL.
 */
void mentions_add_helpers(const struct mentions *mentions, GPtrArray *paths, const char *skipped);

/* Returns the list of the checkout's files that hold any of these lines, or NULL if git fails. */
GString *mentions_search(const struct shadow_repo *repo, const GString *lines);
