/* Keeps a reply for a model within a number of bytes, and says how to get the rest. */
#pragma once

#include "base/json.h"

struct reply_page {
	size_t room; /* bytes for the whole reply */
	gint64 offset;
	gint64 limit; /* of items; 0 for as many as fit */
};

/* Cuts the longest texts and lists until it fits, and marks each cut. */
void page_fit(cJSON *reply, size_t room);
/*
 * Adds the list `name` with what `brief` makes of the page's items, `total`, and `nextOffset` if
 * more follow. Returns how many it added.
 */
guint page_list(cJSON *reply, const char *name, const GPtrArray *items,
		cJSON *(*brief)(const void *item), const struct reply_page *page);
/* Adds the text `name` from the page's offset in bytes, and `nextOffset` if more follows. */
void page_text(cJSON *reply, const char *name, const char *text, const struct reply_page *page);
