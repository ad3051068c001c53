/* Which words differ between a removed line of a diff and the added line that replaces it. */
#pragma once

#include "git/patch.h"

#define DIFF_MAX_SHOWN 65536 /* bytes of one line */

/* A part of a text, in bytes. */
struct text_range {
	size_t start, end;
};

/*
 * Returns the parts of `own` that `other` lacks, in order, or NULL if the two have so little in
 * common that marks would not help. The work is bounded: if a long stretch differs, all of it is
 * one part. Both texts are valid UTF-8.
 */
GArray *changed_words(const char *own, const char *other);

/* A line of code as it is shown: without its sign, and with spaces for tabs. The caller frees. */
char *shown_code(const struct patch *patch, guint row, gsize limit);
/*
 * Returns the row that `row` replaces or is replaced by, or -1. It looks only at the changed lines
 * around that row. `known` is a table of direct keys, in which it keeps its answers for this patch.
 */
int counterpart_of(const struct patch *patch, GHashTable *known, guint row);
