/*
 * Lays out a log for reading, in blocks. A block is one line, or all the lines of a report or a
 * plan. Each block is laid out by itself, so that a view can start anywhere in the log.
 */
#pragma once

#include "base/log.h"
#include "tui/widgets/richtext.h"

struct log_block {
	off_t start, end;
	bool last; /* it ends the log, so it may still grow */
};

/* These find the block that starts, or ends, at `offset`. They return false if there is none. */
bool log_block_at(struct log_reader *reader, off_t offset, struct log_block *block);
bool log_block_before(struct log_reader *reader, off_t offset, struct log_block *block);

/* Returns the block's text as it was written, but cleaned. The caller frees it. */
char *log_block_text(struct log_reader *reader, const struct log_block *block);
/*
 * Returns the block laid out in at least one line; the caller frees it. If `search`, a folded text,
 * is given, the block is shown as it was written and matching lines are marked.
 */
struct richtext *log_block_doc(struct log_reader *reader, const struct log_block *block, int width,
			       const char *search);
