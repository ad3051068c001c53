#include "model/chat_completions.h"

#include "base/text.h"
#include "model/reply_stream.h"

#define CLOSING_EVENT "[DONE]"
#define TOKENS_PER_STRUCTURE 2 /* for a JSON value that is not a string */

/* Building the request. */

static const char *const role_names[] = {
	[MESSAGE_SYSTEM] = "system",
	[MESSAGE_USER] = "user",
	[MESSAGE_ASSISTANT] = "assistant",
	[MESSAGE_TOOL] = "tool",
};

static cJSON *encode_call(const struct message_call *call)
{
	cJSON *encoded = json_object("id", call->id, "type", "function", NULL);

	json_set(encoded, "function",
		 json_object("name", call->name, "arguments", call->arguments, NULL));
	return encoded;
}

/* The result borrows the message's text, which may be long. */
static cJSON *encode_message(const struct endpoint *endpoint, const struct message *message)
{
	cJSON *encoded = json_object("role", role_names[message->role], "tool_call_id",
				     message->call_id, NULL);

	if (message->text)
		json_set(encoded, "content", cJSON_CreateStringReference(message->text));
	json_merge(encoded, message->replay);
	for (guint i = 0; i < message->calls->len; i++)
		json_push(encoded, "tool_calls", encode_call(message->calls->pdata[i]));
	if (message->role == MESSAGE_ASSISTANT && endpoint->reasoning_field)
		json_set_string(encoded, endpoint->reasoning_field,
				text_or(message->reasoning, ""));
	return encoded;
}

static cJSON *encode_messages(const struct endpoint *endpoint, const GPtrArray *messages)
{
	cJSON *encoded = cJSON_CreateArray();

	for (guint i = 0; i < messages->len; i++)
		cJSON_AddItemToArray(encoded, encode_message(endpoint, messages->pdata[i]));
	return encoded;
}

static cJSON *encode_tools(const GPtrArray *tools)
{
	cJSON *encoded = cJSON_CreateArray();

	for (guint i = 0; i < tools->len; i++) {
		const struct tool_definition *tool = tools->pdata[i];
		cJSON *item = json_object("type", "function", NULL);
		cJSON *function =
			json_object("name", tool->name, "description", tool->description, NULL);
		json_set_copy(function, "parameters", tool->parameters);
		json_set(item, "function", function);
		cJSON_AddItemToArray(encoded, item);
	}
	return encoded;
}

static char *build_request_body(const struct model_request *request)
{
	const struct endpoint *endpoint = request->endpoint;
	g_autoptr(cJSON) body = json_object("model", endpoint->model, NULL);

	json_merge(body, endpoint->body);
	json_set_bool(body, "stream", true);
	json_set(body, "stream_options", cJSON_CreateRaw("{\"include_usage\":true}"));
	json_set_int(body, text_or(endpoint->cap_field, "max_tokens"), request->max_output);
	if (request->tools->len)
		json_set(body, "tools", encode_tools(request->tools));
	json_set(body, "messages", encode_messages(endpoint, request->messages));
	return json_print(body);
}

static gint64 tokens_in(const cJSON *value)
{
	if (cJSON_IsString(value))
		return tokens_estimate(value->valuestring);

	gint64 sum = TOKENS_PER_STRUCTURE;
	for (const cJSON *item = value->child; item; item = item->next)
		sum += tokens_in(item);
	return sum;
}

gint64 chat_completions_message_tokens(const struct endpoint *endpoint, const GPtrArray *messages)
{
	g_autoptr(cJSON) encoded = encode_messages(endpoint, messages);

	return tokens_in(encoded);
}

gint64 chat_completions_tool_tokens(const GPtrArray *tools)
{
	g_autoptr(cJSON) encoded = encode_tools(tools);
	g_autofree char *text = json_print(encoded);

	return tokens_estimate(text);
}

/* Reading an error. */

