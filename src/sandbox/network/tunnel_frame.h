/*
 * What the two ends of a tunnel say to each other. A frame is one line of text, because a launcher
 * may hold output back until a line ends. No I/O.
 */
#pragma once

#include "base/json_scan.h"

#define FRAME_MOST_BYTES 16384
#define FRAME_LONGEST_LINE (2 * FRAME_MOST_BYTES)

enum frame_kind {
	FRAME_OPEN = 'o',
	FRAME_DATA = 'd',
	FRAME_TAKEN = 't', /* one frame of data has been passed on, so another may be sent */
	FRAME_END = 'e',   /* no more data follows in this direction */
	FRAME_CLOSE = 'c', /* no more data is wanted either */
};

struct frame {
	enum frame_kind kind;
	guint channel;
	GBytes *data; /* only for FRAME_DATA; the receiver unrefs it */
};

void frame_append(GString *out, enum frame_kind kind, guint channel, struct span data);
/* Takes a line without its line feed. Returns false if it is no frame. */
bool frame_parse(struct frame *frame, struct span line);
