/* Notices that a model goes round in a circle: its calls keep giving results that it has had. */
#pragma once

#include "model/message.h"

#define REPETITION_MEMORY 12 /* turns; a longer cycle is not noticed */

enum repetition_verdict {
	REPETITION_NONE,
	REPETITION_WARN,
	REPETITION_END,
};

/* Start it as { 0 }. */
struct repetition {
	GHashTable
		*last_seen; /* from the digest of a call and its result to the number of a turn */
	int turn;	    /* counts those that have ended */
	bool turn_has_news, turn_differs_from_last;
	int turns_without_news; /* in a row */
	int turns_like_last;	/* in a row */
};

/* Also makes it start anew. */
void repetition_clear(struct repetition *repetition);
void repetition_add(struct repetition *repetition, const struct message_call *call,
		    const char *result);
/* Call this after adding all the calls of a turn. */
enum repetition_verdict repetition_end_turn(struct repetition *repetition);
