#include "model/usage_reader.h"

#include "base/text.h"
#include "model/wire_format.h"

#define MAX_COUNT ((gint64)1 << 40)
#define BYTES_PER_TOKEN 4

/* What one event of a stream, or one whole reply, says about usage. Either value may be NULL. */
struct usage_parts {
	const cJSON *counts;
	bool is_last;	     /* no later counts will come */
	const cJSON *output; /* holds the text that the event adds to the answer */
};

struct usage_format {
	const char *name;
	struct usage_parts (*find_parts)(const cJSON *event);
	void (*take_usage)(struct usage *usage, const cJSON *counts);
};

static const cJSON *first_of(const cJSON *object, const char *list)
{
	return cJSON_GetArrayItem(json_get(object, list), 0);
}

static struct usage_parts chat_parts(const cJSON *event)
{
	const cJSON *choice = first_of(event, "choices");
	const cJSON *counts = json_get(json_get(event, "usage") ? event : choice, "usage");

	return (struct usage_parts){ counts, true, json_get(choice, "delta") };
}

static struct usage_parts responses_parts(const cJSON *event)
{
	const cJSON *response = json_has(event, "response") ? json_get(event, "response") : event;

	return (struct usage_parts){ json_get(response, "usage"), true, json_get(event, "delta") };
}

static struct usage_parts messages_parts(const cJSON *event)
{
	if (text_is(json_string(event, "type"), "message_start"))
		return (struct usage_parts){ json_get(json_get(event, "message"), "usage") };
	return (struct usage_parts){ json_get(event, "usage"), true, json_get(event, "delta") };
}

/* Each event has the running totals. */
static struct usage_parts gemini_parts(const cJSON *event)
{
	const cJSON *candidate = first_of(event, "candidates");

	return (struct usage_parts){ json_get(event, "usageMetadata"),
				     !candidate || json_has(candidate, "finishReason"),
				     json_get(candidate, "content") };
}

static gint64 count_of(const cJSON *counts, const char *name)
{
	const gint64 count = json_int(counts, name, 0);

	return CLAMP(count, 0, MAX_COUNT);
}

static void gemini_take_usage(struct usage *usage, const cJSON *counts)
{
	usage->prompt =
		count_of(counts, "promptTokenCount") + count_of(counts, "toolUsePromptTokenCount");
	usage->cached = count_of(counts, "cachedContentTokenCount");
	usage->output =
		count_of(counts, "candidatesTokenCount") + count_of(counts, "thoughtsTokenCount");
}

const struct usage_format *usage_format_find(const char *name)
{
	static const struct usage_format formats[] = {
		{ "chat", chat_parts, chat_completions_take_usage },
		{ "responses", responses_parts, responses_take_usage },
		{ "messages", messages_parts, messages_take_usage },
		{ "gemini", gemini_parts, gemini_take_usage },
	};

	for (size_t i = 0; i < COUNT(formats); i++)
		if (text_is(name, formats[i].name))
			return &formats[i];
	return NULL;
}

void usage_reader_init(struct usage_reader *reader, const struct usage_format *format,
		       gint64 estimated_prompt)
{
	*reader = (struct usage_reader){ .format = format,
					 .estimated_prompt = estimated_prompt,
					 .json = g_string_new(NULL) };
	sse_init(&reader->sse);
}

void usage_reader_clear(struct usage_reader *reader)
{
	sse_clear(&reader->sse);
	g_string_free(reader->json, TRUE);
}

/* Estimates the tokens of all the text in a value that the model itself wrote. */
static gint64 output_tokens(const cJSON *value)
{
	static const char *const not_output[] = {
		"type", "role", "id", "signature", "thoughtSignature", NULL
	};
	const cJSON *child;
	gint64 tokens = 0;

	if (!value || (value->string && g_strv_contains(not_output, value->string)))
		return 0;
	if (cJSON_IsString(value))
		return tokens_estimate(value->valuestring);
	cJSON_ArrayForEach(child, value)
		tokens += output_tokens(child);
	return tokens;
}

/* No count may be negative, or a server could add to a plan's allowance. */
static void keep_in_range(struct usage *usage)
{
	usage->prompt = CLAMP(usage->prompt, 0, MAX_COUNT);
	usage->output = CLAMP(usage->output, 0, MAX_COUNT);
	usage->cached = CLAMP(usage->cached, 0, usage->prompt);
	usage->cache_written = CLAMP(usage->cache_written, 0, usage->prompt - usage->cached);
	usage->cost = CLAMP(usage->cost, 0, (double)MAX_COUNT);
}

static void take_event(struct usage_reader *reader, const cJSON *event)
{
	const struct usage_parts parts = reader->format->find_parts(event);

	reader->estimated_output += output_tokens(parts.output);
	if (!cJSON_IsObject(parts.counts))
		return;
	reader->format->take_usage(&reader->counts, parts.counts);
	keep_in_range(&reader->counts);
	reader->has_last_counts = parts.is_last && reader->counts.prompt > 0;
}

static void feed_events(struct usage_reader *reader, struct span bytes)
{
	if (!sse_feed(&reader->sse, bytes)) {
		reader->estimated_output += (gint64)(SSE_MAX_EVENT / BYTES_PER_TOKEN);
		sse_clear(&reader->sse);
		sse_init(&reader->sse);
	}
	for (const char *data; (data = sse_next(&reader->sse));) {
		g_autoptr(cJSON) event = json_parse_bounded(span_of(data), NULL);
		take_event(reader, event);
	}
}

void usage_reader_feed(struct usage_reader *reader, struct span bytes)
{
	for (size_t i = 0; i < bytes.len && reader->body_kind == BODY_NOT_BEGUN; i++) {
		if (bytes.start[i] == '{' || bytes.start[i] == '[')
			reader->body_kind = BODY_JSON;
		else if (!g_ascii_isspace(bytes.start[i]))
			reader->body_kind = BODY_EVENTS;
	}
	if (reader->body_kind != BODY_JSON)
		feed_events(reader, bytes);
	else if (reader->json->len <= SSE_MAX_EVENT)
		g_string_append_len(reader->json, bytes.start, (gssize)bytes.len);
}

void usage_reader_end(struct usage_reader *reader)
{
	const cJSON *event;

	if (reader->body_kind != BODY_JSON) {
		feed_events(reader, span_of("\n\n"));
		return;
	}
	g_autoptr(cJSON) whole =
		json_parse_bounded((struct span){ reader->json->str, reader->json->len }, NULL);
	/* Gemini streams a list of events unless it is asked for server-sent ones. */
	if (cJSON_IsArray(whole)) {
		cJSON_ArrayForEach(event, whole)
			take_event(reader, event);
	} else {
		take_event(reader, whole);
	}
	reader->estimated_output = (gint64)reader->json->len / BYTES_PER_TOKEN;
}

struct usage usage_reader_total(const struct usage_reader *reader)
{
	struct usage usage = reader->counts;

	if (reader->has_last_counts)
		return usage;
	if (!usage.prompt)
		usage.prompt = reader->estimated_prompt;
	usage.output = MAX(usage.output, reader->estimated_output);
	usage.estimated = true;
	return usage;
}
