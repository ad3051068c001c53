/* Writes to standard output and error, in colour where that is a terminal. */
#pragma once

#include "base/error.h"

struct screen {
	bool terminal, color;
	int width; /* 80 if it is not known */
};

enum output_style {
	OUTPUT_PLAIN,
	OUTPUT_STRONG,
	OUTPUT_QUIET,
	OUTPUT_BAD,
	OUTPUT_GOOD,
	OUTPUT_BUSY,
	OUTPUT_NAME,
};

/* Describes standard output. Call it before starting threads: on a terminal it sets LC_CTYPE. */
struct screen output_screen(void);
/* Appends text that is already clean, in colour if standard output takes it. */
void output_paint(GString *out, enum output_style style, const char *clean);

/* Writes to standard output. A failure is reported, unless the reader has closed the pipe. */
bool output_write(const GString *text);
/* Cleans the text and writes it to standard error. */
void output_remark(const char *format, ...) G_GNUC_PRINTF(1, 2);
/* The same for a text that is ready, and may be long. */
void output_remark_text(const char *text);
/* Asks on the terminal; anything but a yes is a no. */
bool output_confirm(const char *question);
/* Asks for one of `count` things that are numbered from 1. Returns its index from 0, or -1. */
int output_choose(const char *question, int count);
