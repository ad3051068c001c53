/* Which words differ between a removed line of a diff and the added line that replaces it. */
#pragma once

#include "git/patch.h"

#define DIFF_MAX_SHOWN 65536 /* bytes of one line */
#define MIN_LIKENESS 0.4     /* the share of two lines that they must have in common */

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
/* The share of two lines that they have in common, from 0 to 1. */
double line_likeness(const char *one, const char *other);

#define TAB_AS_SPACES "    "
/* A line of code as it is shown: without its sign, and with `tab` for each tab. The caller frees.
 */
char *shown_code(const struct patch *patch, guint row, gsize limit, const char *tab);
