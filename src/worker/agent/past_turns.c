#include "worker/agent/past_turns.h"

#include "base/text.h"
#include "model/conversation.h"

bool past_turns_add(const struct worker_context *work, const char *const *said, int count,
		    const char *answer, GError **err)
{
	g_autoptr(Conversation) conversation =
		conversation_open(work->conversation_path, work->secrets, err);

	if (!conversation)
		return false;
	if (conversation_length(conversation) == 0 &&
	    !conversation_say(conversation, MESSAGE_SYSTEM, work->system, err))
		return false;
	for (int i = 0; i < count; i++)
		if (!conversation_say(conversation, MESSAGE_USER, said[i], err))
			return false;
	return conversation_say(conversation, MESSAGE_ASSISTANT, answer, err);
}

char *past_turns_read(const struct worker_context *work, GError **err)
{
	g_autoptr(Conversation) conversation =
		conversation_open(work->conversation_path, work->secrets, err);
	g_autoptr(GString) text = g_string_new(NULL);

	if (!conversation)
		return NULL;
	for (guint i = 0; i < conversation_length(conversation); i++) {
		const struct message *message = conversation_at(conversation, i);
		if (message->role == MESSAGE_USER)
			g_string_append_printf(text, "\n\n### Said to you\n%s", message->text);
		else if (message->role == MESSAGE_ASSISTANT && !text_empty(message->text))
			g_string_append_printf(text, "\n\n### You said\n%s", message->text);
	}
	if (text->len <= PAST_TURNS_MAX_BYTES)
		return text_steal(&text);

	const size_t start = text_prefix(text->str, text->len, text->len - PAST_TURNS_MAX_BYTES);
	return g_strconcat("\n[Its start is left out.]\n", text->str + start, NULL);
}
