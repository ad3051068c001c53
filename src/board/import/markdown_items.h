/*
 * Finds the items of a Markdown checklist. md4c says which lines are items, how they nest and what
 * the headings are; titles and notes are then taken from the text, so they keep their own Markdown.
 */
#pragma once

#include "base/json_scan.h"

#define HEADING_LEVELS 6

struct markdown_item {
	const char *mark; /* the character between its brackets, in the text */
	int parent;	  /* an index, or -1 */
	/* The headings that it is under, the outermost first; NULL for a level that has none. */
	const char *headings[HEADING_LEVELS];
};

struct markdown_items {
	struct span text;
	GArray *items;
	GStringChunk *headings;
	size_t plain; /* list items that have no box and are inside none that has */
};

/* `text` must outlive `list`, which must be cleared even after a failure. */
bool markdown_items_read(struct markdown_items *list, struct span text, GError **err);
void markdown_items_clear(struct markdown_items *list);
AUTOCLEAR(MarkdownItems, markdown_items, markdown_items_clear)

const struct markdown_item *markdown_item_at(const struct markdown_items *list, int index);
/* The rest of the item's line after its box. The caller frees it. */
char *markdown_item_line(const struct markdown_item *item);
/* The lines after an item that are indented more than it, up to the next item. The caller frees. */
char *markdown_item_notes(const struct markdown_items *list, int index);
