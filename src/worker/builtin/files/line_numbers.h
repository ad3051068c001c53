/* The line numbers that a model is shown, and keeping them out of what it writes. */
#pragma once

#include "base/json_scan.h"

/* It follows a number. A tab or a bar would not do, since files of data start their lines so. */
#define LINE_NUMBER_MARK "→"

/* Appends a line with its number and a line feed. */
void line_numbers_append(GString *out, gint64 number, struct span line);

enum numbering {
	NUMBERS_NONE,
	NUMBERS_COPIED,	 /* some number stands before a line of the file */
	NUMBERS_SUSPECT, /* most lines have one, and no line of the file has */
};

/*
 * Whether a model's `text` for the file at `path`, which now holds `file`, has numbers as read_file
 * or search shows them. A line that is in the file just so does not count.
 */
enum numbering line_numbers_find(struct span text, const char *path, struct span file);
void line_numbers_remove(GString *text, const char *path, struct span file);