static bool mentions_overflow(const char *body)
{
	static const char *const phrases[] = { "maximum context length", "context_length_exceeded",
					       "exceed_context_size_error", "context length" };

	for (size_t i = 0; i < COUNT(phrases); i++)
		if (strcasestr(body, phrases[i]))
			return true;
	return false;
}

static enum model_outcome classify_error(long status, const char *body)
{
	/*
	 * llama.cpp says this of a malformed tool call or of bytes that are not UTF-8. It comes
	 * first because the error quotes the model's output, which may hold any other phrase.
	 */
	if (strstr(body, "\"Failed to parse input at pos"))
		return MODEL_GARBLED;
	if (strcasestr(body, "Context size has been exceeded"))
		return MODEL_POOL_FULL;
	if (mentions_overflow(body))
		return MODEL_OVERFLOW;
	if (status == 429 && !strstr(body, "insufficient_quota"))
		return MODEL_RATE_LIMITED;
	if (status >= 500)
		return MODEL_DOWN;
	if (status == 408 || status == 409)
		return MODEL_TRY_AGAIN;
	return MODEL_FAILED;
}

/* The next step, to append to the error. The caller frees. */
static char *advice_for(const struct endpoint *endpoint, long status, const char *said)
{
	const bool key_refused = status == 401 || status == 403;

	if (status == 400 && strstr(said, "reasoning_effort"))
		return g_strdup_printf("; set it under 'body' in the entry of '%s'",
				       endpoint->name);
	if (key_refused && endpoint->key_variable)
		return g_strdup_printf("; check the key in %s", endpoint->key_variable);
	if (key_refused)
		return g_strdup("; it needs a key, so name its variable in apiKeyEnv");
	if (status == 404 || status / 100 == 3)
		return g_strdup_printf("; check baseUrl and model of '%s'", endpoint->name);
	if (status == 402)
		return g_strdup("; the account has no credit");
	return g_strdup("");
}

/* `status` is 0 for an error inside the stream, which has at most a code of its own. */
static void take_error(struct reply_stream *stream, long status, const char *body)
{
	g_autoptr(cJSON) parsed = json_parse_bounded(span_of(body), NULL);
	const cJSON *error = json_has(parsed, "error") ? json_get(parsed, "error") : parsed;
	const long code = status ? status : (long)json_int(error, "code", 500);
	const char *message = text_or(json_string(error, "message"), cJSON_GetStringValue(error));
	g_autofree char *said = text_cut(text_or(message, body), (size_t)2 * REPLY_EXCERPT_BYTES);
	g_autofree char *advice = advice_for(stream->request->endpoint, code, said);
	const enum model_outcome outcome = classify_error(code, body);

	stream->reply->context_size = json_int(error, "n_ctx", 0);
	if (status)
		reply_stream_fail(stream, outcome, "%s answered HTTP %ld: %s%s", stream->url,
				  status, g_strstrip(said), advice);
	else
		reply_stream_fail(stream, outcome, "%s failed in mid-stream: %s%s", stream->url,
				  said, advice);
}

/* Reading the answer. */

/* A tool call whose pieces are still arriving. */
struct partial_call {
	gint64 index;
	char *id, *name;
	GString *arguments;
};

struct chat_reader {
	struct reply_stream stream;
	GString *content, *reasoning;
	cJSON *reasoning_details;
	GArray *calls; /* of struct partial_call */
	char *finish_reason;
};

static void partial_call_clear(void *data)
{
	struct partial_call *call = data;

	g_free(call->id);
	g_free(call->name);
	g_string_free(call->arguments, TRUE);
}

/* Some servers give no index, or the same one to every call; then a new id starts a new call. */
static struct partial_call *call_for(GArray *calls, const cJSON *delta)
{
	const char *id = json_string(delta, "id");
	const gint64 index = json_int(delta, "index", -1);

