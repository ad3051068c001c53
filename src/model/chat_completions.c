#include "model/chat_completions.h"

#include "base/clock.h"
#include "base/text.h"
#include "model/sse.h"

#define EXCERPT 200
/* Servers wrap each token in an event of a few hundred bytes, which must not use up the cap. */
#define EVENT_FRAMING 512
/* What a kept JSON value counts beside its text, since a tiny one takes much more memory. */
#define VALUE_SIZE 32

struct call {
	gint64 index;
	char *id, *name;
	GString *arguments;
};

struct reading {
	struct sink sink;
	const struct chat_request *request;
	struct chat_answer *answer;
	const char *url;
	struct sse sse;
	GString *start; /* of the body, to show when it is nonsense */
	GString *content, *reasoning;
	cJSON *details;
	GArray *calls;
	char *finish;
	size_t size;	 /* all bytes received, less the framing of events that added something */
	size_t kept;	 /* the bytes that have been added to the answer */
	gint64 added_at; /* when the last of those came */
	bool any, done;
};

static void call_clear(void *data)
{
	struct call *call = data;

	g_free(call->id);
	g_free(call->name);
	g_string_free(call->arguments, TRUE);
}

static bool give_up(struct reading *r, enum chat_result result, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
static bool give_up(struct reading *r, enum chat_result result, const char *format, ...)
{
	va_list args;

	if (r->answer->cause)
		return false;
	va_start(args, format);
	g_autofree char *cause = g_strdup_vprintf(format, args);
	va_end(args);
	r->answer->result = result;
	r->answer->cause = text_clean(cause, TEXT_LINE);
	return false;
}

static bool mentions(const char *text, const char *const *phrases)
{
	for (; *phrases; phrases++)
		if (strcasestr(text, *phrases))
			return true;
	return false;
}

static enum chat_result classify(long status, const char *body)
{
	static const char *const overflows[] = { "maximum context length",
						 "context_length_exceeded",
						 "exceed_context_size_error", "context length",
						 NULL };

	/* llama.cpp, on a malformed tool call or bytes that are not UTF-8. It quotes the output. */
	if (strstr(body, "\"Failed to parse input at pos"))
		return CHAT_GARBLED;
	if (strcasestr(body, "Context size has been exceeded"))
		return CHAT_POOL_FULL;
	if (mentions(body, overflows))
		return CHAT_OVERFLOW;
	if (status == 429)
		return strstr(body, "insufficient_quota") ? CHAT_FAILED : CHAT_RATE_LIMITED;
	if (status >= 500)
		return CHAT_DOWN;
	return status == 408 || status == 409 ? CHAT_TRY_AGAIN : CHAT_FAILED;
}

static char *advice(const struct endpoint *endpoint, long status, const char *said)
{
	if (status == 400 && strstr(said, "reasoning_effort"))
		return g_strdup_printf("; set it under 'body' in the entry of '%s'",
				       endpoint->name);
	if ((status == 401 || status == 403) && endpoint->key_variable)
		return g_strdup_printf("; check the key in %s", endpoint->key_variable);
	if (status == 401 || status == 403)
		return g_strdup("; it needs a key, so name its variable in apiKeyEnv");
	if (status == 404 || status / 100 == 3)
		return g_strdup_printf("; check baseUrl and model of '%s'", endpoint->name);
	return g_strdup(status == 402 ? "; the account has no credit" : "");
}

/* An error before the stream has an HTTP status; one inside it has at most a code. */
static bool take_error(struct reading *r, long status, const char *body)
{
	g_autoptr(cJSON) parsed = json_parse_bounded(span_of(body), NULL);
	const cJSON *error = json_has(parsed, "error") ? json_get(parsed, "error") : parsed;
	const long code = status ? status : (long)json_int(error, "code", 500);
	g_autofree char *said = text_cut(
		text_or(json_string(error, "message"), text_or(cJSON_GetStringValue(error), body)),
		(size_t)2 * EXCERPT);
	g_autofree char *next = advice(r->request->endpoint, code, said);

	r->answer->context_size = json_int(error, "n_ctx", 0);
	if (!status)
		return give_up(r, classify(code, body), "%s failed in mid-stream: %s%s", r->url,
			       said, next);
	return give_up(r, classify(code, body), "%s answered HTTP %ld: %s%s", r->url, status,
		       g_strstrip(said), next);
}

static bool within_cap(struct reading *r)
{
	return r->size <= CHAT_MAX_ANSWER ||
	       give_up(r, CHAT_FAILED, "%s sent an answer of more than %zu MiB", r->url,
		       CHAT_MAX_ANSWER >> 20);
}

static bool hear(struct reading *r, enum log_kind kind, GString *into, const char *text)
{
	struct chat_listener *listener = r->request->listener;

	if (text_empty(text))
		return true;
	g_string_append(into, text);
	r->kept += strlen(text);
	return !listener || listener->hear(listener, kind, text) ||
	       give_up(r, CHAT_WITHDRAWN, "withdrawn");
}

/* Some servers give no index, or the same one to every call; then a new id starts a new call. */
static struct call *call_for(struct reading *r, const cJSON *delta)
{
	const char *id = json_string(delta, "id");
	const gint64 index = json_int(delta, "index", -1);

	for (guint i = r->calls->len; i-- > 0;) {
		struct call *call = &g_array_index(r->calls, struct call, i);
		if (index >= 0 && index != call->index)
			continue;
		if (text_empty(id) || !call->id || text_is(id, call->id))
			return call;
		break;
	}
	g_array_append_vals(r->calls,
			    &(struct call){ .index = index, .arguments = g_string_new(NULL) }, 1);
	return &g_array_index(r->calls, struct call, r->calls->len - 1);
}

static bool take_call(struct reading *r, const cJSON *delta)
{
	struct call *call = call_for(r, delta);
	const cJSON *function = json_get(delta, "function"),
		    *arguments = json_get(function, "arguments");
	g_autofree char *printed = cJSON_IsObject(arguments) ? json_print(arguments) : NULL;

	if (r->calls->len > CHAT_MAX_CALLS)
		return give_up(r, CHAT_FAILED, "%s sent more than %d tool calls at once", r->url,
			       CHAT_MAX_CALLS);
	if (!call->id && !text_empty(json_string(delta, "id")))
		call->id = g_strdup(json_string(delta, "id"));
	if (!call->name && !text_empty(json_string(function, "name")))
		call->name = g_strdup(json_string(function, "name"));
	return hear(r, LOG_CALL, call->arguments,
		    printed ? printed : cJSON_GetStringValue(arguments));
}

static void take_usage(struct usage *usage, const cJSON *counts)
{
	const cJSON *cost = json_get(counts, "cost");

	if (!cJSON_IsObject(counts))
		return;
	usage->prompt = MAX(json_int(counts, "prompt_tokens", 0), 0);
	usage->output = MAX(json_int(counts, "completion_tokens", 0), 0);
	const gint64 cached = json_int(json_get(counts, "prompt_tokens_details"), "cached_tokens",
				       json_int(counts, "prompt_cache_hit_tokens", 0));
	usage->cached = CLAMP(cached, 0, usage->prompt);
	usage->cost = cost && cJSON_IsNumber(cost) ? cost->valuedouble : 0;
}

static size_t count_values(const cJSON *value)
{
	size_t count = 1;

	for (const cJSON *item = value->child; item; item = item->next)
		count += count_values(item);
	return count;
}

static bool take_detail(struct reading *r, const cJSON *detail)
{
	g_autofree char *text = json_print(detail);

	r->kept += strlen(text);
	r->size += count_values(detail) * VALUE_SIZE;
	if (!within_cap(r))
		return false;
	cJSON_AddItemToArray(r->details, cJSON_Duplicate(detail, true));
	return true;
}

static bool take_chunk(struct reading *r, const char *data)
{
	g_autoptr(cJSON) chunk = json_parse_bounded(span_of(data), NULL);
	const cJSON *choice = cJSON_GetArrayItem(json_get(chunk, "choices"), 0), *item;
	const cJSON *delta = json_get(choice, "delta");

	if (!cJSON_IsObject(chunk))
		return give_up(r, CHAT_FAILED, "%s sent an event that is not JSON: %.*s", r->url,
			       (int)text_prefix(data, strlen(data), EXCERPT), data);
	if (json_get(chunk, "error"))
		return take_error(r, 0, data);
	r->answer->accepted = true;
	take_usage(&r->answer->usage, json_get(chunk, "usage"));
	if (!text_empty(json_string(choice, "finish_reason")))
		text_take(&r->finish, g_strdup(json_string(choice, "finish_reason")));
	cJSON_ArrayForEach(item, json_get(delta, "reasoning_details"))
		if (!take_detail(r, item))
			return false;
	if (!hear(r, LOG_REASONING, r->reasoning,
		  text_or(json_string(delta, "reasoning_content"),
			  json_string(delta, "reasoning"))) ||
	    !hear(r, LOG_TEXT, r->content, json_string(delta, "content")))
		return false;
	cJSON_ArrayForEach(item, json_get(delta, "tool_calls"))
		if (!take_call(r, item))
			return false;
	return true;
}

static bool take_event(struct reading *r, const char *data)
{
	const size_t kept_before = r->kept;

	if (!take_chunk(r, data))
		return false;

	const size_t added = r->kept - kept_before, length = strlen(data);
	if (added && length > added)
		r->size -= MIN(length - added, EVENT_FRAMING);
	return true;
}

/* Comments, empty events and unknown fields keep a connection open without answering. */
static bool take_keep_alive(struct reading *r)
{
	struct chat_listener *listener = r->request->listener;
	const gint64 waited = clock_ticks() - r->added_at;

	if (waited / CHAT_KEEP_ALIVE_FACTOR >= r->request->silence_limit)
		return give_up(r, CHAT_DOWN, "%s sent only keep-alives for %.1f s", r->url,
			       (double)waited / 1000);
	return !listener || listener->keep_alive(listener, waited) ||
	       give_up(r, CHAT_WITHDRAWN, "withdrawn");
}

static bool take_bytes(const struct sink *sink, struct span bytes)
{
	struct reading *r = (struct reading *)sink;
	const size_t kept_before = r->kept;

	r->size += bytes.len;
	if (r->start->len < EXCERPT)
		g_string_append_len(r->start, bytes.start,
				    (gssize)MIN(bytes.len, EXCERPT - r->start->len));
	if (!sse_feed(&r->sse, bytes))
		return give_up(r, CHAT_FAILED, "%s sent an event of more than %zu MiB", r->url,
			       SSE_MAX_EVENT >> 20);
	for (const char *data; !r->done && (data = sse_next(&r->sse));) {
		r->any = true;
		r->done = text_is(data, "[DONE]");
		if (!r->done && *data && !take_event(r, data))
			return false;
	}
	if (!within_cap(r) || r->done)
		return false;
	if (r->kept == kept_before)
		return take_keep_alive(r);
	r->added_at = clock_ticks();
	return true;
}

static bool is_cut_off(const struct reading *r)
{
	static const char *const at_a_limit[] = { "length",
						  "model_length",
						  "max_tokens",
						  "max_output_tokens",
						  "model_context_window_exceeded",
						  NULL };

	if (!r->finish)
		return r->answer->usage.output >= r->request->max_output;
	return text_index(r->finish, at_a_limit) >= 0;
}

static void judge_ending(struct reading *r)
{
	static const char *const sound[] = { "stop", "tool_calls", "function_call", NULL };
	const char *start = g_strstrip(r->start->str);

	r->answer->cut_off = is_cut_off(r);
	if (!r->any && *start && *start != ':' && !g_str_has_prefix(start, "data:"))
		give_up(r, CHAT_FAILED,
			"%s did not answer with a chat stream; check baseUrl. It said: %s", r->url,
			start);
	else if (!r->done)
		give_up(r, CHAT_DOWN, "%s: the stream was cut short", r->url);
	else if (r->finish && !r->answer->cut_off && !g_strv_contains(sound, r->finish))
		give_up(r, text_is(r->finish, "content_filter") ? CHAT_FAILED : CHAT_TRY_AGAIN,
			"%s ended its answer with '%s'", r->url, r->finish);
	else if (!r->content->len && !r->calls->len && !r->answer->cut_off)
		give_up(r, CHAT_TRY_AGAIN, "%s gave an empty answer", r->url);
}

static cJSON *message_of(struct reading *r)
{
	cJSON *message = json_object("role", "assistant", "content", r->content->str, "reasoning",
				     r->reasoning->len ? r->reasoning->str : NULL, NULL);

	if (r->details->child)
		json_set(message, "reasoning_details", g_steal_pointer(&r->details));
	for (guint i = 0; i < r->calls->len; i++) {
		const struct call *call = &g_array_index(r->calls, struct call, i);
		g_autofree char *made_up = g_strdup_printf("call_%08x", g_random_int());
		cJSON *item =
			json_object("id", text_or(call->id, made_up), "type", "function", NULL);
		json_set(item, "function",
			 json_object("name", text_or(call->name, "unnamed"), "arguments",
				     call->arguments->str, NULL));
		json_push(message, "tool_calls", item);
	}
	return message;
}

static char *body_of(const struct chat_request *request)
{
	const cJSON *settings = request->endpoint->settings;
	g_autoptr(cJSON) body = json_object("model", request->endpoint->model, NULL);

	json_merge(body, json_get(settings, "modelBody"));
	json_merge(body, json_get(settings, "body"));
	json_set_bool(body, "stream", true);
	json_set(body, "stream_options", cJSON_CreateRaw("{\"include_usage\":true}"));
	json_set_int(body, text_or(json_string(settings, "cap"), "max_tokens"),
		     request->max_output);
	if (cJSON_GetArraySize(request->tools))
		json_set(body, "tools", cJSON_CreateArrayReference(request->tools->child));
	json_set(body, "messages", cJSON_CreateArrayReference(request->messages->child));
	return json_print(body);
}

char **chat_headers(const struct endpoint *endpoint)
{
	g_autofree char *key = endpoint_key(endpoint);
	g_autofree char *bearer = key ? g_strconcat("Authorization: Bearer ", key, NULL) : NULL;

	return g_strdupv((char *[]){ (char *)"Content-Type: application/json", bearer, NULL });
}

static void exchange(struct http *http, struct reading *r)
{
	g_auto(GStrv) headers = chat_headers(r->request->endpoint);
	g_autofree char *body = body_of(r->request);
	g_auto(HttpResponse) response = { 0 };
	g_autoptr(GError) error = NULL;
	const struct http_request request = { .url = r->url,
					      .headers = text_list(headers),
					      .body = span_of(body),
					      .sink = &r->sink,
					      .silence_limit = r->request->silence_limit,
					      .cancel = r->request->cancel };

	if (!http_send(http, &request, &response, &error)) {
		give_up(r, error_code(error) == ERR_USAGE ? CHAT_FAILED : CHAT_DOWN, "%s%s",
			error->message,
			response.status ? "; the stream was cut short"
					: "; check that the server is running");
	} else if (response.status / 100 != 2) {
		r->answer->retry_after = http_retry_after(&response);
		take_error(r, response.status, response.body->str);
	} else {
		/* The closing event counts even without the blank line after it. */
		r->done |= g_str_has_prefix(r->sse.pending->str + r->sse.at, "data: [DONE]") ||
			   text_is(r->sse.data->str, "[DONE]\n");
		judge_ending(r);
	}
}

void chat_send(struct http *http, const struct chat_request *request, struct chat_answer *answer)
{
	g_autofree char *url = g_strconcat(request->endpoint->base_url, "/chat/completions", NULL);
	g_autoptr(GString) start = g_string_new(NULL);
	g_autoptr(GString) content = g_string_new(NULL);
	g_autoptr(GString) reasoning = g_string_new(NULL);
	g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(struct call));
	struct reading r = { { take_bytes },
			     request,
			     answer,
			     url,
			     .start = start,
			     .content = content,
			     .reasoning = reasoning,
			     .details = cJSON_CreateArray(),
			     .calls = calls,
			     .added_at = clock_ticks() };

	*answer = (struct chat_answer){ .retry_after = -1 };
	g_array_set_clear_func(calls, call_clear);
	sse_init(&r.sse);
	exchange(http, &r);
	answer->message = message_of(&r);
	sse_clear(&r.sse);
	cJSON_Delete(r.details);
	g_free(r.finish);
}

void chat_answer_clear(struct chat_answer *answer)
{
	g_free(answer->cause);
	cJSON_Delete(answer->message);
	*answer = (struct chat_answer){ 0 };
}
