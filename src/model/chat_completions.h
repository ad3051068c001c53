/*
 * The wire format of OpenAI's chat completions, which most servers speak: it builds the request and
 * reads the answer. Callers go through request.h, which describes these functions.
 */
#pragma once

#include "model/request.h"

void chat_completions_send(struct http *http, const struct model_request *request,
			   struct model_reply *reply);
gint64 chat_completions_message_tokens(const struct endpoint *endpoint, const GPtrArray *messages);
gint64 chat_completions_tool_tokens(const GPtrArray *tools);
