/* The messages of a conversation, and how much of each is still sent to the model. */
#pragma once

#include "model/message.h"

/* Making room moves a message down this list. The numbers are stored. */
enum sent_extent {
	SENT_WHOLE = 0,
	SENT_CUT = 1, /* a result, without its middle */
	SENT_OMITTED =
		2,    /* notes stand for a long result, and for the long arguments of its call */
	SENT_NOT = 3, /* a whole turn is left out: the model's message and all its results */
};

struct sent_form {
	enum sent_extent extent;
	size_t kept_bytes; /* with SENT_CUT */
};

struct sent_history {
	GPtrArray *messages; /* of struct message, as they were said */
	GArray *forms;	     /* of struct sent_form, one for each message */
};

static inline const struct message *sent_original(const struct sent_history *history, guint index)
{
	return history->messages->pdata[index];
}

static inline struct sent_form *sent_form_at(const struct sent_history *history, guint index)
{
	return &g_array_index(history->forms, struct sent_form, index);
}

/* A copy of one message as it is sent, or NULL if it is not. */
struct message *sent_message(const struct sent_history *history, guint index);
/* A new list of all that are sent. */
GPtrArray *sent_messages(const struct sent_history *history);

/* The forms as a line of a conversation's file. The caller frees. */
char *sent_forms_print(const struct sent_history *history);
/* Takes the forms from such a line. Returns false if it is none, or does not fit the messages. */
bool sent_forms_parse(struct sent_history *history, struct span line);
