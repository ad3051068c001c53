#include "strict.h"

const struct strict_format *strict_format_at(const char *path)
{
	static const struct strict_format *const formats[] = { &strict_chat, &strict_responses,
							       &strict_messages };
	g_autofree char *route = g_strndup(path, strcspn(path, "?"));

	/* A whole URL is a request to a proxy. */
	if (*path != '/')
		return NULL;
	for (size_t i = 0; i < COUNT(formats); i++)
		if (g_str_has_suffix(route, formats[i]->route))
			return formats[i];
	return NULL;
}

static void append_block(GString *text, const char *tag, const cJSON *value)
{
	g_autofree char *json = json_print(value);

	if (value)
		g_string_append_printf(text, "\n<%s>%s</%s>", tag, json, tag);
}

static cJSON *calls_of(const cJSON *rule)
{
	cJSON *calls = cJSON_CreateArray();
	const cJSON *call;

	cJSON_ArrayForEach(call, json_get(rule, "calls")) {
		const cJSON *given = json_get(call, "arguments");
		g_autofree char *id = g_strdup_printf("call_%u", g_random_int());
		g_autofree char *arguments = given ? json_print(given) : g_strdup("{}");
		cJSON_AddItemToArray(calls, json_object("id", id, "name", json_string(call, "name"),
							"arguments", arguments, NULL));
	}
	return calls;
}

char *strict_answer(const struct strict_format *format, const struct strict_request *request,
		    const cJSON *rule)
{
	g_autoptr(GString) text = g_string_new(json_string(rule, "text"));
	g_autoptr(cJSON) calls = calls_of(rule);
	g_autofree char *body = json_print(request->body);
	GString *out = g_string_new(NULL);

	append_block(text, "orchestra-result", json_get(rule, "report"));
	append_block(text, "orchestra-plan", json_get(rule, "plan"));

	const struct strict_answer answer = {
		.reasoning = text_or(json_string(rule, "reasoning"), ""),
		.commentary = json_string(rule, "commentary"),
		.text = text->len ? text->str : NULL,
		.refusal = json_string(rule, "refusal"),
		.finish = json_string(rule, "finish"),
		.calls = calls,
		.usage = json_get(rule, "usage"),
		.prompt_tokens = (gint64)strlen(body) / 4,
		.cut = json_bool(rule, "cut", false),
	};
	format->answer(out, request, &answer);
	return g_string_free(out, FALSE);
}

void strict_put(GString *out, cJSON *event)
{
	if (json_has(event, "type"))
		g_string_append_printf(out, "event: %s\n", json_string(event, "type"));
	g_string_append(out, "data: ");
	json_append(out, event);
	g_string_append(out, "\n\n");
	cJSON_Delete(event);
}

cJSON *strict_with(cJSON *object, const char *name, cJSON *value)
{
	json_set(object, name, value);
	return object;
}

char *strict_half(const char *text, int half)
{
	const size_t middle = text_prefix(text, strlen(text), strlen(text) / 2);

	return half ? g_strdup(text + middle) : g_strndup(text, middle);
}

char *strict_sign(const struct strict_request *request, const char *text)
{
	g_autofree char *all = g_strjoin(
		"\n", text_or(json_string(request->script, "signingKey"), ""),
		text_or(json_string(request->body, "model"), ""), text_or(text, ""), NULL);

	return g_compute_checksum_for_string(G_CHECKSUM_MD5, all, -1);
}

char *strict_sign_bound(const struct strict_request *request, const char *text, int count)
{
	g_autoptr(GString) all = g_string_new(text);
	const cJSON *message;

	json_append(all, json_get(request->body, "system"));
	json_append(all, json_get(request->body, "tools"));
	cJSON_ArrayForEach(message, json_get(request->body, "messages"))
		if (count-- > 0)
			json_append(all, message);
	return strict_sign(request, all->str);
}

bool strict_is(const cJSON *object, const char *name, const char *value)
{
	return text_is(json_string(object, name), value);
}

bool strict_has_other(const cJSON *object, const char *names)
{
	g_auto(GStrv) known = g_strsplit(names, " ", -1);
	const cJSON *member;

	cJSON_ArrayForEach(member, object)
		if (!member->string || !g_strv_contains(text_list(known), member->string))
			return true;
	return false;
}

bool strict_is_name(const char *name)
{
	return name && g_regex_match_simple("^[a-zA-Z0-9_-]{1,64}$", name, 0, 0);
}
