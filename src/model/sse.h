/* Server-sent events, read from bytes that may be cut anywhere. */
#pragma once

#include "base/json_scan.h"

#define SSE_MAX_EVENT ((size_t)16 << 20)

struct sse {
	GString *pending; /* what was fed and is not read yet, from `at` on */
	size_t at, searched;
	GString *data;
	bool begun, delivered;
};

void sse_init(struct sse *sse);
void sse_clear(struct sse *sse);
/* False when one event has grown beyond the limit. */
bool sse_feed(struct sse *sse, struct span bytes);
/* The data of the next whole event, valid until the next call; NULL when there is none yet. */
const char *sse_next(struct sse *sse);
