/*
 * Filters what an untrusted program writes to the user's terminal. A terminal answers some escape
 * sequences as if the answer had been typed, and others reach the clipboard or the window. So only
 * text and the sequences that draw are passed on.
 */
#pragma once

#include "base/json_scan.h"

/* Undoes every mode that a passed sequence can set, and leaves the cursor where it is. */
#define TERMINAL_FILTER_RESET "\0337\033[r\0338\033[m\033(B\033[4l\033[?7;25h\033[?1;2004l\033>"

enum terminal_filter_state {
	FILTER_IN_TEXT,
	FILTER_IN_CHARACTER, /* of several bytes */
	FILTER_IN_ESCAPE,
	FILTER_IN_CONTROL_SEQUENCE,
	FILTER_IN_STRING, /* such as a title */
};

/* A zeroed one is at the start of a stream. */
struct terminal_filter {
	enum terminal_filter_state state;
	char pending[64]; /* the character or sequence so far */
	size_t length;	  /* of that; what does not fit is counted and dropped */
};

/* Appends what may be shown. A sequence may be split between calls. */
void terminal_filter_append(struct terminal_filter *filter, GString *out, struct span bytes);
