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

bool references_are_among(const cJSON *fields)
{
	for (size_t i = 0; i < COUNT(references); i++)
		if (cJSON_GetObjectItemCaseSensitive(fields, references[i].member))
			return true;
	return false;
}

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

static bool ends_with_remote(struct span row)
{
	const struct span remote = span_get(row, "remote");

	return remote.start && span_end(remote)[strspn(span_end(remote), " \t\r\n")] == '}';
}

void row_keep_remote_last(GString *row, struct span old, const char *indent)
{
	if (!ends_with_remote(old) || ends_with_remote(span_of_string(row)))
		return;

	const struct span remote = span_get(span_of_string(row), "remote");
	g_autofree char *value = g_strndup(remote.start, remote.len);
	span_set(row, "remote", span_of(NULL), indent);
	span_set(row, "remote", span_of(value), indent);
}

static void translate_member(GString *row, const struct reference *reference,
			     const struct id_translator *translator, const char *indent)
{
	g_auto(GStrv) ids = task_read_ids(span_get(span_of_string(row), reference->member),
					  list_forms[reference->kind].letter);
	g_autoptr(cJSON) translated = cJSON_CreateArray();
	bool changed = false;

	for (char **id = ids; *id; id++) {
		const char *now = translator->translate(translator, reference->kind, *id);
		if (now)
			cJSON_AddItemToArray(translated, cJSON_CreateString(now));
		if (!text_is(now, *id))
			changed = true;
	}
	if (!changed)
		return;
	if (reference->is_list)
		row_set_member(row, reference->member, translated, indent);
	else
		row_set_member(row, reference->member, translated->child, indent);
}

static void translate_link_times(GString *row, const struct id_translator *translator,
				 const char *indent)
{
	g_auto(GStrv) entries = task_read_list(span_get(span_of_string(row), LINK_TIMES));
	g_autoptr(cJSON) translated = cJSON_CreateArray();
	bool changed = false;

	for (char **entry = entries; *entry; entry++) {
		g_autofree char *id = g_strndup(*entry, strcspn(*entry, " "));
		const char *now = translator->translate(translator, list_kind_of(id), id);
		g_autofree char *text = g_strconcat(text_or(now, ""), *entry + strlen(id), NULL);
		if (now)
			cJSON_AddItemToArray(translated, cJSON_CreateString(text));
		if (!text_is(now, id))
			changed = true;
	}
	if (changed)
		row_set_member(row, LINK_TIMES, translated, indent);
}

void references_translate(GString *row, const struct id_translator *translator, const char *indent)
{
	translate_link_times(row, translator, indent);
	for (size_t i = 0; i < COUNT(references); i++)
		translate_member(row, &references[i], translator, indent);
}

static void named_id_clear(void *data)
{
	g_free(((struct named_id *)data)->id);
}

GArray *references_list(struct span row)
{
	GArray *named = g_array_new(FALSE, FALSE, sizeof(struct named_id));

	g_array_set_clear_func(named, named_id_clear);
	for (size_t i = 0; i < COUNT(references); i++) {
		const struct reference *reference = &references[i];
		g_auto(GStrv) ids = task_read_ids(span_get(row, reference->member),
						  list_forms[reference->kind].letter);
		for (char **id = ids; *id; id++) {
			const struct named_id one = { reference->member, reference->kind,
						      g_strdup(*id) };
			g_array_append_val(named, one);
		}
	}
	return named;
}
