/* Text as lines. It may hold any bytes, and need not end in a NUL. */
#pragma once

#include "base/json_scan.h"

struct text_line {
	struct span text;
	struct span ending; /* LF or CRLF; it is empty on a last line that has none */
};

/* Takes the first line off `rest`. Returns false when there is none. */
bool lines_next(struct span *rest, struct text_line *line);
/* A new array of struct text_line, which point into `text`. */
GArray *lines_split(struct span text);

static inline const struct text_line *line_at(const GArray *lines, guint index)
{
	return &g_array_index(lines, struct text_line, index);
}

/* The spaces and tabs at the start of a line. */
struct span line_indent(struct span line);
/* A line without the white space at both ends. */
struct span line_trimmed(struct span line);

/* A new hash table whose keys point to a struct span. It frees nothing. */
GHashTable *span_table_new(void);

/* The ending that most lines of `text` have. */
const char *lines_usual_ending(struct span text);
/*
 * Models write LF whatever the file has. Each line of `text` that ends in LF gets the ending that
 * the same line has in `before`, or else `usual`.
 */
void lines_restore_endings(GString *text, struct span before, const char *usual);
