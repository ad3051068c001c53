/* A unified diff in a file, as rows to show. It is indexed a slice at a time. */
#pragma once

#include "base/json_scan.h"

enum patch_kind {
	PATCH_FILE,
	PATCH_REMARK, /* a mode, a binary file, a missing final line feed */
	PATCH_HUNK,
	PATCH_CONTEXT,
	PATCH_ADDED,
	PATCH_REMOVED,
};

struct patch_row {
	gsize offset;
	guint file;	   /* the row of its file's heading */
	guint number : 28; /* of its line: in the old file if it is removed, else in the new */
	guint kind : 4;
};

struct patch {
	GMappedFile *file;
	GArray *rows;
	gsize read;
	guint heading, old_number, new_number;
	bool in_hunk;
};

struct patch *patch_open(const char *path, GError **err);
void patch_free(struct patch *patch);
AUTOPTR(Patch, patch, patch_free)
/* Indexes up to that many more lines, and tells whether any are left. */
bool patch_read(struct patch *patch, guint lines);

static inline const struct patch_row *patch_at(const struct patch *patch, guint row)
{
	return &g_array_index(patch->rows, struct patch_row, row);
}

/* The caller frees these. At most `limit` bytes of the row, with its sign, made visible. */
char *patch_text(const struct patch *patch, guint row, gsize limit);
char *patch_path(const struct patch *patch, guint row);
