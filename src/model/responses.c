/* The wire format of OpenAI's Responses. The server stores nothing, so each request has it all. */
#include "base/text.h"
#include "model/reply_stream.h"

/*
 * The member of a message's `replay` that lists its output items as they came. A function_call
 * there lacks its arguments, which the message has.
 */
#define ITEMS "items"
#define OPENING_MESSAGES 2 /* the system prompt and the brief */
#define LEAST_OUTPUT_TOKENS 16

static bool has_type(const cJSON *object, const char *type)
{
	return text_is(json_string(object, "type"), type);
}

/* Building the request. */

static cJSON *with_text(cJSON *item, const char *member, const char *text)
{
	json_set(item, member, cJSON_CreateStringReference(text_or(text, "")));
	return item;
}

static cJSON *text_item(const char *role, const char *text)
{
	return with_text(json_object("type", "message", "role", role, NULL), "content", text);
}

/* Takes `item`, and gives it the members of the call. */
static cJSON *with_call(cJSON *item, const struct message_call *call)
{
	json_set_string(item, "call_id", call->id);
	json_set_string(item, "name", call->name);
	return with_text(item, "arguments", call->arguments);
}

/* Without its reasoning, an answer must also go without the ids of its items. */
static void add_answer(cJSON *input, const struct message *message)
{
	const cJSON *items = json_get(message->replay, ITEMS), *item;
	guint calls = 0;

	if (!items && !text_empty(message->text))
		cJSON_AddItemToArray(input, text_item("assistant", message->text));
	cJSON_ArrayForEach(item, items) {
		cJSON *copy = cJSON_Duplicate(item, true);
		if (has_type(item, "function_call") && calls < message->calls->len)
			with_call(copy, message->calls->pdata[calls++]);
		cJSON_AddItemToArray(input, copy);
	}
	for (; calls < message->calls->len; calls++) {
		cJSON *call = json_object("type", "function_call", NULL);
		cJSON_AddItemToArray(input, with_call(call, message->calls->pdata[calls]));
	}
}

static cJSON *result_item(const struct message *message)
{
	cJSON *item =
		json_object("type", "function_call_output", "call_id", message->call_id, NULL);

	return with_text(item, "output", message->text);
}

static void write_messages(cJSON *body, const struct endpoint *endpoint, const GPtrArray *messages)
{
	cJSON *input = cJSON_CreateArray();

	(void)endpoint;
	for (guint i = 0; i < messages->len; i++) {
		const struct message *message = messages->pdata[i];
		switch (message->role) {
		case MESSAGE_SYSTEM:
			with_text(body, "instructions", message->text);
			break;
		case MESSAGE_USER:
			cJSON_AddItemToArray(input, text_item("user", message->text));
			break;
		case MESSAGE_ASSISTANT:
			add_answer(input, message);
			break;
		case MESSAGE_TOOL:
			cJSON_AddItemToArray(input, result_item(message));
			break;
		}
	}
	json_set(body, "input", input);
}

/* A strict tool, which is the default, cannot have optional arguments. */
static cJSON *encode_tool(const struct tool_definition *tool)
{
	cJSON *encoded = json_object("type", "function", "name", tool->name, "description",
				     tool->description, NULL);

	json_set_copy(encoded, "parameters", tool->parameters);
	json_set_bool(encoded, "strict", false);
	return encoded;
}

/* A conversation's opening never changes, so it names the conversation. The caller frees. */
static char *cache_key_of(const GPtrArray *messages)
{
	g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);

	for (guint i = 0; i < MIN(messages->len, OPENING_MESSAGES); i++) {
		const struct message *message = messages->pdata[i];
		g_checksum_update(sum, (const guchar *)text_or(message->text, ""), -1);
	}
	return g_strdup_printf("%.32s", g_checksum_get_string(sum));
}

/* An entry's `body` may give the effort as chat completions name it, which is refused here. */
static void move_reasoning_effort(cJSON *body)
{
	const char *effort = json_string(body, "reasoning_effort");

	if (!effort)
		return;

	cJSON *reasoning = cJSON_CreateObject();
	json_merge(reasoning, json_get(body, "reasoning"));
	json_set_string(reasoning, "effort", effort);
	json_set(body, "reasoning", reasoning);
	json_set(body, "reasoning_effort", NULL);
}

static void write_settings(cJSON *body, const struct model_request *request)
{
	g_autofree char *cache_key = cache_key_of(request->messages);

	move_reasoning_effort(body);
	json_set_int(body, "max_output_tokens", MAX(request->max_output, LEAST_OUTPUT_TOKENS));
	if (!json_has(body, "store"))
		json_set_bool(body, "store", false);
	/* Older servers send it only when asked, and GPT-4, which does not reason, refuses to be.
	 */
	if (!json_has(body, "include") && !g_str_has_prefix(request->endpoint->model, "gpt-4"))
		json_push(body, "include", cJSON_CreateString("reasoning.encrypted_content"));
	if (!json_has(body, "prompt_cache_key"))
		json_set_string(body, "prompt_cache_key", cache_key);
}

