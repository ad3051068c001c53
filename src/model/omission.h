/*
 * The note that stands where we leave text out of what a model sees. Models copy what they were
 * shown, so the note has one form, by which we can refuse to take it for content.
 */
#pragma once

#include "base/json_scan.h"

/* `advice` says how to get the text. The caller frees. */
char *omission_note(size_t bytes, const char *advice);
/* How many such notes `text` holds. */
guint omission_count(struct span text);
