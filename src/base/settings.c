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
	g_autofree char *what =
		g_strdup_printf("a %snumber of at least %d",
				row->type == OPTION_INT ? "whole " : "", (int)row->least);
	char *end = NULL;
	const double number = text_empty(text) ? -1 : g_ascii_strtod(text, &end);

	if (!end || *end || !(number >= (double)row->least && number <= 1e15) ||
	    (row->type == OPTION_INT && number != (double)(gint64)number))
		return expected(r, row, value, what);
	return cJSON_CreateNumber(number);
}

static cJSON *check_scalar(const struct reading *r, const struct option_row *row,
			   const cJSON *value)
{
	static const char *const booleans[] = { "false", "true", "no", "yes", "off", "on", NULL };
	g_autofree char *text = json_text(value);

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
		cJSON *checked = check(r, row, item);
		if (!checked)
			return NULL;
		checked->valueint = yaml_line(item);
		json_set(out, row->name, checked);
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
		return expected(r, row, value, "a plain value; !!js is not evaluated");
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

/* Finds the settings in a plain file or in the entries of a cordis.patch.yml. */
static bool gather(const struct reading *r, const cJSON *node, cJSON *all)
{
	const cJSON *inner =
		json_has(node, "insert") ? json_get(node, "insert") : json_get(node, "config");

	if (cJSON_IsArray(node)) {
		for (const cJSON *item = node->child; item; item = item->next)
			if (!json_bool(item, "disabled", false) && !gather(r, item, all))
				return false;
		return true;
	}
	if (inner)
		return gather(r, inner, all);
	if (json_has(node, "id"))
		return true;
	g_autoptr(cJSON) checked = check_group(r, &top, node);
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
