/*
 * A conversation, kept as a file with a message on each line, so that it can go on from its last
 * finished turn in another process.
 */
#pragma once

#include "model/endpoint.h"
#include "model/message.h"

struct conversation;

/*
 * `conversation_path` is the path of its file without the extension. `secrets` must outlive the
 * conversation; they are masked in every message that is added.
 */
struct conversation *conversation_open(const char *conversation_path, const char *const *secrets,
				       GError **err);
void conversation_free(struct conversation *conversation);
AUTOPTR(Conversation, conversation, conversation_free)

/* Begins the conversation at `to` with the finished turns of the one at `from`. */
bool conversation_fork(const char *from, const char *to, GError **err);

guint conversation_length(const struct conversation *conversation);
const struct message *conversation_at(const struct conversation *conversation, guint index);
/* NULL if the conversation is empty. */
const struct message *conversation_last(const struct conversation *conversation);
/* Stores a copy of the message. */
bool conversation_add(struct conversation *conversation, const struct message *message,
		      GError **err);
bool conversation_say(struct conversation *conversation, enum message_role role, const char *text,
		      GError **err);
bool conversation_answer_call(struct conversation *conversation, const struct message_call *call,
			      const char *text, GError **err);
/* The first tool call of the last turn that has no result, or NULL. */
const struct message_call *conversation_open_call(const struct conversation *conversation);

/* Whether some tool's result, as it is still sent to the model, holds `part`. */
bool conversation_shows_result(const struct conversation *conversation, const char *part);

/*
 * Copies of the messages to send to the endpoint, within about `room` tokens; eviction.h says what
 * is left out. That stays out, also in another process, so that the start of the conversation stays
 * the same for a server's cache. `tokens` exceeds `room` if nothing helped.
 */
GPtrArray *conversation_fit(struct conversation *conversation, const struct endpoint *endpoint,
			    gint64 room, gint64 *tokens);

/* How much is sent of each message. It can be restored as long as no message has been added. */
GArray *conversation_copy_forms(const struct conversation *conversation);
void conversation_restore_forms(struct conversation *conversation, GArray *forms);
