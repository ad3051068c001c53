/* Writes the sections of a brief. */
#pragma once

#include "base/json.h"

/* A section that gets no line is left out, so its heading waits for the first one. */
struct brief_writer {
	GString *out;
	const char *heading;
};

/* Writes nothing if `text` is empty. */
void brief_write_line(struct brief_writer *writer, const char *lead, const char *text);
/* A line for each text of `list`. */
void brief_write_lines(struct brief_writer *writer, const char *lead, const cJSON *list);
