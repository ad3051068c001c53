#include "model/reply_error.h"

#include "base/text.h"

#define MAX_SAID_BYTES 600
#define LEAST_OUTPUT_LIMIT 1000 /* a smaller number in an error is a status or a minimum */

/* An error as we have read it. */
struct reading {
	const struct model_request *request;
	const char *body;
	const cJSON *details; /* the object with the message and the code */
	const char *said;
	long status; /* for an error inside the stream, the status that it stands for */
};

static bool mentions_any(const char *text, const char *const *phrases)
{
	for (; *phrases; phrases++)
		if (strcasestr(text, *phrases))
			return true;
	return false;
}

/* Gemini puts its error in a list, and Responses puts it in the response that failed. */
static const cJSON *details_in(const cJSON *parsed)
{
	const cJSON *outer = cJSON_IsArray(parsed) ? parsed->child : parsed;

	if (json_get(outer, "response"))
		outer = json_get(outer, "response");
	if (json_get(outer, "error"))
		return json_get(outer, "error");
	return outer;
}

static const char *message_in(const cJSON *details, const char *fallback)
{
	if (cJSON_IsString(details))
		return details->valuestring;
	return text_or(json_string(details, "message"),
		       text_or(json_string(details, "detail"), fallback));
}

/* OpenRouter's own message only says that the provider failed. The caller frees. */
static char *words_of(const cJSON *details, const char *body)
{
	const char *raw = json_string(json_get(details, "metadata"), "raw");
	g_autofree char *words = g_strdup(message_in(details, body));

	if (!text_empty(raw)) {
		g_autoptr(cJSON) inner = json_parse_bounded(span_of(raw), NULL);
		text_take(&words,
			  g_strconcat(words, ": ", message_in(details_in(inner), raw), NULL));
	}
	return text_cut(g_strstrip(words), MAX_SAID_BYTES);
}

static long status_in_stream(const cJSON *details, enum endpoint_api api)
{
	static const struct {
		const char *name;
		long status;
	} names[] = {
		{ "overloaded_error", 529 },
		{ "server_is_overloaded", 503 },
		{ "api_error", 500 },
		{ "server_error", 500 },
		{ "timeout_error", 504 },
		{ "rate_limit_error", 429 },
		{ "rate_limit_exceeded", 429 },
		{ "not_found_error", 404 },
		{ "permission_error", 403 },
		{ "billing_error", 402 },
		{ "authentication_error", 401 },
		{ "invalid_request_error", 400 },
	};
	const char *code = json_string(details, "code"), *type = json_string(details, "type");
	const gint64 number = json_int(details, "code", 0);

	if (number >= 400 && number < 600)
		return (long)number;
	for (size_t i = 0; i < COUNT(names); i++)
		if (text_is(code, names[i].name) || text_is(type, names[i].name))
			return names[i].status;
	/* The other codes of Responses all name a fault of the request. */
	if (api == API_RESPONSES && code)
		return 400;
	return 500;
}

static bool is_bad_request(const struct reading *error)
{
	return error->status == 400 || error->status == 422;
}

/* These are only a short cut: an overflow in other words counts as MODEL_UNEXPLAINED. */
static bool is_overflow(const struct reading *error)
{
	static const char *const phrases[] = { "context length",       "context_length_exceeded",
					       "context window",       "exceed_context_size_error",
					       "exceed context limit", "prompt is too long",
					       "request too large",    NULL };

	return error->status == 413 || mentions_any(error->body, phrases);
}

static bool is_quota_spent(const struct reading *error)
{
	static const char *const phrases[] = {
		"insufficient_quota",	  "credit_balance_exhausted",
		"usage_limit_exceeded",	  "spend_limit_",
		"exceeded_current_quota", "credit balance is too low",
		"API usage limits",	  NULL
	};
	/* Gemini and OpenRouter answer as for a rate limit when a day's quota is spent or is none.
	 */
	static const char *const lasting_limits[] = { "PerDayPer", "free-models-per-day",
						      ", limit: 0", NULL };

	if (error->status == 429 && mentions_any(error->body, lasting_limits))
		return true;
	return error->status == 402 || mentions_any(error->body, phrases);
}

