/* Anthropic's Messages. */
#include "strict.h"

static const char *check_thinking(const struct strict_request *request, const cJSON *block,
				  int place)
{
	const bool is_redacted = strict_is(block, "type", "redacted_thinking");
	g_autofree char *signature =
		strict_sign_bound(request, json_string(block, "thinking"), place);

	if (strict_is(block, is_redacted ? "data" : "signature", signature))
		return NULL;
	return "Invalid `signature` in `thinking` block: it is bound to a different conversation";
}

static const char *check_block(const struct strict_request *request, const cJSON *block, int place,
			       GHashTable *ids)
{
	if (strict_is(block, "type", "thinking") || strict_is(block, "type", "redacted_thinking"))
		return check_thinking(request, block, place);
	if (strict_is(block, "type", "text")) {
		g_autofree char *text = g_strdup(text_or(json_string(block, "text"), ""));
		return *g_strstrip(text) ? NULL : "text content blocks must be non-empty";
	}
	if (strict_is(block, "type", "tool_result"))
		return strict_has_other(block, "type tool_use_id content is_error")
			       ? "Extra inputs are not permitted"
			       : NULL;
	if (!strict_is(block, "type", "tool_use") || strict_has_other(block, "type id name input"))
		return "Extra inputs are not permitted";
	if (!cJSON_IsObject(json_get(block, "input")))
		return "tool_use.input: Input should be a valid dictionary";
	if (!strict_is_name(json_string(block, "id")))
		return "tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'";
	if (!g_hash_table_add(ids, (char *)json_string(block, "id")))
		return "`tool_use` ids must be unique";
	return NULL;
}

/* The message after a turn must open with one result for each call, and have no other. */
static const char *check_pairing(const cJSON *turn, const cJSON *next)
{
	const cJSON *result = cJSON_GetArrayItem(json_get(next, "content"), 0), *block;

	cJSON_ArrayForEach(block, json_get(turn, "content")) {
		if (!strict_is(block, "type", "tool_use"))
			continue;
		if (!result || !strict_is(result, "tool_use_id", json_string(block, "id")))
			return "`tool_use` ids were found without `tool_result` blocks immediately "
			       "after";
		result = result->next;
	}
	for (; result; result = result->next)
		if (strict_is(result, "type", "tool_result"))
			return "unexpected `tool_use_id` found in `tool_result` blocks";
	return NULL;
}

static const char *check_messages(const struct strict_request *request)
{
	g_autoptr(GHashTable) ids = g_hash_table_new(g_str_hash, g_str_equal);
	const cJSON *message, *block, *previous = NULL;
	int place = 0;

	cJSON_ArrayForEach(message, json_get(request->body, "messages")) {
		const char *fault = check_pairing(previous, message);
		if (!strict_is(message, "role", place % 2 ? "assistant" : "user"))
			return "roles must alternate between \"user\" and \"assistant\"";
		if (strict_has_other(message, "role content"))
			return "Extra inputs are not permitted";
		cJSON_ArrayForEach(block, json_get(message, "content"))
			if (!fault)
				fault = check_block(request, block, place, ids);
		if (fault)
			return fault;
		previous = message;
		place++;
	}
	return place % 2 ? NULL : "The conversation must end with a user message";
}

static const char *objection(const struct strict_request *request)
{
	const cJSON *body = request->body, *tool;

	if (!strcasestr(request->head, "\nanthropic-version: 20"))
		return "anthropic-version: header is required";
	if (json_has(body, "temperature") || json_has(body, "top_p") || json_has(body, "top_k"))
		return "`temperature`, `top_p` and `top_k` are not supported";
	if (strict_has_other(body, "model max_tokens stream system messages tools cache_control "
				   "thinking output_config"))
		return "Extra inputs are not permitted";
	if (json_int(body, "max_tokens", 0) < 1)
		return "max_tokens: Field required";
	cJSON_ArrayForEach(tool, json_get(body, "tools"))
		if (strict_has_other(tool, "name description input_schema") ||
		    !strict_is(json_get(tool, "input_schema"), "type", "object"))
			return "tools: Input does not match the expected shape";
	return check_messages(request);
}

static cJSON *error(const struct strict_request *request, const char *message)
{
	(void)request;
	return strict_with(json_object("type", "error", NULL), "error",
			   json_object("type", "invalid_request_error", "message", message, NULL));
}

