#include "model/request.h"

#include "base/text.h"
#include "model/replay.h"
#include "model/reply_ending.h"

#define TOKENS_PER_STRUCTURE 2 /* for a JSON value that is not a string */

static const struct wire_format *const formats[] = {
	[API_CHAT] = &chat_completions_format,
	[API_RESPONSES] = &responses_format,
	[API_MESSAGES] = &messages_format,
};

static cJSON *encode_tools(const struct wire_format *format, const GPtrArray *tools)
{
	cJSON *encoded = cJSON_CreateArray();

	for (guint i = 0; i < tools->len; i++)
		cJSON_AddItemToArray(encoded, format->encode_tool(tools->pdata[i]));
	return encoded;
}

static char *print_body(const struct model_request *request)
{
	const struct endpoint *endpoint = request->endpoint;
	const struct wire_format *format = formats[endpoint->api];
	g_autoptr(cJSON) body = json_object("model", endpoint->model, NULL);

	json_merge(body, endpoint->body);
	json_set_bool(body, "stream", true);
	format->write_settings(body, request);
	if (request->tools->len)
		json_set(body, "tools", encode_tools(format, request->tools));
	format->write_messages(body, endpoint, request->messages);
	return json_print(body);
}

/* A request as it goes over the wire. */
struct prepared_request {
	enum replay_mode mode;
	GPtrArray *messages;
	struct model_request request; /* with those messages */
	char *body;
};

static struct prepared_request prepare(const struct model_request *request, enum replay_mode mode)
{
	struct prepared_request prepared = {
		.mode = mode,
		.messages =
			replay_prepare(request->endpoint, request->messages, request->tools, mode),
		.request = *request,
	};

	prepared.request.messages = prepared.messages;
	prepared.body = print_body(&prepared.request);
	return prepared;
}

static void prepared_request_clear(struct prepared_request *prepared)
{
	g_ptr_array_unref(prepared->messages);
	g_free(prepared->body);
}
AUTOCLEAR(PreparedRequest, prepared_request, prepared_request_clear)

static void send_prepared(struct http *http, const struct prepared_request *prepared,
			  struct model_reply *reply)
{
	const struct model_request *request = &prepared->request;
	struct reply_stream stream;

	reply_stream_init(&stream, formats[request->endpoint->api], request, reply);
	reply_stream_post(&stream, http, prepared->body);
	reply_finish(&stream);
	reply_stream_clear(&stream);
	replay_note_origin(reply->message, request, prepared->mode);
}

static void send_in_format(struct http *http, const struct model_request *request,
			   struct model_reply *reply)
{
	g_auto(PreparedRequest) usual = prepare(request, REPLAY_WHAT_IS_VALID);

	send_prepared(http, &usual, reply);
	if (!reply->rejection)
		return;

	g_autofree char *rejection = g_steal_pointer(&reply->rejection);
	g_auto(PreparedRequest) plain = prepare(request, REPLAY_NOTHING);
	if (text_is(plain.body, usual.body))
		return;

	model_reply_clear(reply);
	send_prepared(http, &plain, reply);
	text_take(&reply->rejection, g_steal_pointer(&rejection));
}

void model_send(struct http *http, const struct model_request *request, struct model_reply *reply)
{
	send_in_format(http, request, reply);
	if (!reply->not_found || !request->endpoint->as_chat)
		return;

	struct model_request in_chat = *request;
	in_chat.endpoint = request->endpoint->as_chat;
	model_reply_clear(reply);
	send_in_format(http, &in_chat, reply);
}

void model_reply_clear(struct model_reply *reply)
{
	g_free(reply->cause);
	g_free(reply->rejection);
	message_free(reply->message);
	*reply = (struct model_reply){ 0 };
}

bool model_has_answered(const struct model_reply *reply)
{
	return reply->outcome == MODEL_ANSWERED || reply->outcome == MODEL_GARBLED;
}

static gint64 tokens_in(const cJSON *value)
{
	if (cJSON_IsString(value) || cJSON_IsRaw(value))
		return tokens_estimate(value->valuestring);

	gint64 sum = TOKENS_PER_STRUCTURE;
	for (const cJSON *item = value->child; item; item = item->next)
		sum += tokens_in(item);
	return sum;
}

gint64 model_message_tokens(const struct endpoint *endpoint, const GPtrArray *messages)
{
	g_autoptr(GPtrArray) prepared =
		replay_prepare(endpoint, messages, NULL, REPLAY_WHAT_IS_VALID);
	g_autoptr(cJSON) body = cJSON_CreateObject();
	gint64 sum = 0;

	formats[endpoint->api]->write_messages(body, endpoint, prepared);
	for (const cJSON *member = body->child; member; member = member->next)
		sum += tokens_in(member);
	return sum;
}

/* The formats differ by a few tokens a tool, and this one is the longest. */
gint64 model_tool_tokens(const GPtrArray *tools)
{
	g_autoptr(cJSON) encoded = encode_tools(&chat_completions_format, tools);
	g_autofree char *text = json_print(encoded);

	return tokens_estimate(text);
}
