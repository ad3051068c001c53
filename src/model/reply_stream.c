#include "model/reply_stream.h"

#include "base/clock.h"
#include "base/text.h"

/* Servers wrap each token in an event of a few hundred bytes, which must not use up the cap. */
#define EVENT_FRAMING_BYTES 512
/* Each JSON value counts this much beside its text, since a tiny one takes much more memory. */
#define VALUE_BYTES 32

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

static bool take_event(struct reply_stream *stream, const char *data)
{
	const size_t kept_before = stream->kept;

	if (!stream->take_event(stream, data))
		return false;

	const size_t added = stream->kept - kept_before, length = strlen(data);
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
	if (start->len < REPLY_EXCERPT_BYTES)
		g_string_append_len(start, bytes.start,
				    (gssize)MIN(bytes.len, REPLY_EXCERPT_BYTES - start->len));
}

static bool take_bytes(const struct sink *sink, struct span bytes)
{
	struct reply_stream *stream = (struct reply_stream *)sink;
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

static bool fail_to_connect(struct reply_stream *stream, const struct http_response *response,
			    const GError *error)
{
	const enum model_outcome outcome =
		error_code(error) == ERR_USAGE ? MODEL_FAILED : MODEL_DOWN;

	if (response->status)
		return reply_stream_fail(stream, outcome, "%s; the stream was cut short",
					 error->message);
	return reply_stream_fail(stream, outcome, "%s; check that the server is running",
				 error->message);
}

bool reply_stream_post(struct reply_stream *stream, struct http *http, const char *body)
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

	stream->sink = (struct sink){ take_bytes };
	stream->body_start = g_string_new(NULL);
	stream->kept_at = clock_ticks();
	sse_init(&stream->sse);
	if (!http_send(http, &request, &response, &error))
		return fail_to_connect(stream, &response, error);
	if (response.status / 100 != 2) {
		stream->reply->retry_after = http_retry_after(&response);
		stream->take_error(stream, response.status, response.body->str);
		return false;
	}
	return true;
}

void reply_stream_clear(struct reply_stream *stream)
{
	sse_clear(&stream->sse);
	g_string_free(stream->body_start, TRUE);
}

bool reply_stream_check_whole(struct reply_stream *stream)
{
	const char *start = g_strstrip(stream->body_start->str);
	const bool starts_like_a_stream =
		!*start || *start == ':' || g_str_has_prefix(start, "data:");

	if (!stream->has_events && !starts_like_a_stream)
		return reply_stream_fail(
			stream, MODEL_FAILED,
			"%s did not answer with a chat stream; check baseUrl. It said: %s",
			stream->url, start);
	if (!stream->done)
		return reply_stream_fail(stream, MODEL_DOWN, "%s: the stream was cut short",
					 stream->url);
	return true;
}
