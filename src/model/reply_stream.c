#include "model/reply_stream.h"

#include "base/clock.h"
#include "base/text.h"
#include "model/reply_error.h"

/* Servers wrap each token in an event of a few hundred bytes, which must not use up the cap. */
#define EVENT_FRAMING_BYTES 512
/* Each JSON value counts this much beside its text, since a tiny one takes much more memory. */
#define VALUE_BYTES 32
#define EXCERPT_BYTES 200 /* of what a server sent, for a message */
#define CHAT_CLOSING_EVENT "[DONE]"

static void part_free(void *data)
{
	struct reply_part *part = data;

	g_free(part->id);
	g_free(part->name);
	g_string_free(part->text, TRUE);
	g_string_free(part->signature, TRUE);
	cJSON_Delete(part->given);
	g_free(part);
}

bool reply_stream_fail(struct reply_stream *stream, enum model_outcome outcome, const char *format,
		       ...)
{
	va_list args;

	if (stream->reply->cause)
		return false;
	va_start(args, format);
	g_autofree char *cause = g_strdup_vprintf(format, args);
	va_end(args);
	stream->reply->outcome = outcome;
	stream->reply->cause = text_clean(cause, TEXT_LINE);
	return false;
}

/* Gathering the answer. */

static bool check_size(struct reply_stream *stream)
{
	if (stream->size <= REPLY_MAX_BYTES)
		return true;
	return reply_stream_fail(stream, MODEL_FAILED, "%s sent an answer of more than %zu MiB",
				 stream->url, REPLY_MAX_BYTES >> 20);
}

bool reply_stream_add_text(struct reply_stream *stream, enum log_kind kind, GString *into,
			   const char *text)
{
	struct model_listener *listener = stream->request->listener;

	if (text_empty(text))
		return true;
	if (into)
		g_string_append(into, text);
	stream->kept += strlen(text);
	if (listener && !listener->on_text(listener, kind, text))
		return reply_stream_fail(stream, MODEL_WITHDRAWN, "withdrawn");
	return true;
}

static size_t count_values(const cJSON *value)
{
	size_t count = 1;

	for (const cJSON *item = value->child; item; item = item->next)
		count += count_values(item);
	return count;
}

bool reply_stream_count_value(struct reply_stream *stream, const cJSON *value)
{
	g_autofree char *text = json_print(value);

	stream->kept += strlen(text);
	stream->size += count_values(value) * VALUE_BYTES;
	return check_size(stream);
}

bool reply_stream_add_item(struct reply_stream *stream, const cJSON *item)
{
	if (!reply_stream_count_value(stream, item))
		return false;
	cJSON_AddItemToArray(stream->items, cJSON_Duplicate(item, true));
	return true;
}

struct reply_part *reply_stream_add_part(struct reply_stream *stream, gint64 index)
{
	if (stream->parts->len >= REPLY_MAX_PARTS) {
		reply_stream_fail(stream, MODEL_FAILED, "%s sent an answer of more than %d parts",
				  stream->url, REPLY_MAX_PARTS);
		return NULL;
	}

	struct reply_part *part = g_new(struct reply_part, 1);
	*part = (struct reply_part){ .index = index,
				     .text = g_string_new(NULL),
				     .signature = g_string_new(NULL) };
	g_ptr_array_add(stream->parts, part);
	return part;
}

struct reply_part *reply_stream_find_part(const struct reply_stream *stream, gint64 index)
{
	for (guint i = stream->parts->len; i > 0; i--) {
		struct reply_part *part = stream->parts->pdata[i - 1];
		if (index < 0 || index == part->index)
			return part;
	}
	return NULL;
}

void reply_add_call(struct message *message, const char *id, const char *name,
		    const char *arguments)
{
	g_autofree char *made_up_id = g_strdup_printf("call_%08x", g_random_int());

	message_add_call(message, text_or(id, made_up_id), text_or(name, "unnamed"),
			 text_or(arguments, ""));
}

void reply_stream_set_stop_reason(struct reply_stream *stream, const char *reason)
{
	if (!text_empty(reason))
		text_take(&stream->stop_reason, g_strdup(reason));
}

/* Reading events. */

bool reply_stream_take_error(struct reply_stream *stream, const cJSON *event)
{
	g_autofree char *body = json_print(event);
	const struct server_error error = { .url = stream->url, .body = body };

	reply_error_read(&error, stream->request, stream->reply);
	return false;
}

/* llama.cpp sends the members of an error with nothing around them. */
static bool is_error(const cJSON *event)
{
	if (json_get(event, "error") || text_is(json_string(event, "type"), "error"))
		return true;
	return json_has(event, "code") && json_string(event, "message");
}

static bool take_parsed_event(struct reply_stream *stream, const cJSON *event)
{
	/* Gemini sends its error in a list. */
	if (is_error(cJSON_IsArray(event) ? event->child : event))
		return reply_stream_take_error(stream, event);
	stream->reply->accepted = true;
	return stream->format->take_event(stream, event);
}

static bool take_event(struct reply_stream *stream, const char *data)
{
	const size_t kept_before = stream->kept, length = strlen(data);

	/* Gateways send this after the other formats too, where it does not make an answer whole.
	 */
	if (text_is(data, CHAT_CLOSING_EVENT)) {
		stream->done = stream->request->endpoint->api == API_CHAT;
		return true;
	}

	g_autoptr(cJSON) event = json_parse_bounded(span_of(data), NULL);
	if (!event)
		return reply_stream_fail(stream, MODEL_FAILED,
					 "%s sent an event that is not JSON: %.*s", stream->url,
					 (int)text_prefix(data, length, EXCERPT_BYTES), data);
	if (!take_parsed_event(stream, event))
		return false;

	const size_t added = stream->kept - kept_before;
	if (added && length > added)
		stream->size -= MIN(length - added, EVENT_FRAMING_BYTES);
	return true;
}