	for (guint i = calls->len; i > 0; i--) {
		struct partial_call *call = &g_array_index(calls, struct partial_call, i - 1);
		if (index >= 0 && index != call->index)
			continue;
		if (text_empty(id) || !call->id || text_is(id, call->id))
			return call;
		break;
	}

	const struct partial_call started = { .index = index, .arguments = g_string_new(NULL) };
	g_array_append_val(calls, started);
	return &g_array_index(calls, struct partial_call, calls->len - 1);
}

/* Some servers send the arguments as an object, and not as its text. The caller frees. */
static char *arguments_text(const cJSON *arguments)
{
	if (cJSON_IsObject(arguments))
		return json_print(arguments);
	return g_strdup(cJSON_GetStringValue(arguments));
}

static bool take_call(struct chat_reader *reader, const cJSON *delta)
{
	struct reply_stream *stream = &reader->stream;
	struct partial_call *call = call_for(reader->calls, delta);
	const cJSON *function = json_get(delta, "function");
	g_autofree char *arguments = arguments_text(json_get(function, "arguments"));

	if (reader->calls->len > REPLY_MAX_CALLS)
		return reply_stream_fail(stream, MODEL_FAILED,
					 "%s sent more than %d tool calls at once", stream->url,
					 REPLY_MAX_CALLS);
	if (!call->id && !text_empty(json_string(delta, "id")))
		call->id = g_strdup(json_string(delta, "id"));
	if (!call->name && !text_empty(json_string(function, "name")))
		call->name = g_strdup(json_string(function, "name"));
	return reply_stream_add_text(stream, LOG_CALL, call->arguments, arguments);
}

static void take_usage(struct usage *usage, const cJSON *counts)
{
	if (!cJSON_IsObject(counts))
		return;

	const cJSON *cost = json_get(counts, "cost");
	const gint64 cached = json_int(json_get(counts, "prompt_tokens_details"), "cached_tokens",
				       json_int(counts, "prompt_cache_hit_tokens", 0));
	usage->prompt = MAX(json_int(counts, "prompt_tokens", 0), 0);
	usage->output = MAX(json_int(counts, "completion_tokens", 0), 0);
	usage->cached = CLAMP(cached, 0, usage->prompt);
	usage->cost = cJSON_IsNumber(cost) ? cJSON_GetNumberValue(cost) : 0;
}

static bool take_delta(struct chat_reader *reader, const cJSON *delta)
{
	struct reply_stream *stream = &reader->stream;
	const char *reasoning =
		text_or(json_string(delta, "reasoning_content"), json_string(delta, "reasoning"));
	const cJSON *item;

	cJSON_ArrayForEach(item, json_get(delta, "reasoning_details")) {
		if (!reply_stream_count_value(stream, item))
			return false;
		cJSON_AddItemToArray(reader->reasoning_details, cJSON_Duplicate(item, true));
	}
	if (!reply_stream_add_text(stream, LOG_REASONING, reader->reasoning, reasoning))
		return false;
	if (!reply_stream_add_text(stream, LOG_TEXT, reader->content,
				   json_string(delta, "content")))
		return false;
	cJSON_ArrayForEach(item, json_get(delta, "tool_calls"))
		if (!take_call(reader, item))
			return false;
	return true;
}

static bool take_event(struct reply_stream *stream, const char *data)
{
	struct chat_reader *reader = (struct chat_reader *)stream;

	if (text_is(data, CLOSING_EVENT)) {
		stream->done = true;
		return true;
	}

	g_autoptr(cJSON) chunk = json_parse_bounded(span_of(data), NULL);
	if (!cJSON_IsObject(chunk))
		return reply_stream_fail(stream, MODEL_FAILED,
					 "%s sent an event that is not JSON: %.*s", stream->url,
					 (int)text_prefix(data, strlen(data), REPLY_EXCERPT_BYTES),
					 data);
	if (json_get(chunk, "error")) {
		take_error(stream, 0, data);
		return false;
	}

	const cJSON *choice = cJSON_GetArrayItem(json_get(chunk, "choices"), 0);
	const char *finish_reason = json_string(choice, "finish_reason");
	stream->reply->accepted = true;
	take_usage(&stream->reply->usage, json_get(chunk, "usage"));
	if (!text_empty(finish_reason))
		text_take(&reader->finish_reason, g_strdup(finish_reason));
	return take_delta(reader, json_get(choice, "delta"));
}