/* Reading the answer. Deltas are only shown; the answer is made of the items that are done. */

void responses_take_usage(struct usage *usage, const cJSON *counts)
{
	const cJSON *details = json_get(counts, "input_tokens_details");
	const cJSON *cost = json_get(counts, "cost");

	usage->prompt = json_int(counts, "input_tokens", 0);
	usage->cached = json_int(details, "cached_tokens", 0);
	usage->cache_written = json_int(details, "cache_write_tokens", 0);
	usage->output = json_int(counts, "output_tokens", 0);
	usage->cost = cJSON_IsNumber(cost) ? cJSON_GetNumberValue(cost) : 0;
}

/* Some servers send the items only with the closing event. */
static bool take_closing(struct reply_stream *stream, const cJSON *response)
{
	const cJSON *item;

	responses_take_usage(&stream->reply->usage, json_get(response, "usage"));
	stream->done = true;
	if (stream->items->child)
		return true;
	cJSON_ArrayForEach(item, json_get(response, "output"))
		if (!reply_stream_add_item(stream, item))
			return false;
	return true;
}

static bool take_event(struct reply_stream *stream, const cJSON *event)
{
	const char *delta = json_string(event, "delta");
	const cJSON *response = json_get(event, "response"), *item = json_get(event, "item");

	if (has_type(event, "response.output_text.delta"))
		return reply_stream_add_text(stream, LOG_TEXT, stream->text, delta);
	if (has_type(event, "response.refusal.delta"))
		return reply_stream_add_text(stream, LOG_TEXT, stream->refusal, delta);
	if (has_type(event, "response.reasoning_summary_text.delta") ||
	    has_type(event, "response.reasoning_text.delta"))
		return reply_stream_add_text(stream, LOG_REASONING, stream->reasoning, delta);
	if (has_type(event, "response.reasoning_summary_text.done"))
		return reply_stream_add_text(stream, LOG_REASONING, stream->reasoning, "\n");
	if (has_type(event, "response.function_call_arguments.delta"))
		return reply_stream_add_text(stream, LOG_CALL, NULL, delta);
	if (has_type(event, "response.output_item.done") && item)
		return reply_stream_add_item(stream, item);
	if (has_type(event, "response.completed"))
		return take_closing(stream, response);
	if (has_type(event, "response.incomplete")) {
		const char *reason =
			json_string(json_get(response, "incomplete_details"), "reason");
		reply_stream_set_stop_reason(stream, text_or(reason, "incomplete"));
		return take_closing(stream, response);
	}
	if (has_type(event, "response.failed")) {
		responses_take_usage(&stream->reply->usage, json_get(response, "usage"));
		return reply_stream_take_error(stream, event);
	}
	return true;
}

static bool is_commentary(const cJSON *item)
{
	return text_is(json_string(item, "phase"), "commentary");
}

/* Appends one member of each part of a message item. */
static void append_parts(GString *into, const cJSON *item, const char *member)
{
	const cJSON *part;

	cJSON_ArrayForEach(part, json_get(item, "content"))
		g_string_append(into, text_or(json_string(part, member), ""));
}

/* Commentary is what the model says along the way. Only beside calls does it count as its text. */
static void take_text(struct reply_stream *stream, struct message *message)
{
	g_autoptr(GString) text = g_string_new(NULL);
	const bool refusal_is_known = stream->refusal->len > 0;
	bool has_commentary = false;
	const cJSON *item;

	cJSON_ArrayForEach(item, stream->items) {
		if (!has_type(item, "message"))
			continue;
		if (!refusal_is_known)
			append_parts(stream->refusal, item, "refusal");
		if (is_commentary(item) && !message_has_calls(message))
			has_commentary = true;
		else
			append_parts(text, item, "text");
	}
	stream->reply->unfinished = has_commentary && !text->len;
	if (text->len || has_commentary)
		text_take(&message->text, text_steal(&text));
}

/* The server refuses a reasoning item that has lost the item after it, as at the output cap. */
static const cJSON *end_of_replay(const cJSON *items)
{
	const cJSON *end = items->child, *item;

	cJSON_ArrayForEach(item, items)
		if (!has_type(item, "reasoning"))
			end = item->next;
	return end;
}

static void complete_message(struct reply_stream *stream, struct message *message)
{
	const cJSON *end = end_of_replay(stream->items);

	message->replay = cJSON_CreateObject();
	for (const cJSON *item = stream->items->child; item != end; item = item->next) {
		cJSON *copy = cJSON_Duplicate(item, true);
		if (has_type(item, "function_call")) {
			reply_add_call(message, json_string(item, "call_id"),
				       json_string(item, "name"), json_string(item, "arguments"));
			json_set(copy, "arguments", NULL);
		}
		json_push(message->replay, ITEMS, copy);
	}
	take_text(stream, message);
}

const struct wire_format responses_format = {
	.write_messages = write_messages,
	.encode_tool = encode_tool,
	.write_settings = write_settings,
	.take_event = take_event,
	.complete_message = complete_message,
};
