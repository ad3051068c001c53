/* Tells from one line of a test runner or a compiler what it reports, by data/failures.yaml. */
#pragma once

#include "base/json_scan.h"

enum line_kind {
	LINE_PASS,    /* a test starts, passes or is skipped */
	LINE_FAILURE, /* it names a test or target that fails */
	LINE_ERROR,   /* it says what went wrong */
	LINE_HINT,    /* it only has a word such as "failed" */
	LINE_PLAIN,
};

struct line_patterns;

struct line_patterns *line_patterns_new(void);
void line_patterns_free(struct line_patterns *patterns);
/* `line` is without its line feed. */
enum line_kind line_kind_of(const struct line_patterns *patterns, struct span line);