static bool is_cut_off(const struct chat_reader *reader)
{
	static const char *const at_a_limit[] = { "length",
						  "model_length",
						  "max_tokens",
						  "max_output_tokens",
						  "model_context_window_exceeded",
						  NULL };

	if (!reader->finish_reason)
		return reader->stream.reply->usage.output >= reader->stream.request->max_output;
	return text_index(reader->finish_reason, at_a_limit) >= 0;
}

static void check_ending(struct chat_reader *reader)
{
	static const char *const normal[] = { "stop", "tool_calls", "function_call", NULL };
	struct reply_stream *stream = &reader->stream;
	const char *reason = reader->finish_reason;

	/* The closing event counts even without the blank line after it. */
	if (sse_ends_with_unfinished(&stream->sse, CLOSING_EVENT))
		stream->done = true;
	stream->reply->cut_off = is_cut_off(reader);
	if (!reply_stream_check_whole(stream) || stream->reply->cut_off)
		return;
	if (reason && !g_strv_contains(normal, reason)) {
		const bool filtered = text_is(reason, "content_filter");
		reply_stream_fail(stream, filtered ? MODEL_FAILED : MODEL_TRY_AGAIN,
				  "%s ended its answer with '%s'", stream->url, reason);
	} else if (!reader->content->len && !reader->calls->len) {
		reply_stream_fail(stream, MODEL_TRY_AGAIN, "%s gave an empty answer", stream->url);
	}
}

static struct message *message_of(struct chat_reader *reader)
{
	struct message *message = message_new(MESSAGE_ASSISTANT, reader->content->str);

	if (reader->reasoning->len)
		message->reasoning = g_strdup(reader->reasoning->str);
	if (reader->reasoning_details->child) {
		message->replay = cJSON_CreateObject();
		json_set(message->replay, "reasoning_details",
			 g_steal_pointer(&reader->reasoning_details));
	}
	for (guint i = 0; i < reader->calls->len; i++) {
		const struct partial_call *call =
			&g_array_index(reader->calls, struct partial_call, i);
		g_autofree char *made_up_id = g_strdup_printf("call_%08x", g_random_int());
		message_add_call(message, text_or(call->id, made_up_id),
				 text_or(call->name, "unnamed"), call->arguments->str);
	}
	return message;
}

static void reader_clear(struct chat_reader *reader)
{
	reply_stream_clear(&reader->stream);
	g_string_free(reader->content, TRUE);
	g_string_free(reader->reasoning, TRUE);
	cJSON_Delete(reader->reasoning_details);
	g_array_unref(reader->calls);
	g_free(reader->finish_reason);
}

void chat_completions_send(struct http *http, const struct model_request *request,
			   struct model_reply *reply)
{
	g_autofree char *url = endpoint_url(request->endpoint, endpoint_route(request->endpoint));
	g_autofree char *body = build_request_body(request);
	struct chat_reader reader = {
		.stream = { .request = request,
			    .reply = reply,
			    .url = url,
			    .take_event = take_event,
			    .take_error = take_error },
		.content = g_string_new(NULL),
		.reasoning = g_string_new(NULL),
		.reasoning_details = cJSON_CreateArray(),
		.calls = g_array_new(FALSE, FALSE, sizeof(struct partial_call)),
	};

	g_array_set_clear_func(reader.calls, partial_call_clear);
	if (reply_stream_post(&reader.stream, http, body))
		check_ending(&reader);
	reply->message = message_of(&reader);
	reader_clear(&reader);
}
