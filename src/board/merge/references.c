#include "board/merge/references.h"

#include "base/file.h"
#include "base/text.h"

static const struct reference {
	const char *member;
	enum list_kind kind;
	bool is_list;
} references[] = {
	{ "dependsOn", LIST_TASKS, true },
	{ "parent", LIST_TASKS, false },
	{ "plan", LIST_PLANS, false },
	{ "rules", LIST_RULES, true },
};

void row_set_member(GString *row, const char *name, const cJSON *value, const char *indent)
{
	g_autoptr(GString) text = g_string_new(NULL);

	if (!value || (cJSON_IsArray(value) && !value->child)) {
		span_set(row, name, span_of(NULL), indent);
		return;
	}
	json_append_pretty(text, value, indent);
	span_set(row, name, span_of_string(text), indent);
}

static void translate_member(GString *row, const struct reference *reference,
			     const struct id_translator *translator, const char *indent)
{
	g_auto(GStrv) ids = task_read_list(span_get(span_of_string(row), reference->member));
	g_autoptr(cJSON) translated = cJSON_CreateArray();
	bool changed = false;

	for (char **given = ids; *given; given++) {
		g_autofree char *id = id_normal(*given, list_forms[reference->kind].letter);
		const char *now = translator->translate(translator, reference->kind, id);
		if (now)
			cJSON_AddItemToArray(translated, cJSON_CreateString(now));
		if (!text_is(now, id))
			changed = true;
	}
	if (!changed)
		return;
	if (reference->is_list)
		row_set_member(row, reference->member, translated, indent);
	else
		row_set_member(row, reference->member, translated->child, indent);
}

void references_translate(GString *row, const struct id_translator *translator, const char *indent)
{
	for (size_t i = 0; i < COUNT(references); i++)
		translate_member(row, &references[i], translator, indent);
}
