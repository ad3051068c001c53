/* OpenAI's Responses. An answer's items have ids that end alike: rs_N, msg_N and fc_N. */
#include "strict.h"

static const char *turn_in_id(const cJSON *item)
{
	const char *id = json_string(item, "id");

	return id ? strrchr(id, '_') : NULL;
}

static const char *check_reasoning(const struct strict_request *request, const cJSON *item)
{
	g_autofree char *encrypted = strict_sign(request, json_string(item, "id"));

	if (!strict_is(item, "encrypted_content", encrypted))
		return "The encrypted content for item could not be verified.";
	if (!json_has(item, "summary"))
		return "Missing required parameter: 'summary'.";
	if (!text_is(turn_in_id(item), turn_in_id(item->next)))
		return "Item of type 'reasoning' was provided without its required following item.";
	return NULL;
}

static const char *check_call(const cJSON *item, GHashTable *open_calls)
{
	if (strict_has_other(item, "type id call_id name arguments status") ||
	    !json_string(item, "arguments"))
		return "Unknown or missing parameter in a function call.";
	if (!strict_is_name(json_string(item, "name")) ||
	    strlen(text_or(json_string(item, "call_id"), "")) > 64)
		return "Invalid 'name' or 'call_id' in a function call.";
	if (!g_hash_table_add(open_calls, (char *)text_or(json_string(item, "call_id"), "")))
		return "Duplicate item found.";
	return NULL;
}

static const char *check_item(const struct strict_request *request, const cJSON *item,
			      GHashTable *open_calls)
{
	if (strict_is(item, "type", "reasoning"))
		return check_reasoning(request, item);
	if (strict_is(item, "type", "function_call"))
		return check_call(item, open_calls);
	if (strict_is(item, "type", "function_call_output")) {
		const bool was_open =
			g_hash_table_remove(open_calls, text_or(json_string(item, "call_id"), ""));
		return was_open ? NULL : "No tool call found for function call output.";
	}
	if (strict_has_other(item, "type id role content phase status"))
		return "Unknown parameter in a message.";
	return NULL;
}

static const char *check_input(const struct strict_request *request)
{
	g_autoptr(GHashTable) open_calls = g_hash_table_new(g_str_hash, g_str_equal);
	const char *reasoned_turn = NULL;
	const cJSON *item;

	cJSON_ArrayForEach(item, json_get(request->body, "input")) {
		const char *fault = check_item(request, item, open_calls);
		if (fault)
			return fault;
		if (strict_is(item, "type", "reasoning"))
			reasoned_turn = turn_in_id(item);
		if (turn_in_id(item) && !text_is(turn_in_id(item), reasoned_turn))
			return "Item was provided without its required 'reasoning' item.";
	}
	return g_hash_table_size(open_calls) ? "No tool output found for function call." : NULL;
}

static const char *objection(const struct strict_request *request)
{
	const cJSON *body = request->body, *tool;

	if (json_has(body, "temperature") || json_has(body, "top_p"))
		return "Unsupported parameter: 'temperature' is not supported with this model.";
	if (strict_has_other(body, "model stream store instructions input max_output_tokens tools "
				   "reasoning include prompt_cache_key"))
		return "Unknown parameter.";
	if (json_int(body, "max_output_tokens", 16) < 16)
		return "Invalid 'max_output_tokens': expected a value >= 16.";
	if (strict_is(json_get(body, "reasoning"), "effort", "none"))
		return "Unsupported value: 'none' is not supported with this model.";
	cJSON_ArrayForEach(tool, json_get(body, "tools"))
		if (strict_has_other(tool, "type name description parameters strict") ||
		    json_bool(tool, "strict", true))
			return "Invalid schema for function: 'required' must include every key.";
	return check_input(request);
}

static cJSON *error(const struct strict_request *request, const char *message)
{
	(void)request;
	return strict_with(cJSON_CreateObject(), "error",
			   json_object("type", "invalid_request_error", "message", message, NULL));
}

static cJSON *as_chat(const cJSON *body)
{
	cJSON *messages = cJSON_CreateArray();
	const cJSON *item;
	bool in_turn = false;

	cJSON_AddItemToArray(messages, json_object("role", "system", "content",
						   json_string(body, "instructions"), NULL));
	cJSON_ArrayForEach(item, json_get(body, "input")) {
		const bool is_models =
			!strict_is(item, "role", "user") && !json_has(item, "output");
		const char *text =
			text_or(json_string(item, "content"), json_string(item, "output"));
		if (!is_models || !in_turn)
			cJSON_AddItemToArray(messages,
					     json_object("role", is_models ? "assistant" : "user",
							 "content", text, NULL));
		in_turn = is_models;
	}
	return messages;
}

