/* The operation `dispatch`, which gives cards to workers. Its row is in job.c. */
#pragma once

#include "ops/ops.h"

#define DISPATCH_MAX_CARDS 200

/*
 * Each plain card becomes a plan of one. The reply tells how a card stands, or shows its plan if
 * that needs an approval. For several cards its JSON is a list of those.
 */
bool dispatch_cards(const struct session *session, const cJSON *args, struct reply *reply,
		    GError **err);
