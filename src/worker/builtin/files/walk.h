/* Lists what is in a folder of the copy, or of the saved output, without following symlinks. */
#pragma once

#include "worker/builtin/file_tools.h"

enum walk_kind {
	WALK_FILE,
	WALK_FOLDER,
	WALK_OTHER, /* such as a symlink */
};

struct walk_entry {
	char *path; /* from the root */
	enum walk_kind kind;
	int depth;	 /* 1 for what is directly in the folder */
	bool is_ignored; /* it is no part of the project; such a folder is not entered */
};

/*
 * What is below `use->path`, down to `most_depth`, as a new array of struct walk_entry. The upper
 * levels come first, each sorted. Nothing counts as ignored where that path itself is, because the
 * model has then asked for it. A path that is no folder gives itself, at depth 0.
 */
GArray *walk_folder(const struct tool_use *use, int root, int most_depth, GError **err);

static inline const struct walk_entry *walk_entry_at(const GArray *entries, guint index)
{
	return &g_array_index(entries, struct walk_entry, index);
}
