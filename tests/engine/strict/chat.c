/* Chat completions, as the script's `provider` serves them: gemini, openrouter, kimi, azure or
 * minimax. */
#include "strict.h"

static bool is_provider(const struct strict_request *request, const char *name)
{
	return strict_is(request->script, "provider", name);
}

static const char *check_gemini(const struct strict_request *request, const cJSON *turn)
{
	const cJSON *call = cJSON_GetArrayItem(json_get(turn, "tool_calls"), 0);
	const cJSON *google = json_get(json_get(call, "extra_content"), "google");
	g_autofree char *signature = strict_sign(request, json_string(call, "id"));

	if (!call || strict_is(google, "thought_signature", "skip_thought_signature_validator"))
		return NULL;
	if (!google)
		return "Function call is missing a thought_signature in functionCall parts.";
	return strict_is(google, "thought_signature", signature) ? NULL
								 : "Corrupted thought signature.";
}

/* The model behind OpenRouter is Claude. */
static const char *check_openrouter(const struct strict_request *request, const cJSON *turn,
				    int place)
{
	const cJSON *block;

	cJSON_ArrayForEach(block, json_get(turn, "reasoning_details")) {
		g_autofree char *signature =
			strict_sign_bound(request, json_string(block, "text"), place);
		if (!strict_is(block, "signature", signature))
			return "Invalid `signature` in `thinking` block";
	}
	return NULL;
}

static const char *check_turn(const struct strict_request *request, const cJSON *turn, int place)
{
	if (is_provider(request, "openrouter"))
		return check_openrouter(request, turn, place);
	if (is_provider(request, "kimi") && json_has(turn, "tool_calls") &&
	    !json_has(turn, "reasoning_content"))
		return "thinking is enabled but reasoning_content is missing in assistant tool "
		       "call message";
	if (is_provider(request, "kimi") || is_provider(request, "minimax"))
		return NULL;
	if (strict_has_other(turn, "role content tool_calls"))
		return "Unknown name in a message";
	return is_provider(request, "gemini") ? check_gemini(request, turn) : NULL;
}

static const char *check_messages(const struct strict_request *request)
{
	const cJSON *message, *open_call = NULL;
	int place = 0;

	cJSON_ArrayForEach(message, json_get(request->body, "messages")) {
		if (strict_is(message, "role", "tool") != (open_call != NULL))
			return "Each tool call must be followed by its tool message, and by no "
			       "other";
		if (open_call && !strict_is(message, "tool_call_id", json_string(open_call, "id")))
			return "Invalid 'tool_call_id'";
		open_call = open_call ? open_call->next
				      : cJSON_GetArrayItem(json_get(message, "tool_calls"), 0);

		const char *fault = strict_is(message, "role", "assistant")
					    ? check_turn(request, message, place)
					    : NULL;
		if (fault)
			return fault;
		place++;
	}
	return open_call ? "A tool call has no tool message" : NULL;
}

static const char *objection(const struct strict_request *request)
{
	if (is_provider(request, "azure") && json_has(request->body, "max_tokens"))
		return "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.";
	if (!is_provider(request, "openrouter") &&
	    strict_has_other(request->body,
			     "model stream stream_options max_tokens max_completion_tokens tools "
			     "messages reasoning_effort"))
		return "Unknown name in the request";
	return check_messages(request);
}

static cJSON *error(const struct strict_request *request, const char *message)
{
	cJSON *details = json_object("message", message, NULL);
	cJSON *wrapped = strict_with(cJSON_CreateObject(), "error", details);

	json_set_int(details, "code", 400);
	if (is_provider(request, "openrouter")) {
		g_autofree char *raw = json_print(wrapped);
		json_set_string(details, "message", "Provider returned error");
		json_set(details, "metadata", json_object("raw", raw, NULL));
	}
	if (!is_provider(request, "gemini"))
		return wrapped;

	cJSON *list = cJSON_CreateArray();
	cJSON_AddItemToArray(list, wrapped);
	return list;
}

static cJSON *as_chat(const cJSON *body)
{
	return cJSON_Duplicate(json_get(body, "messages"), true);
}

static void put_delta(GString *out, cJSON *delta, const char *finish)
{
	cJSON *chunk = cJSON_CreateObject();

	json_push(chunk, "choices",
		  strict_with(json_object("finish_reason", finish, NULL), "delta", delta));
	strict_put(out, chunk);
}

/* The text comes in two fragments, and the signature in a third. */
static void put_details(GString *out, const struct strict_request *request, const char *text)
{
	const int place = cJSON_GetArraySize(json_get(request->body, "messages"));
	g_autofree char *signature = strict_sign_bound(request, text, place);

	for (int i = 0; i < 3; i++) {
		g_autofree char *piece = i < 2 ? strict_half(text, i) : NULL;
		cJSON *delta = json_object("reasoning", piece, NULL);
		json_push(delta, "reasoning_details",
			  json_object("type", "reasoning.text", "text", piece, "signature",
				      piece ? "" : signature, NULL));
		put_delta(out, delta, NULL);
	}
}

/* Gemini gives no index, and signs only the first call of a turn. */
static void put_call(GString *out, const struct strict_request *request, const cJSON *call,
		     bool is_first)
{
	g_autofree char *signature = strict_sign(request, json_string(call, "id"));
	cJSON *delta = cJSON_CreateObject(),
	      *item = json_object("id", json_string(call, "id"), NULL);

	json_set(item, "function",
		 json_object("name", json_string(call, "name"), "arguments",
			     json_string(call, "arguments"), NULL));
	if (is_provider(request, "gemini") && is_first)
		json_set(item, "extra_content",
			 strict_with(cJSON_CreateObject(), "google",
				     json_object("thought_signature", signature, NULL)));
	json_push(delta, "tool_calls", item);
	put_delta(out, delta, NULL);
}

static void put_answer(GString *out, const struct strict_request *request,
		       const struct strict_answer *answer)
{
	const cJSON *call;

	if (is_provider(request, "openrouter"))
		put_details(out, request, answer->reasoning);
	if (is_provider(request, "kimi") || is_provider(request, "minimax"))
		put_delta(out, json_object("reasoning_content", answer->reasoning, NULL), NULL);
	put_delta(out, json_object("content", answer->commentary, NULL), NULL);
	put_delta(out, json_object("content", answer->text, "refusal", answer->refusal, NULL),
		  NULL);
	cJSON_ArrayForEach(call, answer->calls)
		put_call(out, request, call, call == answer->calls->child);
	if (answer->cut)
		return;
	put_delta(out, cJSON_CreateObject(), text_or(answer->finish, "stop"));

	cJSON *usage = cJSON_CreateObject();
	json_set_int(usage, "prompt_tokens", answer->prompt_tokens);
	json_set_int(usage, "completion_tokens", 10);
	json_merge(usage, answer->usage);
	strict_put(out, strict_with(cJSON_CreateObject(), "usage", usage));
	if (!is_provider(request, "minimax"))
		g_string_append(out, "data: [DONE]\n\n");
}

const struct strict_format strict_chat = { "/v1/chat/completions", objection, error, as_chat,
					   put_answer };
