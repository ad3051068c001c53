/*
 * A conversation, kept as a file with a message on each line, so that it can go on from its last
 * finished turn in another process.
 */
#pragma once

#include "model/endpoint.h"

struct conversation;

/*
 * `conversation_path` is the stem of its file. `secrets` must outlive it; they are masked in every
 * message.
 */
struct conversation *conversation_open(const char *conversation_path, const char *const *secrets,
				       GError **err);
void conversation_free(struct conversation *conversation);
AUTOPTR(Conversation, conversation, conversation_free)

/* Begins one with the finished turns of another. */
bool conversation_fork(const char *from, const char *to, GError **err);

/* The messages as they were said. */
const cJSON *conversation_messages(const struct conversation *conversation);
const cJSON *conversation_last(const struct conversation *conversation);
/* Stores a copy of the message. */
bool conversation_add(struct conversation *conversation, const cJSON *message, GError **err);
bool conversation_say(struct conversation *conversation, const char *role, const char *text,
		      GError **err);
bool conversation_answer_call(struct conversation *conversation, const cJSON *call,
			      const char *text, GError **err);
/* The first tool call of the last turn that has no result, or NULL. */
const cJSON *conversation_open_call(const struct conversation *conversation);

/*
 * The messages to send, as this endpoint wants them, within about `room` tokens. Old tool
 * results are dropped first, then old turns; what is dropped stays dropped, so that the start of
 * the conversation stays the same for a server's cache. `tokens` exceeds `room` if nothing helped.
 */
cJSON *conversation_request(struct conversation *conversation, const struct endpoint *endpoint,
			    gint64 room, gint64 *tokens);
