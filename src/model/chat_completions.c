/* The wire format of OpenAI's chat completions, which most servers speak. */
#include "base/text.h"
#include "model/reply_stream.h"

/*
 * The members of a message's `replay` go back as members of the message, except this one: a list
 * with the extra_content of each call, in which Gemini keeps its signature.
 */
#define CALL_EXTRAS "call_extras"

/* Gemini takes this for a call that it has not signed, and refuses a call without a signature. */
#define UNSIGNED_CALL "{\"google\":{\"thought_signature\":\"skip_thought_signature_validator\"}}"

/* Building the request. */

static const char *const role_names[] = {
	[MESSAGE_SYSTEM] = "system",
	[MESSAGE_USER] = "user",
	[MESSAGE_ASSISTANT] = "assistant",
	[MESSAGE_TOOL] = "tool",
};

static bool is_gemini(const struct endpoint *endpoint)
{
	return g_str_has_prefix(endpoint->model, "gemini-") ||
	       g_str_has_prefix(endpoint->model, "models/gemini-");
}

static cJSON *encode_call(const struct endpoint *endpoint, const struct message *message,
			  guint index)
{
	const struct message_call *call = message->calls->pdata[index];
	const cJSON *extra = cJSON_GetArrayItem(json_get(message->replay, CALL_EXTRAS), (int)index);
	cJSON *encoded = json_object("id", call->id, "type", "function", NULL);

	json_set(encoded, "function",
		 json_object("name", call->name, "arguments", call->arguments, NULL));
	if (cJSON_IsObject(extra))
		json_set_copy(encoded, "extra_content", extra);
	else if (index == 0 && is_gemini(endpoint))
		json_set(encoded, "extra_content", cJSON_CreateRaw(UNSIGNED_CALL));
	return encoded;
}

/* A preset's field is sent even when it is empty, since DeepSeek refuses a turn without it. */
static void write_reasoning(cJSON *encoded, const struct endpoint *endpoint,
			    const struct message *message)
{
	if (endpoint->reasoning_field)
		json_set_string(encoded, endpoint->reasoning_field,
				text_or(message->reasoning, ""));
	else if (message->origin.reasoning_field)
		json_set_string(encoded, message->origin.reasoning_field, message->reasoning);
}

static cJSON *encode_message(const struct endpoint *endpoint, const struct message *message)
{
	cJSON *encoded = json_object("role", role_names[message->role], "tool_call_id",
				     message->call_id, NULL);

	if (message->text)
		json_set(encoded, "content", cJSON_CreateStringReference(message->text));
	json_merge(encoded, message->replay);
	json_set(encoded, CALL_EXTRAS, NULL);
	for (guint i = 0; i < message->calls->len; i++)
		json_push(encoded, "tool_calls", encode_call(endpoint, message, i));
	if (message->role == MESSAGE_ASSISTANT)
		write_reasoning(encoded, endpoint, message);
	return encoded;
}

static void write_messages(cJSON *body, const struct endpoint *endpoint, const GPtrArray *messages)
{
	cJSON *encoded = cJSON_CreateArray();

	for (guint i = 0; i < messages->len; i++)
		cJSON_AddItemToArray(encoded, encode_message(endpoint, messages->pdata[i]));
	json_set(body, "messages", encoded);
}

static cJSON *encode_tool(const struct tool_definition *tool)
{
	cJSON *encoded = json_object("type", "function", NULL);
	cJSON *function = json_object("name", tool->name, "description", tool->description, NULL);

	json_set_copy(function, "parameters", tool->parameters);
	json_set(encoded, "function", function);
	return encoded;
}

static void write_settings(cJSON *body, const struct model_request *request)
{
	const struct endpoint *endpoint = request->endpoint;

	json_set(body, "stream_options", cJSON_CreateRaw("{\"include_usage\":true}"));
	json_set_int(body, text_or(endpoint->cap_field, "max_tokens"), request->max_output);
	/* Claude caches only when it is asked to. This is how OpenRouter names its models. */
	if (strstr(endpoint->model, "anthropic/") && !json_has(body, "cache_control"))
		json_set(body, "cache_control", json_object("type", "ephemeral", NULL));
}

/* Reading the answer. The parts of the stream are the calls, and its items the reasoning_details.
 */

/* Some servers give no index, or the same one to every call; then a new id starts a new call. */
static struct reply_part *call_for(struct reply_stream *stream, const cJSON *delta)
{
	const char *id = json_string(delta, "id");
	const gint64 index = json_int(delta, "index", -1);
	struct reply_part *call = reply_stream_find_part(stream, index);

	if (call && (text_empty(id) || !call->id || text_is(id, call->id)))
		return call;
	return reply_stream_add_part(stream, index);
}

/* Some servers send the arguments as an object, and not as its text. The caller frees. */
static char *arguments_text(const cJSON *arguments)
{
	if (cJSON_IsObject(arguments))
		return json_print(arguments);
	return g_strdup(cJSON_GetStringValue(arguments));
}

static bool take_call(struct reply_stream *stream, const cJSON *delta)
{
	struct reply_part *call = call_for(stream, delta);
	const cJSON *function = json_get(delta, "function"),
		    *extra = json_get(delta, "extra_content");
	g_autofree char *arguments = arguments_text(json_get(function, "arguments"));

	if (!call)
		return false;
	if (!call->id && !text_empty(json_string(delta, "id")))
		call->id = g_strdup(json_string(delta, "id"));
	if (!call->name && !text_empty(json_string(function, "name")))
		call->name = g_strdup(json_string(function, "name"));
	if (extra && !call->given) {
		if (!reply_stream_count_value(stream, extra))
			return false;
		call->given = cJSON_Duplicate(extra, true);
	}
	return reply_stream_add_text(stream, LOG_CALL, call->text, arguments);
}

