/* Shows a range of a text's lines with their numbers, within a limit. */
#pragma once

#include "base/json_scan.h"

struct page_range {
	gint64 first_line; /* from 1 */
	gint64 most_lines;
	size_t skipped_bytes; /* of the first line */
	size_t limit;	      /* about as many bytes are shown at most */
};

struct page {
	gint64 shown_lines;
	size_t next_byte;    /* where the only line shown goes on; 0 if its end was reached */
	size_t bytes_behind; /* the rest of the text */
	bool has_raw_bytes;
};

/* A line is cut only if it is the first, and too long by itself. */
struct page page_append(GString *out, struct span text, const struct page_range *range);
gint64 page_count_lines(struct span text);