static bool is_unknown_model(const struct reading *error)
{
	static const char *const phrases[] = { "model_not_found",   "model not exist",
					       "unknown model",	    "invalid model",
					       "not a valid model", NULL };

	return text_is(json_string(error->details, "param"), "model") ||
	       mentions_any(error->body, phrases);
}

/* The policies of a provider judge what a prompt says. */
static bool is_against_policy(const struct reading *error)
{
	static const char *const codes[] = { "invalid_prompt", "content_filter",
					     "content_policy_violation", NULL };

	return text_index(json_string(error->details, "code"), codes) >= 0;
}

/* Gemini answers a wrong key with the status of a bad request. */
static bool is_key_refused(const struct reading *error)
{
	if (is_bad_request(error))
		return strcasestr(error->said, "API key") != NULL;
	return error->status == 401 || error->status == 403;
}

static bool blames_reasoning(const struct reading *error)
{
	static const char *const phrases[] = {
		"signature", "thinking", "reasoning", "encrypted", "different conversation",
		"'rs_",	     NULL
	};

	return (is_bad_request(error) || error->status == 404) &&
	       mentions_any(error->body, phrases);
}

/* The member of the endpoint's `body` that the error names, or NULL. */
static const char *blamed_setting(const struct reading *error)
{
	const char *param = text_or(json_string(error->details, "param"), "");
	const cJSON *member;

	cJSON_ArrayForEach(member, error->request->endpoint->body) {
		g_autofree char *name = g_regex_escape_string(member->string, -1);
		g_autofree char *word = g_strconcat("\\b", name, "\\b", NULL);
		if (text_is(param, member->string) ||
		    g_regex_match_simple(word, error->said, G_REGEX_RAW, 0))
			return member->string;
	}
	return NULL;
}

/* Where the error is about the answer's cap alone: the largest number in it that is below ours. */
static gint64 output_limit_in(const struct reading *error)
{
	static const char *const names[] = { "max_tokens", "max_completion_tokens",
					     "max_output_tokens", "maxOutputTokens", NULL };
	static const char *const other_parts[] = { "input", "prompt", "context", NULL };
	gint64 limit = 0;

	if (!is_bad_request(error) || !mentions_any(error->body, names) ||
	    mentions_any(error->said, other_parts))
		return 0;
	for (const char *at = error->said; (at = strpbrk(at, G_CSET_DIGITS));) {
		char *end;
		const gint64 number = g_ascii_strtoll(at, &end, 10);
		const bool is_in_a_name =
			at > error->said && (at[-1] == '-' || g_ascii_isalpha(at[-1]));
		if (!is_in_a_name && number >= LEAST_OUTPUT_LIMIT &&
		    number < error->request->max_output)
			limit = MAX(limit, number);
		at = end;
	}
	return limit;
}

static bool has_earlier_answers(const struct model_request *request)
{
	for (guint i = 0; i < request->messages->len; i++) {
		const struct message *message = request->messages->pdata[i];
		if (message->role == MESSAGE_ASSISTANT)
			return true;
	}
	return false;
}

/* Only a request with earlier turns can be made smaller, which tells whether size was the cause. */
static bool may_be_too_large(const struct reading *error)
{
	if (!is_bad_request(error) || !has_earlier_answers(error->request))
		return false;
	if (is_unknown_model(error) || is_key_refused(error) || blamed_setting(error) ||
	    blames_reasoning(error) || is_against_policy(error))
		return false;
	return !output_limit_in(error);
}

/* The failures that a status alone tells, unless the server has an opinion on trying again. */
static enum model_outcome outcome_of_status(long status, enum retry_hint hint)
{
	if (hint == RETRY_HINT_NO)
		return MODEL_FAILED;
	if (status == 429)
		return MODEL_RATE_LIMITED;
	if (status >= 500)
		return MODEL_DOWN;
	if (status == 408 || status == 409 || hint == RETRY_HINT_YES)
		return MODEL_TRY_AGAIN;
	return MODEL_FAILED;
}

