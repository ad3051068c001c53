/* The wire format of Anthropic's Messages. */
#include "base/text.h"
#include "base/text_search.h"
#include "model/reply_stream.h"

/*
 * The member of a message's `replay` that lists its blocks as they came. A tool_use block there is
 * only a mark of its place, since the message has the call.
 */
#define BLOCKS "blocks"

static bool has_type(const cJSON *object, const char *type)
{
	return text_is(json_string(object, "type"), type);
}

/* Building the request. */

static cJSON *text_block(const char *text)
{
	cJSON *block = json_object("type", "text", NULL);

	json_set(block, "text", cJSON_CreateStringReference(text));
	return block;
}

/* The arguments go back as they came, since printing them again could change their numbers. */
static cJSON *call_block(const struct message_call *call)
{
	g_autoptr(cJSON) arguments = json_parse(span_of(call->arguments), NULL);
	cJSON *block = json_object("type", "tool_use", "id", call->id, "name", call->name, NULL);

	/* Our parser skips a byte order mark, which must not get into the request. */
	json_set(block, "input",
		 cJSON_CreateRaw(cJSON_IsObject(arguments) ? strchr(call->arguments, '{') : "{}"));
	return block;
}

static cJSON *result_block(const struct message *message)
{
	cJSON *block = json_object("type", "tool_result", "tool_use_id", message->call_id, NULL);

	json_set(block, "content", cJSON_CreateStringReference(text_or(message->text, "")));
	return block;
}

/* Blocks of one role that follow each other make one message, such as the results of a turn. */
static void add_block(cJSON *list, const char *role, cJSON *block)
{
	/* In a list of cJSON, the item before the first is the last. */
	cJSON *last = list->child ? list->child->prev : NULL;

	if (!text_is(json_string(last, "role"), role)) {
		last = json_object("role", role, NULL);
		cJSON_AddItemToArray(list, last);
	}
	json_push(last, "content", block);
}

static void add_answer(cJSON *list, const struct message *message)
{
	const cJSON *blocks = json_get(message->replay, BLOCKS), *block;
	guint calls = 0;

	/* The server refuses a text block that is only white space. */
	if (!blocks && !text_is_blank(message->text))
		add_block(list, "assistant", text_block(message->text));
	cJSON_ArrayForEach(block, blocks) {
		if (!has_type(block, "tool_use"))
			add_block(list, "assistant", cJSON_Duplicate(block, true));
		else if (calls < message->calls->len)
			add_block(list, "assistant", call_block(message->calls->pdata[calls++]));
	}
	for (; calls < message->calls->len; calls++)
		add_block(list, "assistant", call_block(message->calls->pdata[calls]));
}

/* The mark on the system prompt lets other tasks, and a shortened history, find it in the cache. */
static void add_system_prompt(cJSON *body, const struct endpoint *endpoint, const char *text)
{
	const cJSON *given_mark = json_get(endpoint->body, "cache_control");
	cJSON *block = text_block(text);

	/* The server refuses a mark that lasts less long than a later one. */
	if (given_mark)
		json_set_copy(block, "cache_control", given_mark);
	else
		json_set(block, "cache_control", json_object("type", "ephemeral", NULL));
	json_push(body, "system", block);
}

static void write_messages(cJSON *body, const struct endpoint *endpoint, const GPtrArray *messages)
{
	cJSON *list = cJSON_CreateArray();

	for (guint i = 0; i < messages->len; i++) {
		const struct message *message = messages->pdata[i];
		switch (message->role) {
		case MESSAGE_SYSTEM:
			if (!text_is_blank(message->text))
				add_system_prompt(body, endpoint, message->text);
			break;
		case MESSAGE_USER:
			add_block(list, "user",
				  text_block(text_is_blank(message->text) ? "[empty]"
									  : message->text));
			break;
		case MESSAGE_ASSISTANT:
			add_answer(list, message);
			break;
		case MESSAGE_TOOL:
			add_block(list, "user", result_block(message));
			break;
		}
	}
	json_set(body, "messages", list);
}

static cJSON *encode_tool(const struct tool_definition *tool)
{
	cJSON *encoded = json_object("name", tool->name, "description", tool->description, NULL);

	json_set_copy(encoded, "input_schema", tool->parameters);
	return encoded;
}

static void write_settings(cJSON *body, const struct model_request *request)
{
	json_set_int(body, "max_tokens", request->max_output);
	/* At the top level, this marks the last block, and so follows the conversation. */
	if (!json_has(body, "cache_control"))
		json_set(body, "cache_control", json_object("type", "ephemeral", NULL));
}

/* Reading the answer. The parts of the stream are its blocks. */

