/* Walks the values of a JSON list, or of a text that has one value on each line. */
#pragma once

#include "base/json.h"

struct json_items {
	struct span text;
	struct scan scan;
	bool is_list;
	struct span item; /* the one that json_items_next() gave last */
};

/* Afterwards `scan` is at the first item. */
struct json_items json_items_of(struct span text);
/* Returns false at the end, and at a fault, which json_items_finish() then reports. */
bool json_items_next(struct json_items *items);
bool json_items_finish(struct json_items *items, GError **err);
size_t json_items_count(struct span text);
/* Refuses a text with more tasks than one import takes. */
bool json_items_check_count(struct span text, GError **err);