static cJSON *new_item(const char *type, const char *prefix, guint32 turn)
{
	g_autofree char *id = g_strdup_printf("%s%u_%u", prefix, g_random_int(), turn);

	return json_object("type", type, "id", id, NULL);
}

/* Takes the item. Only the copy that is done is whole. */
static void put_item(GString *out, cJSON *item, const char *delta_type, const char *text)
{
	strict_put(out, strict_with(json_object("type", "response.output_item.added", NULL), "item",
				    json_object("type", json_string(item, "type"), "id",
						json_string(item, "id"), NULL)));
	for (int half = 0; half < 2; half++) {
		g_autofree char *piece = strict_half(text, half);
		strict_put(out, json_object("type", delta_type, "delta", piece, NULL));
	}
	strict_put(out, strict_with(json_object("type", "response.output_item.done", NULL), "item",
				    item));
}

static void put_reasoning(GString *out, const struct strict_request *request, const char *text,
			  guint32 turn)
{
	cJSON *item = new_item("reasoning", "rs_", turn);
	g_autofree char *encrypted = strict_sign(request, json_string(item, "id"));

	json_set_string(item, "encrypted_content", encrypted);
	json_push(item, "summary", json_object("type", "summary_text", "text", text, NULL));
	put_item(out, item, "response.reasoning_summary_text.delta", text);
}

static cJSON *new_message(const char *phase, cJSON *part, guint32 turn)
{
	cJSON *item = new_item("message", "msg_", turn);

	json_set_string(item, "role", "assistant");
	json_set_string(item, "status", "completed");
	json_set_string(item, "phase", phase);
	json_push(item, "content", part);
	return item;
}

static void put_text(GString *out, const char *phase, const char *text, guint32 turn)
{
	if (!text)
		return;

	cJSON *part = json_object("type", "output_text", "text", text, NULL);
	json_set(part, "annotations", cJSON_CreateArray());
	put_item(out, new_message(phase, part, turn), "response.output_text.delta", text);
}

static void put_call(GString *out, const cJSON *call, guint32 turn)
{
	cJSON *item = new_item("function_call", "fc_", turn);

	json_set_string(item, "call_id", json_string(call, "id"));
	json_set_string(item, "name", json_string(call, "name"));
	json_set_string(item, "arguments", json_string(call, "arguments"));
	put_item(out, item, "response.function_call_arguments.delta",
		 json_string(call, "arguments"));
}

static void put_ending(GString *out, const struct strict_answer *answer)
{
	cJSON *usage = cJSON_CreateObject();
	cJSON *response = strict_with(cJSON_CreateObject(), "usage", usage);
	const char *type = answer->finish ? "response.incomplete" : "response.completed";

	json_set_int(usage, "input_tokens", answer->prompt_tokens);
	json_set_int(usage, "output_tokens", 10);
	json_merge(usage, answer->usage);
	json_set(response, "error", cJSON_CreateNull());
	if (answer->finish)
		json_set(response, "incomplete_details",
			 json_object("reason", answer->finish, NULL));
	strict_put(out, strict_with(json_object("type", type, NULL), "response", response));
}

static void put_answer(GString *out, const struct strict_request *request,
		       const struct strict_answer *answer)
{
	const guint32 turn = g_random_int();
	const cJSON *call;

	strict_put(out, json_object("type", "response.created", NULL));
	put_reasoning(out, request, answer->reasoning, turn);
	put_text(out, "commentary", answer->commentary, turn);
	put_text(out, "final_answer", answer->text, turn);
	if (answer->refusal) {
		cJSON *part = json_object("type", "refusal", "refusal", answer->refusal, NULL);
		put_item(out, new_message(NULL, part, turn), "response.refusal.delta",
			 answer->refusal);
	}
	cJSON_ArrayForEach(call, answer->calls)
		put_call(out, call, turn);
	if (!answer->cut)
		put_ending(out, answer);
}

const struct strict_format strict_responses = { "/v1/responses", objection, error, as_chat,
						put_answer };
