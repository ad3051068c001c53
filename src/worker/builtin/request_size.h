/* Divides a job's budget between the prompt and the answer of its next request. */
#pragma once

#include "worker/builtin/ask_model.h"

struct request_size {
	GPtrArray *messages;
	gint64 estimate,
		room;  /* of the messages, by our count; they fit unless `estimate` is more */
	gint64 prompt; /* with the tools, as the server is expected to count it */
	gint64 cap;    /* of the answer */
};

enum answer_room {
	ANSWER_ROOM_USUAL, /* a raised cap gets only what the prompt leaves */
	ANSWER_ROOM_WIDE,  /* old results are dropped to give it up to half of the budget */
};

/* Also brings `client->budget` up to date, for which it may ask the server. */
struct request_size request_size_of(struct model_client *client, enum answer_room answer_room);
void request_size_clear(struct request_size *size);
AUTOCLEAR(RequestSize, request_size, request_size_clear)
