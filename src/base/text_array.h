/* For a GPtrArray of texts. */
#pragma once

#include <glib.h>

/* Adds a copy of `text`, unless the array has it. It compares with every item. */
void text_array_add_once(GPtrArray *texts, const char *text);
/* Numbers in the texts are ordered by their value, so T-9 comes before T-10. */
void text_array_sort(GPtrArray *texts);