/* Comments, empty events and unknown fields keep a connection open without answering. */
static bool take_keep_alive(struct reply_stream *stream)
{
	struct model_listener *listener = stream->request->listener;
	const gint64 waited = clock_ticks() - stream->kept_at;

	if (waited / MODEL_KEEP_ALIVE_FACTOR >= stream->request->silence_limit)
		return reply_stream_fail(stream, MODEL_DOWN, "%s sent only keep-alives for %.1f s",
					 stream->url, (double)waited / 1000);
	if (listener && !listener->on_keep_alive(listener, waited))
		return reply_stream_fail(stream, MODEL_WITHDRAWN, "withdrawn");
	return true;
}

static void keep_body_start(GString *start, struct span bytes)
{
	if (start->len < EXCERPT_BYTES)
		g_string_append_len(start, bytes.start,
				    (gssize)MIN(bytes.len, EXCERPT_BYTES - start->len));
}

bool reply_stream_feed(struct reply_stream *stream, struct span bytes)
{
	const size_t kept_before = stream->kept;

	stream->size += bytes.len;
	keep_body_start(stream->body_start, bytes);
	if (!sse_feed(&stream->sse, bytes))
		return reply_stream_fail(stream, MODEL_FAILED,
					 "%s sent an event of more than %zu MiB", stream->url,
					 SSE_MAX_EVENT >> 20);
	for (const char *data; !stream->done && (data = sse_next(&stream->sse));) {
		stream->has_events = true;
		if (*data && !take_event(stream, data))
			return false;
	}
	if (!check_size(stream) || stream->done)
		return false;
	if (stream->kept == kept_before)
		return take_keep_alive(stream);
	stream->kept_at = clock_ticks();
	return true;
}

static bool take_bytes(const struct sink *sink, struct span bytes)
{
	return reply_stream_feed((struct reply_stream *)sink, bytes);
}

void reply_stream_feed_end(struct reply_stream *stream)
{
	if (stream->reply->cause || stream->done)
		return;
	sse_feed(&stream->sse, span_of("\n\n"));

	const char *data = sse_next(&stream->sse);
	if (!data)
		return;

	g_autoptr(cJSON) event = json_parse_bounded(span_of(data), NULL);
	stream->has_events = true;
	if (event || text_is(data, CHAT_CLOSING_EVENT))
		take_event(stream, data);
}

/* Sending the request. */

void reply_stream_init(struct reply_stream *stream, const struct wire_format *format,
		       const struct model_request *request, struct model_reply *reply)
{
	*reply = (struct model_reply){ .retry_after = -1 };
	*stream = (struct reply_stream){
		.sink = { take_bytes },
		.format = format,
		.request = request,
		.reply = reply,
		.url = endpoint_url(request->endpoint, endpoint_route(request->endpoint)),
		.text = g_string_new(NULL),
		.reasoning = g_string_new(NULL),
		.refusal = g_string_new(NULL),
		.parts = g_ptr_array_new_with_free_func(part_free),
		.items = cJSON_CreateArray(),
		.body_start = g_string_new(NULL),
		.kept_at = clock_ticks(),
	};
	sse_init(&stream->sse);
}

void reply_stream_clear(struct reply_stream *stream)
{
	g_free(stream->url);
	g_string_free(stream->text, TRUE);
	g_string_free(stream->reasoning, TRUE);
	g_string_free(stream->refusal, TRUE);
	g_ptr_array_unref(stream->parts);
	cJSON_Delete(stream->items);
	g_free(stream->stop_reason);
	sse_clear(&stream->sse);
	g_string_free(stream->body_start, TRUE);
}

/* Some chat servers send no closing event after the reason for which the answer ended. */
bool reply_stream_is_whole(const struct reply_stream *stream)
{
	return stream->done || (stream->request->endpoint->api == API_CHAT && stream->stop_reason);
}

static void fail_to_connect(struct reply_stream *stream, const struct http_response *response,
			    const GError *error)
{
	if (error_code(error) == ERR_USAGE)
		reply_stream_fail(stream, MODEL_FAILED, "%s", error->message);
	else if (response->status)
		reply_stream_fail(stream, MODEL_DOWN, "%s; the stream was cut short",
				  error->message);
	else
		reply_stream_fail(stream, MODEL_DOWN, "%s; check that the server is running",
				  error->message);
}

static enum retry_hint retry_hint_of(const struct http_response *response)
{
	const char *value = http_header(response, "x-should-retry");

	if (text_is(value, "true"))
		return RETRY_HINT_YES;
	if (text_is(value, "false"))
		return RETRY_HINT_NO;
	return RETRY_HINT_NONE;
}

void reply_stream_post(struct reply_stream *stream, struct http *http, const char *body)
{
	g_auto(GStrv) headers = endpoint_headers(stream->request->endpoint);
	g_auto(HttpResponse) response = { 0 };
	g_autoptr(GError) error = NULL;
	const struct http_request request = { .url = stream->url,
					      .headers = text_list(headers),
					      .body = span_of(body),
					      .sink = &stream->sink,
					      .silence_limit = stream->request->silence_limit,
					      .cancel = stream->request->cancel };

	if (!http_send(http, &request, &response, &error)) {
		if (!reply_stream_is_whole(stream))
			fail_to_connect(stream, &response, error);
		return;
	}
	if (response.status / 100 == 2)
		return;

	const struct server_error refusal = { .url = stream->url,
					      .status = response.status,
					      .body = response.body->str,
					      .hint = retry_hint_of(&response) };
	stream->reply->retry_after = http_retry_after(&response);
	reply_error_read(&refusal, stream->request, stream->reply);
}
