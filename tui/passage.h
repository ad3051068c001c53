/*
 * A stream as a person reads it. A passage is a line, or all the lines of a report or a plan.
 * Each is laid out by itself, so that a reader can start anywhere.
 */
#pragma once

#include "tui/doc.h"
#include "worker/stream.h"

struct passage {
	off_t start, end;
	bool last; /* so more of it may come */
};

/* The one that starts, or ends, at `offset`; false at the end, or the start. */
bool passage_at(struct stream_reader *reader, off_t offset, struct passage *passage);
bool passage_before(struct stream_reader *reader, off_t offset, struct passage *passage);

/* The caller frees these. The text is as it was written, but clean. */
char *passage_text(struct stream_reader *reader, const struct passage *passage);
/* At least one line. With `sought`, which is folded, it is as written, with matching lines marked.
 */
struct doc *passage_doc(struct stream_reader *reader, const struct passage *passage, int width,
			const char *sought);
