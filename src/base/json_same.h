/*
 * Whether two JSON texts mean the same value. Other programs save a value with other white space,
 * escapes, spellings of numbers and order of members, and none of that is a change.
 *
 * Every span here is a checked value, or is absent.
 */
#pragma once

#include "base/json_scan.h"

/* Equal bytes cost only their comparison. An absent value is the same only as another such. */
bool json_same(struct span a, struct span b);

/*
 * These give the one text that all spellings of a value share, to sort or hash it by. Hashes of it
 * are stored, so it must never change. An absent value gives no text.
 */
void json_append_canonical(GString *out, struct span value);
char *json_canonical(struct span value);

/* As json_span_text(), but 7.0 gives "7". Use it for ids and times, which are compared as text. */
char *json_span_name(struct span value);
