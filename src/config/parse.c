#include "config/parse.h"

#include "base/net/network.h"
#include "base/text.h"
#include "base/yamltree.h"

struct settings_reader {
	const char *file;
	GPtrArray *warnings;
	GError **err;
};

static const struct option_row file_group = { "the file", OPTION_GROUP, .members = config_options,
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

static const struct option_row *find_option(const struct option_row *group, const char *name)
{
	const struct option_row *row = find_in(group->members, name);

	if (row || !group->with_limits)
		return row;
	return find_in(limit_options, name);
}

const struct option_row *settings_option(const char *name)
{
	return find_option(&file_group, name);
}

static void warn_unknown(const struct settings_reader *reader, const struct option_row *group,
			 const cJSON *value)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();

	for (const struct option_row *row = group->members; row->name; row++)
		g_ptr_array_add(names, (char *)row->name);
	for (const struct option_row *row = limit_options; group->with_limits && row->name; row++)
		g_ptr_array_add(names, (char *)row->name);
	g_ptr_array_add(names, NULL);
	const char *nearest = text_nearest(value->string, (const char *const *)names->pdata);
	GString *warning = g_string_new(NULL);
	g_string_printf(warning, "%s:%d: unknown key '%s'", reader->file, yaml_line(value),
			value->string);
	if (nearest)
		g_string_append_printf(warning, "; did you mean '%s'?", nearest);
	g_ptr_array_add(reader->warnings, g_string_free(warning, FALSE));
}

static cJSON *refuse_value(const struct settings_reader *reader, const struct option_row *row,
			   const cJSON *value, const char *what)
{
	return fail_null(reader->err, ERR_FAILED, "%s:%d: %s must be %s", reader->file,
			 yaml_line(value), row->name, what);
}

static bool parse_number(const struct option_row *row, const char *text, double *number)
{
	char *end;

	if (text_empty(text))
		return false;
	*number = g_ascii_strtod(text, &end);
	const bool in_range = *number >= (double)row->minimum && *number <= 1e15;
	if (*end || !in_range)
		return false;
	return row->type != OPTION_INT || *number == (double)(gint64)*number;
}

static cJSON *check_number(const struct settings_reader *reader, const struct option_row *row,
			   const cJSON *value, const char *text)
{
	double number;

	if (parse_number(row, text, &number))
		return cJSON_CreateNumber(number);

	g_autofree char *what =
		g_strdup_printf("a %snumber of at least %d",
				row->type == OPTION_INT ? "whole " : "", (int)row->minimum);
	return refuse_value(reader, row, value, what);
}

static cJSON *check_scalar(const struct settings_reader *reader, const struct option_row *row,
			   const cJSON *value)
{
	static const char *const booleans[] = { "false", "true", "no", "yes", "off", "on", NULL };
	g_autofree char *text = json_text(value);

	if (yaml_is_script(value))
		return refuse_value(reader, row, value, "a plain value; !!js is not evaluated");
	if (row->type == OPTION_INT || row->type == OPTION_NUMBER)
		return check_number(reader, row, value, text);
	if (row->type == OPTION_BOOL) {
		const int index = text_index(text, booleans);
		if (index < 0)
			return refuse_value(reader, row, value, "true or false");
		return cJSON_CreateBool(index % 2);
	}
	if (row->type == OPTION_CHOICE) {
		const int index = text_index(text, row->choices);
		if (index >= 0)
			return cJSON_CreateString(row->choices[index]);
		g_autofree char *all = text_join(row->choices, ", ");
		g_autofree char *what = g_strconcat("one of ", all, NULL);
		return refuse_value(reader, row, value, what);
	}
	if (!text)
		return refuse_value(reader, row, value, "text");
	return cJSON_CreateString(text);
}

static cJSON *check_value(const struct settings_reader *reader, const struct option_row *row,
			  const cJSON *value);

/* A waiting task tells people to raise `concurrency`, so no key beside it may undo that. */
static void drop_superseded(const struct settings_reader *reader, cJSON *group)
{
	if (!json_has(group, "concurrency"))
		return;
	for (const char *const *key = keys_set_by_concurrency; *key; key++) {
		const cJSON *value = json_get(group, *key);
		if (!value)
			continue;
		g_ptr_array_add(
			reader->warnings,
			g_strdup_printf("%s:%d: %s has no effect beside concurrency; remove it",
					reader->file, yaml_line(value), *key));
		json_set(group, *key, NULL);
	}
}

static cJSON *check_group(const struct settings_reader *reader, const struct option_row *group,
			  const cJSON *value)
{
	g_autoptr(cJSON) out = cJSON_CreateObject();

	if (!cJSON_IsObject(value) && !cJSON_IsNull(value))
		return refuse_value(reader, group, value, "keys and values, as in 'key: value'");
	for (const cJSON *item = value->child; item; item = item->next) {
		const struct option_row *row = find_option(group, item->string);
		if (!row)
			warn_unknown(reader, group, item);
		if (!row || row->type == OPTION_IGNORED || cJSON_IsNull(item))
			continue;
		if (json_has(out, row->name))
			return fail_null(reader->err, ERR_FAILED,
					 "%s:%d: %s is given twice; keep one", reader->file,
					 yaml_line(item), row->name);
		cJSON *checked = check_value(reader, row, item);
		if (!checked)
			return NULL;
		checked->valueint = yaml_line(item);
		cJSON_AddItemToObject(out, row->name, checked);
	}
	drop_superseded(reader, out);
	return g_steal_pointer(&out);
}

static cJSON *check_entry(const struct settings_reader *reader, const struct option_row *row,
			  const cJSON *entry)
{
	if (row->members)
		return check_group(reader, row, entry);
	return check_scalar(reader, row, entry);
}

