/* A model's regular expression, for text that may hold any bytes. */
#pragma once

#include "base/event.h"
#include "base/json_scan.h"

struct matcher {
	GRegex *for_text;
	GRegex *for_bytes; /* for text that is not valid UTF-8 */
	bool is_literal;   /* the pattern was no valid expression, so it stands for itself */
	const struct event *cancel;
	gint64 deadline;
};

bool matcher_init(struct matcher *matcher, const char *pattern, const struct event *cancel,
		  GError **err);
void matcher_clear(struct matcher *matcher);
AUTOCLEAR(Matcher, matcher, matcher_clear)

/* Whether it was cancelled, or has used the time that one search may take. */
bool matcher_must_end(const struct matcher *matcher);

enum matcher_outcome {
	MATCHER_ABSENT,
	MATCHER_FOUND,
	MATCHER_GAVE_UP, /* the expression takes too many steps on this text, or too long */
};

/* `text` may have many lines. With MATCHER_FOUND, `offset` is where the first match starts. */
enum matcher_outcome matcher_find(const struct matcher *matcher, struct span text, size_t *offset);
