#include "base/settings.h"

#include "base/text.h"
#include "base/yamltree.h"

struct reading {
	const char *file;
	GPtrArray *warnings;
	GError **err;
};

static const struct option_row top = { "the file", OPTION_GROUP, .members = config_options,
				       .with_limits = true };

/* maxTurns, MaxTurns and max_turns are one key. */
static bool same_key(const char *given, const char *name)
{
	for (; *given; given++)
		if (*given != '_' && *given != '-' &&
		    g_ascii_tolower(*given) != g_ascii_tolower(*name++))
			return false;
	return !*name;
}

static const struct option_row *find_in(const struct option_row *rows, const char *name)
{
	for (; rows->name; rows++)
		if (same_key(name, rows->name))
			return rows;
	return NULL;
}

static const struct option_row *find(const struct option_row *group, const char *name)
{
	const struct option_row *row = find_in(group->members, name);

	return row || !group->with_limits ? row : find_in(limit_options, name);
}

const struct option_row *settings_option(const char *name)
{
	return find(&top, name);
}

static void warn_unknown(const struct reading *r, const struct option_row *group,
			 const cJSON *value)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (const struct option_row *row = group->members; row->name; row++)
		g_ptr_array_add(names, (char *)row->name);
	for (const struct option_row *row = limit_options; group->with_limits && row->name; row++)
		g_ptr_array_add(names, (char *)row->name);
	g_ptr_array_add(names, NULL);
	const char *near = text_nearest(value->string, (const char *const *)names->pdata);
	g_ptr_array_add(r->warnings,
			g_strdup_printf("%s:%d: unknown key '%s'%s%s%s", r->file, yaml_line(value),
					value->string, near ? "; did you mean '" : "",
					text_or(near, ""), near ? "'?" : ""));
}

static cJSON *expected(const struct reading *r, const struct option_row *row, const cJSON *value,
		       const char *what)
{
	return fail_null(r->err, ERR_FAILED, "%s:%d: %s must be %s", r->file, yaml_line(value),
			 row->name, what);
}

static cJSON *check_number(const struct reading *r, const struct option_row *row,
			   const cJSON *value, const char *text)
{
	char *end = NULL;
	const double number = text_empty(text) ? -1 : g_ascii_strtod(text, &end);

	if (end && !*end && number >= (double)row->least && number <= 1e15 &&
	    (row->type != OPTION_INT || number == (double)(gint64)number))
		return cJSON_CreateNumber(number);

	g_autofree char *what =
		g_strdup_printf("a %snumber of at least %d",
				row->type == OPTION_INT ? "whole " : "", (int)row->least);
	return expected(r, row, value, what);
}

static cJSON *check_scalar(const struct reading *r, const struct option_row *row,
			   const cJSON *value)
{
	static const char *const booleans[] = { "false", "true", "no", "yes", "off", "on", NULL };
	g_autofree char *text = json_text(value);

	if (yaml_is_script(value))
		return expected(r, row, value, "a plain value; !!js is not evaluated");
	if (row->type == OPTION_INT || row->type == OPTION_NUMBER)
		return check_number(r, row, value, text);
	if (row->type == OPTION_BOOL) {
		const int index = text_index(text, booleans);
		return index < 0 ? expected(r, row, value, "true or false")
				 : cJSON_CreateBool(index % 2);
	}
	if (row->type == OPTION_CHOICE) {
		const int index = text_index(text, row->choices);
		g_autofree char *all = text_join(row->choices, ", ");
		g_autofree char *what = g_strconcat("one of ", all, NULL);
		return index < 0 ? expected(r, row, value, what)
				 : cJSON_CreateString(row->choices[index]);
	}
	return text ? cJSON_CreateString(text) : expected(r, row, value, "text");
}

static cJSON *check(const struct reading *r, const struct option_row *row, const cJSON *value);

