/*
 * The notes that stand where we leave text out of what a model sees. Models copy what they were
 * shown, so the notes have fixed forms, by which we can refuse to take them for content.
 */
#pragma once

#include "base/json_scan.h"

/* `advice` says how to get the text. The caller frees. */
char *omission_note(size_t bytes, const char *advice);
/* Ends a part of a file that has every line that was asked for. The caller frees. */
char *omission_range_note(int first, int last, int total);
/* How many notes of either kind `text` holds. */
guint omission_count(struct span text);
