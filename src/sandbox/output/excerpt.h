/*
 * Shortens an output of any length to its start, its failures and its end. Where lines are left
 * out, the next one that is shown starts with its number, as in "[line 120] ".
 */
#pragma once

#include "base/json_scan.h"

#define EXCERPT_LEAST_LIMIT 1000

struct excerpt;

/* Its text will have at most `limit` bytes, which is at least EXCERPT_LEAST_LIMIT. */
struct excerpt *excerpt_new(size_t limit);
void excerpt_free(struct excerpt *excerpt);
AUTOPTR(Excerpt, excerpt, excerpt_free)

/* Takes the next part of a text that has no NULs. A part need not end with a line. */
void excerpt_add(struct excerpt *excerpt, struct span text);
/* Whether the text so far is within the limit, so that nothing is left out. */
bool excerpt_is_whole(const struct excerpt *excerpt);
/* Add nothing after this. The caller frees. */
GString *excerpt_finish(struct excerpt *excerpt);
