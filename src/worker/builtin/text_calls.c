#include "worker/builtin/text_calls.h"

#include "base/text.h"
#include "plan/thinking.h"

#define FENCE "```"
#define NAME_WITHIN_BYTES 200 /* of the start of a call */
#define MOST_CALLS 99

/* How the families of models begin a call. */
static const char *const openings[] = {
	"<tool_call",	   "<function=",   "<function_call", "<invoke ",       "<tool_use",
	"<tool>",	   "<tools>",	   "[TOOL_CALLS]",   "[TOOL_REQUEST]", "<|python_tag|>",
	"<|tool_call",	   "<｜tool▁call", "<｜DSML｜",	     "to=functions.",  "<minimax:tool_call",
	"<seed:tool_call", NULL,
};

/* These only stand around calls, and say nothing of them. */
#define WRAPPER                                                                                    \
	"(\\s|```\\w*|</?(\\w+:)?(tool_calls?|function_calls?|tool_use|tools?)>|\\[TOOL_CALLS]|"   \
	"\\[(END_)?TOOL_REQUEST]|<\\|(python_tag|eom_id|eot_id)\\|>)*+"
#define NAMED_TAG(tag) "\\s*<" tag "(?:=| name=)\"?([\\w.-]+)\"?>"
#define CALL_START NAMED_TAG("(?:function|invoke)") "\\s*"
#define CALL_END "\\s*</(?:function|invoke)>"
/* A value has a line feed of the markup at each end, if it has any. */
#define PARAMETER NAMED_TAG("parameter") "\\n?(.*?)\\n?</parameter>"

/* If `pattern` matches at `*at`, this moves past it and returns its groups, from 1. Else NULL. */
static char **take(const char **at, const char *pattern)
{
	g_autoptr(GRegex) regex =
		g_regex_new(pattern, G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_ANCHORED, 0, NULL);
	g_autoptr(GMatchInfo) info = NULL;

	if (!g_regex_match(regex, *at, 0, &info))
		return NULL;

	char **groups = g_match_info_fetch_all(info);
	*at += strlen(groups[0]);
	return groups;
}

static bool skip(const char **at, const char *pattern)
{
	g_auto(GStrv) groups = take(at, pattern);

	return groups != NULL;
}

/* The object or list that starts at `at`; its `start` is NULL if none does. */
static struct span json_at(const char *at, const char *end)
{
	if (*at != '{' && *at != '[')
		return (struct span){ 0 };

	struct scan scan = scan_of((struct span){ at, (size_t)(end - at) });
	return scan_value(&scan);
}

static cJSON *take_json(const char **at)
{
	const struct span value = json_at(*at, *at + strlen(*at));

	if (!value.start)
		return NULL;
	*at = span_end(value);
	return json_parse_bounded(value, NULL);
}

/* Takes {"name": ..., "arguments": ...} in its several spellings, or a list of them. */
static bool add_json_calls(struct message *message, const cJSON *json)
{
	const cJSON *item;

	if (cJSON_IsArray(json)) {
		cJSON_ArrayForEach(item, json)
			if (!add_json_calls(message, item))
				return false;
		return true;
	}
	if (cJSON_IsObject(json_get(json, "function")))
		json = json_get(json, "function");

	const cJSON *arguments = json_get(json, "arguments");
	if (!arguments)
		arguments = json_get(json, "parameters");
	if (!json_string(json, "name") || !arguments)
		return false;
	g_autofree char *printed = json_print(arguments);
	message_add_call(message, NULL, json_string(json, "name"),
			 cJSON_IsString(arguments) ? arguments->valuestring : printed);
	return true;
}

/* Takes <function=NAME> or <invoke name="NAME">, with JSON or <parameter> tags inside. */
static bool take_tagged_call(struct message *message, const char **at)
{
	g_auto(GStrv) start = take(at, CALL_START);

	if (!start)
		return false;

	g_autoptr(cJSON) arguments = take_json(at);
	if (!arguments) {
		arguments = cJSON_CreateObject();
		for (char **parameter; (parameter = take(at, PARAMETER)); g_strfreev(parameter)) {
			/* After a forgotten closing tag, one value would swallow the next. */
			if (parameter[2] && strstr(parameter[2], "<parameter"))
				*at = "";
			json_set_string(arguments, parameter[1], text_or(parameter[2], ""));
		}
	}
	g_autofree char *printed = json_print(arguments);
	message_add_call(message, NULL, start[1], printed);
	return skip(at, CALL_END);
}

