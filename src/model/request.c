#include "model/request.h"

#include "model/chat_completions.h"

void model_send(struct http *http, const struct model_request *request, struct model_reply *reply)
{
	*reply = (struct model_reply){ .retry_after = -1 };
	chat_completions_send(http, request, reply);
}

void model_reply_clear(struct model_reply *reply)
{
	g_free(reply->cause);
	message_free(reply->message);
	*reply = (struct model_reply){ 0 };
}

bool model_has_answered(const struct model_reply *reply)
{
	return reply->outcome == MODEL_ANSWERED || reply->outcome == MODEL_GARBLED;
}

gint64 model_message_tokens(const struct endpoint *endpoint, const GPtrArray *messages)
{
	return chat_completions_message_tokens(endpoint, messages);
}

gint64 model_tool_tokens(const GPtrArray *tools)
{
	return chat_completions_tool_tokens(tools);
}
