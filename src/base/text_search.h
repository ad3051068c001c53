/* Questions about what a text holds. */
#pragma once

#include "base/json_scan.h"

/* Whether it is NULL or has only spaces, tabs and line breaks. */
bool text_is_blank(const char *text);
bool span_has_prefix(struct span text, const char *prefix);
/* The number, from 1, of the line that `place` points into. */
size_t span_line_number(struct span text, const char *place);
