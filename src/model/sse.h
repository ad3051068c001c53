/* Server-sent events, read from bytes that may be cut anywhere. */
#pragma once

#include "base/json_scan.h"

#define SSE_MAX_EVENT ((size_t)16 << 20)

struct sse {
	GString *pending; /* the bytes that were fed */
	size_t at;	  /* where in `pending` the next line starts */
	size_t searched;  /* that line does not end before this offset */
	GString *data;	  /* of the event that is being read */
	bool begun;	  /* the first line has been read */
	bool delivered;	  /* sse_next() has returned `data` */
};

void sse_init(struct sse *sse);
void sse_clear(struct sse *sse);
/* False when one event has grown beyond the limit. */
bool sse_feed(struct sse *sse, struct span bytes);
/* The data of the next whole event, valid until the next call; NULL when there is none yet. */
const char *sse_next(struct sse *sse);