static cJSON *check_group(const struct reading *r, const struct option_row *group,
			  const cJSON *value)
{
	g_autoptr(cJSON) out = cJSON_CreateObject();

	if (!cJSON_IsObject(value) && !cJSON_IsNull(value))
		return expected(r, group, value, "keys and values, as in 'key: value'");
	for (const cJSON *item = value->child; item; item = item->next) {
		const struct option_row *row = find(group, item->string);
		if (!row)
			warn_unknown(r, group, item);
		if (!row || row->type == OPTION_IGNORED || cJSON_IsNull(item))
			continue;
		if (json_has(out, row->name))
			return fail_null(r->err, ERR_FAILED, "%s:%d: %s is given twice; keep one",
					 r->file, yaml_line(item), row->name);
		cJSON *checked = check(r, row, item);
		if (!checked)
			return NULL;
		checked->valueint = yaml_line(item);
		cJSON_AddItemToObject(out, row->name, checked);
	}
	return g_steal_pointer(&out);
}

static cJSON *check_each(const struct reading *r, const struct option_row *row, const cJSON *value)
{
	const bool named = row->type == OPTION_NAMED;
	g_autoptr(cJSON) out = named ? cJSON_CreateObject() : cJSON_CreateArray();

	if (named ? !cJSON_IsObject(value) : !cJSON_IsArray(value))
		return expected(r, row, value, named ? "entries by name" : "a list");
	for (const cJSON *item = value->child; item; item = item->next) {
		cJSON *entry =
			row->members ? check_group(r, row, item) : check_scalar(r, row, item);
		if (!entry)
			return NULL;
		if (named)
			json_set(out, item->string, entry);
		else
			cJSON_AddItemToArray(out, entry);
	}
	return g_steal_pointer(&out);
}

static cJSON *check(const struct reading *r, const struct option_row *row, const cJSON *value)
{
	if (yaml_is_script(value))
		return check_scalar(r, row, value);
	switch (row->type) {
	case OPTION_GROUP:
		return check_group(r, row, value);
	case OPTION_TEXTS:
		if (value->valuestring)
			return json_from_texts((const char *[]){ value->valuestring, NULL });
		return check_each(r, row, value);
	case OPTION_NAMED:
	case OPTION_LIST:
		return check_each(r, row, value);
	case OPTION_ANY_MAP:
		return cJSON_IsObject(value) ? cJSON_Duplicate(value, true)
					     : expected(r, row, value, "keys and values");
	default:
		return check_scalar(r, row, value);
	}
}

/* The keys that a cordis.patch.yml has around a plugin's settings. */
static const char *const wrapping[] = {
	"insert", "config", "id", "name", "disabled", "group", NULL
};

static bool gather(const struct reading *r, const cJSON *node, cJSON *all);

/* Entries have keys of the harness's own, so only their blocks are read. */
static bool gather_entries(const struct reading *r, const cJSON *list, cJSON *all)
{
	for (const cJSON *item = list->child; item; item = item->next) {
		const cJSON *block = json_get(item, json_has(item, "insert") ? "insert" : "config");
		if (json_bool(item, "disabled", false) || (!block && json_has(item, "id")))
			continue;
		if (!gather(r, block ? block : item, all))
			return false;
	}
	return true;
}

/* Finds the settings in a plain file, in a plugin's block, or in both. */
static bool gather(const struct reading *r, const cJSON *node, cJSON *all)
{
	if (cJSON_IsArray(node))
		return gather_entries(r, node, all);

	const cJSON *block = json_get(node, json_has(node, "insert") ? "insert" : "config");
	g_autoptr(cJSON) own = cJSON_Duplicate(node, true);
	if (block && !gather(r, block, all))
		return false;
	for (const char *const *key = wrapping; *key && (block || json_has(node, "id")); key++)
		json_set(own, *key, NULL);
	g_autoptr(cJSON) checked = check_group(r, &top, own);
	json_merge(all, checked);
	return checked != NULL;
}

cJSON *settings_parse(struct span text, const char *file, GPtrArray *warnings, GError **err)
{
	const struct reading r = { file, warnings, err };
	g_autoptr(cJSON) root = yaml_read(text, err);
	g_autoptr(cJSON) all = cJSON_CreateObject();

	if (!root) {
		g_prefix_error(err, "%s: ", file);
		return NULL;
	}
	return gather(&r, root, all) ? g_steal_pointer(&all) : NULL;
}