/* Whether all of the text is calls. Text after one may be a result that the model made up. */
static bool add_calls(struct message *message, const char *at)
{
	for (skip(&at, WRAPPER); *at; skip(&at, WRAPPER)) {
		g_autoptr(cJSON) json = take_json(&at);
		const bool added =
			json ? add_json_calls(message, json) : take_tagged_call(message, &at);
		if (!added || message->calls->len > MOST_CALLS)
			return false;
	}
	return message_has_calls(message);
}

static bool names_a_tool(const char *at, const GPtrArray *tools)
{
	for (guint i = 0; i < tools->len; i++) {
		const struct tool_definition *tool = tools->pdata[i];
		if (g_strstr_len(at, NAME_WITHIN_BYTES, tool->name))
			return true;
	}
	return false;
}

static bool opens_call(const char *at, const GPtrArray *tools)
{
	for (const char *const *opening = openings; *opening; opening++) {
		if (*at != **opening || !g_str_has_prefix(at, *opening))
			continue;
		g_autoptr(Message) trial = message_new(MESSAGE_ASSISTANT, NULL);
		return names_a_tool(at, tools) || add_calls(trial, at);
	}
	return false;
}

static bool is_bare_call(struct span json, const GPtrArray *tools)
{
	g_autoptr(cJSON) parsed = json_parse_bounded(json, NULL);
	g_autoptr(Message) trial = message_new(MESSAGE_ASSISTANT, NULL);

	if (!add_json_calls(trial, parsed) || !message_has_calls(trial))
		return false;

	const struct message_call *call = trial->calls->pdata[0];
	return names_a_tool(call->name, tools);
}

/* The place after the code that the backticks at `at` quote. */
static const char *after_quotation(const char *at)
{
	if (g_str_has_prefix(at, FENCE)) {
		const char *end = strstr(at + strlen(FENCE), FENCE);
		return end ? end + strlen(FENCE) : at + strlen(FENCE);
	}

	const char *end = strpbrk(at + 1, "`\n");
	return end && *end == '`' ? end + 1 : at + 1;
}

/* Where the first call starts that is neither quoted nor inside other JSON, such as a report. */
static const char *find_first_call(const char *text, const GPtrArray *tools)
{
	const char *end = text + strlen(text);
	const char *at = text;

	/* A fence at the very start has no words before it that would make it an example. */
	skip(&at, "\\s*" FENCE "\\w*");
	while (at < end) {
		const struct span json = json_at(at, end);
		if (opens_call(at, tools) || (json.start && is_bare_call(json, tools)))
			return at;
		if (json.start)
			at = span_end(json);
		else
			at = *at == '`' ? after_quotation(at) : at + 1;
	}
	return NULL;
}

enum text_calls_outcome text_calls_read(const char *answer, const GPtrArray *tools, guint serial,
					struct message **message)
{
	g_autofree char *text = thinking_removed(answer);
	const char *first = find_first_call(text, tools);

	if (!first)
		return TEXT_CALLS_NONE;

	g_autofree char *before = g_strndup(text, (size_t)(first - text));
	g_autoptr(Message) read = message_new(MESSAGE_ASSISTANT, g_strstrip(before));
	/* Thinking tags inside a call are a file's text, and must not have been taken out. */
	if (!g_str_has_suffix(answer, first) || !add_calls(read, first))
		return TEXT_CALLS_UNREADABLE;
	for (guint i = 0; i < read->calls->len; i++) {
		struct message_call *call = read->calls->pdata[i];
		/* Mistral takes only ids of nine letters or digits. */
		text_take(&call->id, g_strdup_printf("t%06u%02u", serial, i));
	}
	*message = g_steal_pointer(&read);
	return TEXT_CALLS_READ;
}