/* The counts are running totals, and input_tokens leaves out the tokens of the cache. */
void messages_take_usage(struct usage *usage, const cJSON *counts)
{
	const gint64 uncached = json_int(counts, "input_tokens",
					 usage->prompt - usage->cached - usage->cache_written);

	usage->cached = json_int(counts, "cache_read_input_tokens", usage->cached);
	usage->cache_written =
		json_int(counts, "cache_creation_input_tokens", usage->cache_written);
	usage->prompt = uncached + usage->cached + usage->cache_written;
	usage->output = json_int(counts, "output_tokens", usage->output);
}

/* Takes the pieces in a delta, or in the start of a block, which has members of the same names. */
static bool take_pieces(struct reply_stream *stream, struct reply_part *block, const cJSON *pieces)
{
	const char *text = text_or(json_string(pieces, "text"), "");
	const char *thinking = text_or(json_string(pieces, "thinking"), "");

	g_string_append(block->text, text);
	g_string_append(block->text, thinking);
	g_string_append(block->signature, text_or(json_string(pieces, "signature"), ""));
	return reply_stream_add_text(stream, LOG_TEXT, stream->text, text) &&
	       reply_stream_add_text(stream, LOG_REASONING, stream->reasoning, thinking) &&
	       reply_stream_add_text(stream, LOG_CALL, block->text,
				     json_string(pieces, "partial_json"));
}

static bool start_block(struct reply_stream *stream, const cJSON *event)
{
	const cJSON *given = json_get(event, "content_block");

	if (!cJSON_IsObject(given))
		return true;

	struct reply_part *block = reply_stream_add_part(stream, json_int(event, "index", 0));
	if (!block || !reply_stream_count_value(stream, given))
		return false;
	block->given = cJSON_Duplicate(given, true);
	return take_pieces(stream, block, given);
}

static bool continue_block(struct reply_stream *stream, const cJSON *event)
{
	struct reply_part *block = reply_stream_find_part(stream, json_int(event, "index", -1));

	return !block || take_pieces(stream, block, json_get(event, "delta"));
}

static void take_ending(struct reply_stream *stream, const cJSON *event)
{
	const cJSON *delta = json_get(event, "delta");
	const char *explanation = json_string(json_get(delta, "stop_details"), "explanation");

	messages_take_usage(&stream->reply->usage, json_get(event, "usage"));
	reply_stream_set_stop_reason(stream, json_string(delta, "stop_reason"));
	if (text_is(stream->stop_reason, "refusal"))
		g_string_assign(stream->refusal, text_or(explanation, stream->text->str));
}

static bool take_event(struct reply_stream *stream, const cJSON *event)
{
	if (has_type(event, "content_block_delta"))
		return continue_block(stream, event);
	if (has_type(event, "content_block_start"))
		return start_block(stream, event);
	if (has_type(event, "message_start"))
		messages_take_usage(&stream->reply->usage,
				    json_get(json_get(event, "message"), "usage"));
	else if (has_type(event, "message_delta"))
		take_ending(stream, event);
	else if (has_type(event, "message_stop"))
		stream->done = true;
	return true;
}

/* A call without deltas has the input with which its block started, or else none. */
static void add_call(struct message *message, const struct reply_part *block)
{
	const cJSON *input = json_get(block->given, "input");
	g_autofree char *at_start = input ? json_print(input) : g_strdup("{}");

	reply_add_call(message, json_string(block->given, "id"), json_string(block->given, "name"),
		       text_or(block->text->str, at_start));
}

/* The block as it goes back, or NULL if it must not. */
static cJSON *whole_block(const struct reply_part *block)
{
	if (has_type(block->given, "tool_use"))
		return json_object("type", "tool_use", NULL);
	if (has_type(block->given, "thinking"))
		return json_object("type", "thinking", "thinking", block->text->str, "signature",
				   block->signature->str, NULL);
	if (!has_type(block->given, "text"))
		return cJSON_Duplicate(block->given, true);
	if (text_is_blank(block->text->str))
		return NULL;
	return json_object("type", "text", "text", block->text->str, NULL);
}

static void complete_message(struct reply_stream *stream, struct message *message)
{
	message->replay = cJSON_CreateObject();
	for (guint i = 0; i < stream->parts->len; i++) {
		const struct reply_part *block = stream->parts->pdata[i];
		if (!block->given)
			continue;
		if (has_type(block->given, "tool_use"))
			add_call(message, block);

		cJSON *whole = whole_block(block);
		if (whole)
			json_push(message->replay, BLOCKS, whole);
	}
	/* The count of output is a token or two until the end, so our estimate is better. */
	if (!stream->stop_reason && !stream->done)
		stream->reply->usage = (struct usage){ 0 };
}

const struct wire_format messages_format = {
	.write_messages = write_messages,
	.encode_tool = encode_tool,
	.write_settings = write_settings,
	.take_event = take_event,
	.complete_message = complete_message,
};
