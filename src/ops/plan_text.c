#include "ops/plan_text.h"

#include "base/yamltree.h"
#include "plan/answer_json.h"

/* Returns a copy of the text without the code fence around it, if it has one. */
static char *without_fence(const char *text)
{
	if (!g_str_has_prefix(text + strspn(text, " \n"), "```"))
		return g_strdup(text);

	g_autoptr(GRegex) fence = g_regex_new("\\A\\s*```\\w*|```\\s*\\z", 0, 0, NULL);
	return g_regex_replace_literal(fence, text, -1, 0, "", 0, NULL);
}

/* Text that starts as JSON does may still be YAML. If it is neither, the error is JSON's. */
static cJSON *parse_json_or_yaml(const char *text, char first, GError **err)
{
	g_autoptr(GError) not_json = NULL;
	cJSON *plan = json_parse_bounded(span_of(text), &not_json);

	if (!plan && first != '/')
		plan = yaml_read(span_of(text), NULL);
	if (!plan)
		g_propagate_error(err, g_steal_pointer(&not_json));
	return plan;
}

cJSON *plan_text_parse(const char *text, GError **err)
{
	g_autofree char *bare = without_fence(text);
	struct scan scan = scan_of(span_of(bare));
	const char first = scan_peek(&scan);

	if (first && strchr("{[/", first))
		return parse_json_or_yaml(bare, first, err);
	if (strstr(bare, "<orchestra-plan>")) {
		cJSON *plan = answer_json(bare, "orchestra-plan", "tasks", NULL);
		if (plan)
			return plan;
	}
	return yaml_read(span_of(bare), err);
}
