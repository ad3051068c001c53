/* A unified diff as git writes it, divided into files and rows. It is indexed a slice at a time. */
#pragma once

#include "base/json_scan.h"

enum patch_kind {
	PATCH_FILE,
	PATCH_REMARK, /* a mode, a rename, a binary file, a missing final line feed */
	PATCH_HUNK,
	PATCH_CONTEXT,
	PATCH_ADDED,
	PATCH_REMOVED,
};

struct patch_row {
	gsize offset;
	guint file; /* its place in `files` */
	/*
	 * A line's number in the old file if it is removed, else in the new. For a hunk, its number
	 * within its file, from 1.
	 */
	guint number : 28;
	guint kind : 4;
};

/* A file that changes its type, as into a symlink, is two of these with the same path. */
struct patch_file {
	guint row; /* of its heading */
	guint hunks, added, removed;
	guint highest_number;	      /* among its lines */
	gsize rename_from, rename_to; /* the offsets of those lines, or 0 */
};

struct patch {
	GBytes *bytes;
	GArray *rows, *files;
	gsize read;
	guint old_number, new_number;
	bool in_hunk;
};

/* The lines that a hunk covers on one side. `before` counts the lines above it. */
struct line_range {
	guint before, count;
};

struct hunk_ranges {
	struct line_range old, new;
};

/* Takes `bytes`. */
struct patch *patch_new(GBytes *bytes);
struct patch *patch_open(const char *path, GError **err);
void patch_free(struct patch *patch);
AUTOPTR(Patch, patch, patch_free)
/* Indexes up to that many more lines, and tells whether any are left. */
bool patch_read(struct patch *patch, guint lines);
bool patch_is_indexed(const struct patch *patch);

static inline const struct patch_row *patch_at(const struct patch *patch, guint row)
{
	return &g_array_index(patch->rows, struct patch_row, row);
}

static inline const struct patch_file *patch_file_at(const struct patch *patch, guint place)
{
	return &g_array_index(patch->files, struct patch_file, place);
}

static inline const struct patch_file *patch_file_of(const struct patch *patch, guint row)
{
	return patch_file_at(patch, patch_at(patch, row)->file);
}

/* The bytes of a row, with its sign and without its line feed. */
struct span patch_line(const struct patch *patch, guint row);
/* All that the patch says about a file, as far as it is indexed. */
struct span patch_file_bytes(const struct patch *patch, guint place);
/* The number of the hunk that a row is in, or 0 if it is above the first of its file. */
guint patch_hunk_number(const struct patch *patch, guint row);
/* `row` is the heading of a hunk. */
struct hunk_ranges patch_hunk_ranges(const struct patch *patch, guint row);

/* The caller frees these. At most `limit` bytes of the row, with its sign, made visible. */
char *patch_text(const struct patch *patch, guint row, gsize limit);
/* The path of the row's file after the change, and before it. Only a rename makes them differ. */
char *patch_path(const struct patch *patch, guint row);
char *patch_old_path(const struct patch *patch, guint row);