void chat_completions_take_usage(struct usage *usage, const cJSON *counts)
{
	if (!cJSON_IsObject(counts))
		return;

	const cJSON *cost = json_get(counts, "cost");
	const cJSON *details = json_get(counts, "prompt_tokens_details");
	const gint64 hits =
		json_int(counts, "prompt_cache_hit_tokens", json_int(counts, "cached_tokens", 0));
	usage->prompt = json_int(counts, "prompt_tokens", 0);
	usage->cached = json_int(details, "cached_tokens", hits);
	usage->cache_written = json_int(details, "cache_write_tokens", 0);
	/* Gemini counts thinking only in the total. */
	const gint64 rest = json_int(counts, "total_tokens", 0) - usage->prompt;
	usage->output = MAX(json_int(counts, "completion_tokens", 0), rest);
	usage->cost = cJSON_IsNumber(cost) ? cJSON_GetNumberValue(cost) : 0;
}

static bool take_reasoning(struct reply_stream *stream, const cJSON *delta)
{
	static const char *const fields[] = { "reasoning_content", "reasoning" };
	const cJSON *detail;

	cJSON_ArrayForEach(detail, json_get(delta, "reasoning_details"))
		if (!reply_stream_add_item(stream, detail))
			return false;
	for (size_t i = 0; i < COUNT(fields); i++) {
		const char *text = json_string(delta, fields[i]);
		if (!text_empty(text)) {
			stream->reasoning_field = fields[i];
			return reply_stream_add_text(stream, LOG_REASONING, stream->reasoning,
						     text);
		}
	}
	return true;
}

static bool take_event(struct reply_stream *stream, const cJSON *chunk)
{
	const cJSON *choice = cJSON_GetArrayItem(json_get(chunk, "choices"), 0);
	const cJSON *delta = json_get(choice, "delta"), *call;

	if (json_get(choice, "error"))
		return reply_stream_take_error(stream, choice);
	chat_completions_take_usage(&stream->reply->usage, json_get(choice, "usage"));
	chat_completions_take_usage(&stream->reply->usage, json_get(chunk, "usage"));
	reply_stream_set_stop_reason(stream, json_string(choice, "finish_reason"));
	if (!take_reasoning(stream, delta))
		return false;
	if (!reply_stream_add_text(stream, LOG_TEXT, stream->text, json_string(delta, "content")))
		return false;
	if (!reply_stream_add_text(stream, LOG_TEXT, stream->refusal,
				   json_string(delta, "refusal")))
		return false;
	cJSON_ArrayForEach(call, json_get(delta, "tool_calls"))
		if (!take_call(stream, call))
			return false;
	return true;
}

/* The member that holds the text of a block of reasoning_details, or NULL if it comes whole. */
static const char *text_member_of(const cJSON *detail)
{
	if (text_is(json_string(detail, "type"), "reasoning.text"))
		return "text";
	if (text_is(json_string(detail, "type"), "reasoning.summary"))
		return "summary";
	return NULL;
}

/* A signature is the last piece of its block. */
static bool continues_block(const cJSON *block, const cJSON *fragment)
{
	return fragment && text_is(json_string(block, "type"), json_string(fragment, "type")) &&
	       json_int(block, "index", 0) == json_int(fragment, "index", 0) &&
	       text_empty(json_string(block, "signature"));
}

/* Joins the fragments of the block that starts at `*fragment`, and moves on to the next block. */
static cJSON *join_block(const cJSON **fragment)
{
	const char *member = text_member_of(*fragment);
	cJSON *block = cJSON_Duplicate(*fragment, true);

	*fragment = (*fragment)->next;
	if (!member)
		return block;

	g_autoptr(GString) text = g_string_new(json_string(block, member));
	for (; continues_block(block, *fragment); *fragment = (*fragment)->next) {
		g_string_append(text, text_or(json_string(*fragment, member), ""));
		if (!text_empty(json_string(*fragment, "signature")))
			json_set_string(block, "signature", json_string(*fragment, "signature"));
		if (!json_get(block, "format"))
			json_set_string(block, "format", json_string(*fragment, "format"));
	}
	json_set_string(block, member, text->str);
	return block;
}

static void complete_message(struct reply_stream *stream, struct message *message)
{
	g_autoptr(cJSON) replay = cJSON_CreateObject();
	g_autoptr(cJSON) extras = cJSON_CreateArray();
	bool has_extras = false;

	for (const cJSON *fragment = stream->items->child; fragment;)
		json_push(replay, "reasoning_details", join_block(&fragment));
	for (guint i = 0; i < stream->parts->len; i++) {
		const struct reply_part *call = stream->parts->pdata[i];
		reply_add_call(message, call->id, call->name, call->text->str);
		cJSON_AddItemToArray(extras, call->given ? cJSON_Duplicate(call->given, true)
							 : cJSON_CreateNull());
		has_extras = has_extras || call->given;
	}
	if (has_extras)
		json_set(replay, CALL_EXTRAS, g_steal_pointer(&extras));
	if (replay->child)
		message->replay = g_steal_pointer(&replay);
	message->origin.reasoning_field = g_strdup(stream->reasoning_field);
}

const struct wire_format chat_completions_format = {
	.write_messages = write_messages,
	.encode_tool = encode_tool,
	.write_settings = write_settings,
	.take_event = take_event,
	.complete_message = complete_message,
};
