#include "model/reply_ending.h"

#include "base/text.h"

#define MAX_REFUSAL_BYTES 600

enum answer_end {
	END_NORMAL,
	END_AT_CAP,
	END_CONTEXT_FULL,
	END_REFUSED,
	END_PAUSED,
	END_UNKNOWN,
};

/* Gateways pass on the words of the provider behind them, so all formats share one list. */
static enum answer_end end_of(const struct reply_stream *stream)
{
	static const struct {
		const char *reason;
		enum answer_end end;
	} reasons[] = {
		{ "stop", END_NORMAL },
		{ "end_turn", END_NORMAL },
		{ "stop_sequence", END_NORMAL },
		{ "eos", END_NORMAL },
		{ "eos_token", END_NORMAL },
		{ "tool_calls", END_NORMAL },
		{ "tool_use", END_NORMAL },
		{ "function_call", END_NORMAL },
		{ "length", END_AT_CAP },
		{ "model_length", END_AT_CAP },
		{ "max_tokens", END_AT_CAP },
		{ "max_output_tokens", END_AT_CAP },
		{ "model_context_window_exceeded", END_CONTEXT_FULL },
		{ "refusal", END_REFUSED },
		{ "content_filter", END_REFUSED },
		{ "pause_turn", END_PAUSED },
	};

	if (stream->refusal->len)
		return END_REFUSED;
	if (!stream->stop_reason && stream->reply->usage.output >= stream->request->max_output)
		return END_AT_CAP;
	if (!stream->stop_reason)
		return END_NORMAL;
	for (size_t i = 0; i < COUNT(reasons); i++)
		if (g_ascii_strcasecmp(stream->stop_reason, reasons[i].reason) == 0)
			return reasons[i].end;
	return END_UNKNOWN;
}

static bool check_whole(struct reply_stream *stream)
{
	const char *start = g_strstrip(stream->body_start->str);
	const bool starts_like_a_stream = !*start || *start == ':' ||
					  g_str_has_prefix(start, "data:") ||
					  g_str_has_prefix(start, "event:");

	if (!stream->has_events && !starts_like_a_stream)
		return reply_stream_fail(
			stream, MODEL_FAILED,
			"%s did not answer with a chat stream; check baseUrl. It said: %s",
			stream->url, start);
	if (!reply_stream_is_whole(stream))
		return reply_stream_fail(stream, MODEL_DOWN, "%s: the stream was cut short",
					 stream->url);
	return true;
}

static void fail_as_refused(struct reply_stream *stream)
{
	g_autofree char *said =
		text_cut(text_or(stream->refusal->str, stream->stop_reason), MAX_REFUSAL_BYTES);

	reply_stream_fail(stream, MODEL_FAILED,
			  "%s refused to answer: %s; reword the task, or give it to another model",
			  stream->url, said);
}

static void judge_ending(struct reply_stream *stream)
{
	struct model_reply *reply = stream->reply;
	const struct message *message = reply->message;

	if (message->calls->len > REPLY_MAX_CALLS) {
		reply_stream_fail(stream, MODEL_FAILED, "%s sent more than %d tool calls at once",
				  stream->url, REPLY_MAX_CALLS);
		return;
	}
	switch (end_of(stream)) {
	case END_NORMAL:
		if (text_empty(message->text) && !message_has_calls(message) && !reply->unfinished)
			reply_stream_fail(stream, MODEL_TRY_AGAIN, "%s gave an empty answer",
					  stream->url);
		break;
	case END_AT_CAP:
		reply->cut_off = true;
		break;
	case END_CONTEXT_FULL:
		reply_stream_fail(stream, MODEL_OVERFLOW, "%s ended its answer with '%s'",
				  stream->url, stream->stop_reason);
		break;
	case END_REFUSED:
		fail_as_refused(stream);
		break;
	case END_PAUSED:
		reply->unfinished = !message_has_calls(message);
		break;
	case END_UNKNOWN:
		reply_stream_fail(stream, MODEL_TRY_AGAIN, "%s ended its answer with '%s'",
				  stream->url, stream->stop_reason);
		break;
	}
}

/* The counts come from the server, so they may be anything. */
static void keep_usage_in_range(struct usage *usage)
{
	usage->prompt = MAX(usage->prompt, 0);
	usage->output = MAX(usage->output, 0);
	usage->cached = CLAMP(usage->cached, 0, usage->prompt);
	usage->cache_written = CLAMP(usage->cache_written, 0, usage->prompt - usage->cached);
}

void reply_finish(struct reply_stream *stream)
{
	struct model_reply *reply = stream->reply;

	reply_stream_feed_end(stream);
	keep_usage_in_range(&reply->usage);
	reply->message = message_new(MESSAGE_ASSISTANT, stream->text->str);
	if (stream->reasoning->len)
		reply->message->reasoning = g_strdup(stream->reasoning->str);
	stream->format->complete_message(stream, reply->message);
	if (!reply->cause && check_whole(stream))
		judge_ending(stream);
}