/* The system prompt and the first message count as two, as they do in chat completions. */
static cJSON *as_chat(const cJSON *body)
{
	cJSON *messages = cJSON_CreateArray();
	const cJSON *message, *block;

	cJSON_AddItemToArray(messages,
			     strict_with(json_object("role", "system", NULL), "content",
					 cJSON_Duplicate(json_get(body, "system"), true)));
	cJSON_ArrayForEach(message, json_get(body, "messages")) {
		cJSON *plain = json_object("role", json_string(message, "role"), NULL);
		cJSON_ArrayForEach(block, json_get(message, "content"))
			json_set_string(
				plain, "content",
				text_or(json_string(block, "text"), json_string(block, "content")));
		cJSON_AddItemToArray(messages, plain);
	}
	return messages;
}

static void put_at(GString *out, const char *type, int index, const char *name, cJSON *value)
{
	cJSON *event = json_object("type", type, NULL);

	json_set_int(event, "index", index);
	strict_put(out, strict_with(event, name, value));
}

static void put_deltas(GString *out, int index, const char *type, const char *name,
		       const char *text)
{
	for (int half = 0; half < 2; half++) {
		g_autofree char *piece = strict_half(text, half);
		put_at(out, "content_block_delta", index, "delta",
		       json_object("type", type, name, piece, NULL));
	}
}

static void start_block(GString *out, int index, cJSON *block)
{
	put_at(out, "content_block_start", index, "content_block", block);
}

static void stop_block(GString *out, int *index)
{
	put_at(out, "content_block_stop", (*index)++, "none", NULL);
}

static void put_thinking(GString *out, const struct strict_request *request, const char *text,
			 int *index)
{
	const int place = cJSON_GetArraySize(json_get(request->body, "messages"));
	g_autofree char *signature = strict_sign_bound(request, text, place);
	g_autofree char *data = strict_sign_bound(request, NULL, place);

	start_block(out, *index,
		    json_object("type", "thinking", "thinking", "", "signature", "", NULL));
	put_deltas(out, *index, "thinking_delta", "thinking", text);
	put_deltas(out, *index, "signature_delta", "signature", signature);
	stop_block(out, index);
	start_block(out, *index, json_object("type", "redacted_thinking", "data", data, NULL));
	stop_block(out, index);
}

static void put_text(GString *out, const char *text, int *index)
{
	if (!text)
		return;
	start_block(out, *index, json_object("type", "text", "text", "", NULL));
	put_deltas(out, *index, "text_delta", "text", text);
	stop_block(out, index);
}

/* A call without arguments has no deltas. */
static void put_call(GString *out, const cJSON *call, int *index)
{
	cJSON *block = json_object("type", "tool_use", "id", json_string(call, "id"), "name",
				   json_string(call, "name"), NULL);

	start_block(out, *index, strict_with(block, "input", cJSON_CreateObject()));
	if (!strict_is(call, "arguments", "{}"))
		put_deltas(out, *index, "input_json_delta", "partial_json",
			   json_string(call, "arguments"));
	stop_block(out, index);
}

static void put_ending(GString *out, const struct strict_answer *answer)
{
	const char *usual = answer->calls->child ? "tool_use" : "end_turn";
	cJSON *delta = json_object("stop_reason", text_or(answer->finish, usual), NULL);
	cJSON *event = strict_with(json_object("type", "message_delta", NULL), "delta", delta);

	if (answer->refusal) {
		json_set_string(delta, "stop_reason", "refusal");
		json_set(delta, "stop_details",
			 json_object("type", "refusal", "explanation", answer->refusal, NULL));
	}
	json_set(event, "usage", cJSON_CreateRaw("{\"input_tokens\":null,\"output_tokens\":10}"));
	strict_put(out, event);
	strict_put(out, json_object("type", "message_stop", NULL));
}

static void put_answer(GString *out, const struct strict_request *request,
		       const struct strict_answer *answer)
{
	cJSON *usage = cJSON_CreateObject();
	const cJSON *call;
	int index = 0;

	json_set_int(usage, "input_tokens", answer->prompt_tokens);
	json_set_int(usage, "output_tokens", 1);
	json_merge(usage, answer->usage);
	strict_put(out, strict_with(json_object("type", "message_start", NULL), "message",
				    strict_with(json_object("role", "assistant", NULL), "usage",
						usage)));
	strict_put(out, json_object("type", "ping", NULL));
	put_thinking(out, request, answer->reasoning, &index);
	put_text(out, answer->commentary, &index);
	put_text(out, answer->text, &index);
	cJSON_ArrayForEach(call, answer->calls)
		put_call(out, call, &index);
	if (!answer->cut)
		put_ending(out, answer);
}

const struct strict_format strict_messages = { "/v1/messages", objection, error, as_chat,
					       put_answer };