static enum model_outcome classify(const struct reading *error, enum retry_hint hint)
{
	/*
	 * llama.cpp says this of a malformed tool call or of bytes that are not UTF-8. It comes
	 * first because the error quotes the model's output, which may hold any other phrase.
	 */
	if (strstr(error->body, "\"Failed to parse input at pos"))
		return MODEL_GARBLED;
	if (strcasestr(error->body, "Context size has been exceeded"))
		return MODEL_POOL_FULL;
	if (is_quota_spent(error))
		return MODEL_FAILED;
	if (is_overflow(error))
		return MODEL_OVERFLOW;
	if (hint != RETRY_HINT_YES && may_be_too_large(error))
		return MODEL_UNEXPLAINED;
	return outcome_of_status(error->status, hint);
}

/* The next step, to append to the error. The caller frees. */
static char *advice_for(const struct reading *error)
{
	const struct endpoint *endpoint = error->request->endpoint;
	const bool key_refused = is_key_refused(error);

	if (is_quota_spent(error))
		return g_strdup(
			"; the account has no credit or quota left, so add some and resume");
	if (is_against_policy(error))
		return g_strdup("; reword the task, or give it to another model");
	if (is_unknown_model(error))
		return g_strdup_printf("; check model of '%s'", endpoint->name);
	if (key_refused && endpoint->key_variable)
		return g_strdup_printf("; check the key in %s", endpoint->key_variable);
	if (key_refused)
		return g_strdup("; it needs a key, so name its variable in apiKeyEnv");
	if (error->status == 404 || error->status == 405 || error->status / 100 == 3)
		return g_strdup_printf("; check baseUrl and model of '%s'", endpoint->name);
	if (!is_bad_request(error) || is_overflow(error))
		return g_strdup("");
	if (endpoint->api == API_CHAT && strstr(error->said, "/responses"))
		return g_strdup_printf("; set 'api: responses' in the entry of '%s'",
				       endpoint->name);
	if (blamed_setting(error))
		return g_strdup_printf("; change %s under 'body' in the entry of '%s'",
				       blamed_setting(error), endpoint->name);
	if (strstr(error->said, "reasoning_effort"))
		return g_strdup_printf("; set it under 'body' in the entry of '%s'",
				       endpoint->name);
	if (output_limit_in(error))
		return g_strdup("; lower outputReserveTokens");
	if (blames_reasoning(error) && has_earlier_answers(error->request))
		return g_strdup("; dispatch the task anew, which begins a new conversation");
	return g_strdup_printf("; check model, api and preset of '%s'", endpoint->name);
}

void reply_error_read(const struct server_error *error, const struct model_request *request,
		      struct model_reply *reply)
{
	const char *body = text_or(error->body, "");
	g_autoptr(cJSON) parsed = json_parse_bounded(span_of(body), NULL);
	const cJSON *details = details_in(parsed);
	g_autofree char *said = words_of(details, body);
	const struct reading reading = {
		.request = request,
		.body = body,
		.details = details,
		.said = said,
		.status = error->status ? error->status
					: status_in_stream(details, request->endpoint->api),
	};
	g_autofree char *advice = advice_for(&reading);
	g_autofree char *cause = NULL;

	if (*advice && g_str_has_suffix(said, "."))
		said[strlen(said) - 1] = '\0';
	if (error->status)
		cause = g_strdup_printf("%s answered HTTP %ld: %s%s", error->url, error->status,
					said, advice);
	else
		cause = g_strdup_printf("%s failed in mid-stream: %s%s", error->url, said, advice);
	reply->cause = text_clean(cause, TEXT_LINE);
	reply->outcome = classify(&reading, error->hint);
	reply->not_found = reading.status == 404 || reading.status == 405;
	reply->context_size = json_int(details, "n_ctx", 0);
	if (reply->outcome == MODEL_FAILED || reply->outcome == MODEL_UNEXPLAINED) {
		reply->output_limit = output_limit_in(&reading);
		if (blames_reasoning(&reading))
			reply->rejection = text_clean(said, TEXT_LINE);
	}
}
