/*
 * Lays out a log for reading, in blocks. A block is one line, or all the lines of a report or a
 * plan. Each block is laid out by itself, so that a view can start anywhere in the log.
 */
#pragma once

#include "base/log.h"
#include "tui/widgets/richtext.h"

struct passage {
	off_t start, end;
	bool last; /* it ends the log, so it may still grow */
};

/* These find the block that starts, or ends, at `offset`. They return false if there is none. */
bool passage_at(struct log_reader *reader, off_t offset, struct passage *passage);
bool passage_before(struct log_reader *reader, off_t offset, struct passage *passage);

/* Returns the block's text as it was written, but cleaned. The caller frees it. */
char *passage_text(struct log_reader *reader, const struct passage *passage);
/*
 * Returns the block laid out in at least one line; the caller frees it. If `search`, a folded text,
 * is given, the block is shown as it was written and matching lines are marked.
 */
struct doc *passage_doc(struct log_reader *reader, const struct passage *passage, int width,
			const char *search);
