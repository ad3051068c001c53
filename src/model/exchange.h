/* The tool calls of a conversation with their results, and how much the model still needs each. */
#pragma once

#include "model/sent_history.h"

enum exchange_kind {
	EXCHANGE_OTHER,
	EXCHANGE_READ,	/* of a file, or a part of one */
	EXCHANGE_WRITE, /* of a whole file */
	EXCHANGE_EDIT,
};

/* What goes first when there is no room comes first here. */
enum exchange_need {
	NEED_STALE, /* a later exchange has replaced it */
	NEED_ORDINARY,
	NEED_IN_USE, /* it shows a file that the model works on */
	NEED_UNSEEN, /* it belongs to the model's last turn */
};

/* One call and its result. */
struct exchange {
	guint turn, result; /* the places of the model's message and of the result */
	const struct message_call *call;
	enum exchange_kind kind;
	char *path; /* NULL for EXCHANGE_OTHER */
	enum exchange_need need;
	gint64 tokens; /* of both, as they are sent */
};

/*
 * The exchanges that are still sent, as a new array of struct exchange, the least needed first.
 * Those that count as in use take at most half of `room`, so that eviction can go in large steps.
 */
GArray *exchanges_rank(const struct sent_history *history, gint64 room);
