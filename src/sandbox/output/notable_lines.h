/* Gathers the lines of a long output that may be worth showing, in memory that is bounded. */
#pragma once

#include "base/json_scan.h"

struct numbered_line {
	gint64 number; /* from 1 */
	char *text;    /* without its line feed */
};

/* A line can be in several groups. */
enum line_group {
	LINES_AT_START,
	LINES_OF_FAILURES,
	LINES_OF_ERRORS,
	LINES_OF_DETAIL, /* those around failures and errors */
	LINES_OF_HINTS,
	LINES_AT_END, /* the last line comes first */
	LINE_GROUPS,
};

struct notable_lines;

/* Each group keeps about `room` bytes. */
struct notable_lines *notable_lines_new(size_t room);
void notable_lines_free(struct notable_lines *lines);
/* Takes the next line, which has no line feed and is far shorter than `room`. */
void notable_lines_add(struct notable_lines *lines, struct span line);
/* Returns the group's lines, as struct numbered_line. They are valid until the next line comes. */
const GArray *notable_lines_of(struct notable_lines *lines, enum line_group group);