static cJSON *check_each(const struct settings_reader *reader, const struct option_row *row,
			 const cJSON *value)
{
	const bool named = row->type == OPTION_NAMED;

	if (named && !cJSON_IsObject(value))
		return refuse_value(reader, row, value, "entries by name");
	if (!named && !cJSON_IsArray(value))
		return refuse_value(reader, row, value, "a list");
	g_autoptr(cJSON) out = named ? cJSON_CreateObject() : cJSON_CreateArray();
	for (const cJSON *item = value->child; item; item = item->next) {
		cJSON *entry = check_entry(reader, row, item);
		if (!entry)
			return NULL;
		if (named)
			json_set(out, item->string, entry);
		else
			cJSON_AddItemToArray(out, entry);
	}
	return g_steal_pointer(&out);
}

static cJSON *check_network(const struct settings_reader *reader, const struct option_row *row,
			    const cJSON *value)
{
	g_autoptr(GError) error = NULL;
	cJSON *checked = row->type == OPTION_HOSTS ? network_check_hosts(value, &error)
						   : network_check_services(value, &error);

	if (checked)
		return checked;
	return fail_null(reader->err, ERR_FAILED, "%s:%d: %s", reader->file, yaml_line(value),
			 error->message);
}

static cJSON *check_value(const struct settings_reader *reader, const struct option_row *row,
			  const cJSON *value)
{
	if (yaml_is_script(value))
		return check_scalar(reader, row, value);
	switch (row->type) {
	case OPTION_GROUP:
		return check_group(reader, row, value);
	case OPTION_TEXTS:
		if (value->valuestring)
			return json_from_texts((const char *[]){ value->valuestring, NULL });
		return check_each(reader, row, value);
	case OPTION_NAMED:
	case OPTION_LIST:
		return check_each(reader, row, value);
	case OPTION_HOSTS:
	case OPTION_PORTS:
		return check_network(reader, row, value);
	case OPTION_ANY_MAP:
		if (!cJSON_IsObject(value))
			return refuse_value(reader, row, value, "keys and values");
		return cJSON_Duplicate(value, true);
	default:
		return check_scalar(reader, row, value);
	}
}

/* The keys that a cordis.patch.yml has around a plugin's settings. */
static const char *const wrapping[] = {
	"insert", "config", "id", "name", "disabled", "group", NULL
};

static bool gather(const struct settings_reader *reader, const cJSON *node, cJSON *all);

static const cJSON *plugin_block(const cJSON *node)
{
	return json_get(node, json_has(node, "insert") ? "insert" : "config");
}

/* Whether the entry is that of a plugin whose work dshboard does. */
static bool names_our_plugin(const cJSON *entry)
{
	const char *name =
		text_or(json_string(entry, "name"), text_or(json_string(entry, "id"), ""));

	if (g_str_has_prefix(name, "@deepseek-ai/"))
		return false;
	return strstr(name, "board") || strstr(name, "orchestra");
}

static bool has_mostly_our_keys(const cJSON *block)
{
	int ours = 0;

	for (const cJSON *item = block->child; item; item = item->next)
		if (settings_option(item->string))
			ours++;
	return 2 * ours > cJSON_GetArraySize(block);
}

/*
 * Another plugin's settings are not ours to read or warn about, even where a key has the name of
 * one of ours. A user may rename an entry, though, so its keys may still show that it is ours.
 */
static bool gather_other_plugin(const struct settings_reader *reader, const cJSON *block,
				cJSON *all)
{
	g_autoptr(GPtrArray) unshown = g_ptr_array_new_with_free_func(g_free);
	const struct settings_reader quiet = { reader->file, unshown, reader->err };

	if (!has_mostly_our_keys(block))
		return true;
	return gather(&quiet, block, all);
}

/* The other keys of a plugin's entry belong to DeepSeek Harness, so only its block is read. */
static bool gather_entries(const struct settings_reader *reader, const cJSON *list, cJSON *all)
{
	for (const cJSON *item = list->child; item; item = item->next) {
		const cJSON *block = plugin_block(item);
		if (json_bool(item, "disabled", false) || (!block && json_has(item, "id")))
			continue;
		const bool is_named = json_has(item, "id") || json_has(item, "name");
		if (is_named && cJSON_IsObject(block) && !names_our_plugin(item)) {
			if (!gather_other_plugin(reader, block, all))
				return false;
		} else if (!gather(reader, block ? block : item, all)) {
			return false;
		}
	}
	return true;
}

/* Finds the settings in a plain file, in a plugin's block, or in both. */
static bool gather(const struct settings_reader *reader, const cJSON *node, cJSON *all)
{
	if (cJSON_IsArray(node))
		return gather_entries(reader, node, all);

	const cJSON *block = plugin_block(node);
	g_autoptr(cJSON) own = cJSON_Duplicate(node, true);
	if (block && !gather(reader, block, all))
		return false;
	if (block || json_has(node, "id"))
		for (const char *const *key = wrapping; *key; key++)
			json_set(own, *key, NULL);
	g_autoptr(cJSON) checked = check_group(reader, &file_group, own);
	if (!checked)
		return false;
	json_merge(all, checked);
	return true;
}

cJSON *settings_parse(struct span text, const char *file, GPtrArray *warnings, GError **err)
{
	const struct settings_reader reader = { file, warnings, err };
	g_autoptr(cJSON) root = yaml_read(text, err);
	g_autoptr(cJSON) all = cJSON_CreateObject();

	if (!root) {
		g_prefix_error(err, "%s: ", file);
		return NULL;
	}
	if (!gather(&reader, root, all))
		return NULL;
	return g_steal_pointer(&all);
}
