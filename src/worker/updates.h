/* What an ACP agent reports during one prompt: for the stream, the card and the meter. */
#pragma once

#include "worker/dialogue.h"

struct updates {
	struct dialogue *dialogue;
	GString *message; /* its last one */
	bool acted;	  /* it has said or done something */

	char *message_id;
	bool message_over, metered;
	GHashTable *calls; /* those that are open, by id */
	enum stream_kind kind;
};

void updates_init(struct updates *updates, struct dialogue *dialogue);
void updates_clear(struct updates *updates);
AUTOCLEAR(Updates, updates, updates_clear)

/* Takes the `update` of a session/update. */
void updates_take(struct updates *updates, const cJSON *update);
/* Merges in a tool call or a part of one, and returns the whole. */
const cJSON *updates_call(struct updates *updates, const cJSON *part);
/* Takes the result of the prompt. */
void updates_finish(struct updates *updates, const cJSON *result);
