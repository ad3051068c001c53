#include "board/field_values.h"

#include "base/text.h"
#include "board/details/day.h"
#include "board/edit.h"
#include "board/fields.h"

/* Returns the field itself if it holds `text`, or else a new value that does. */
static cJSON *with_text(cJSON *field, const char *text)
{
	if (text_is(cJSON_GetStringValue(field), text))
		return field;
	return cJSON_CreateString(text);
}

/* Replaces each line break by one space. */
static void join_lines(char *text)
{
	char *to = strpbrk(text, "\r\n");

	if (!to)
		return;
	for (const char *from = to; *from; from++) {
		if (from[0] == '\r' && from[1] == '\n')
			from++;
		*to++ = *from;
	}
	*to = '\0';
	g_strdelimit(text, "\r\n", ' ');
}

static cJSON *check_line(cJSON *field, GError **err)
{
	g_autofree char *line = cJSON_IsNull(field) ? g_strdup("") : json_text(field);
	const bool title = text_is(field->string, "title");

	if (!line)
		return fail_null(err, ERR_USAGE, "%s must be text", field->string);
	join_lines(line);
	g_strstrip(line);
	if (strlen(line) > EDIT_MAX_TITLE)
		return fail_null(err, ERR_USAGE, "the %s is longer than %d bytes; use the notes",
				 field->string, EDIT_MAX_TITLE);
	if (title && !*line)
		return fail_null(err, ERR_USAGE, "a task needs a title");
	const char *name = line;
	if (!title && *name == '@')
		name++;
	if (!*name)
		return cJSON_CreateNull();
	return with_text(field, name);
}

static cJSON *check_notes(cJSON *field, GError **err)
{
	if (cJSON_IsString(field) && strlen(field->valuestring) > EDIT_MAX_NOTES)
		return fail_null(err, ERR_USAGE, "the notes are larger than %d MiB",
				 EDIT_MAX_NOTES >> 20);
	if (cJSON_IsString(field))
		return field;

	g_autofree char *text = json_text(field);
	if (!text && !cJSON_IsNull(field))
		return fail_null(err, ERR_USAGE, "notes must be text");
	return cJSON_CreateString(text_or(text, ""));
}

/* Describes a field that lists tags or task ids, and the argument that removes items from it. */
struct list_field {
	const char *field, *remove;
	bool ids;
};

static char *normal_name(const struct list_field *kind, const char *word)
{
	if (kind->ids)
		return id_normal(word, 'T');
	if (*word == '#')
		word++;
	return g_strdup(word);
}

static const struct list_field tags_field = { "tags", "removeTags", false };
static const struct list_field dependencies_field = { "dependsOn", "removeDependsOn", true };

/* `seen` holds the folded names that must not be added again. */
static void add_names(cJSON *list, GHashTable *seen, const cJSON *given,
		      const struct list_field *kind)
{
	g_auto(GStrv) texts = json_texts(given);

	for (char **text = texts; *text; text++) {
		g_autofree char *name = normal_name(kind, g_strstrip(*text));
		if (*name && g_hash_table_add(seen, text_fold(name)))
			cJSON_AddItemToArray(list, cJSON_CreateString(name));
	}
}

static void check_names(cJSON *fields, const cJSON *old, const struct list_field *kind)
{
	const bool is_given = json_has(fields, kind->field);
	const bool removes = json_has(fields, kind->remove);

	if (!is_given && !removes)
		return;

	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	cJSON *list = cJSON_CreateArray();
	if (removes) {
		g_autoptr(cJSON) removed = cJSON_CreateArray();
		add_names(removed, seen, json_get(fields, kind->remove), kind);
		json_set(fields, kind->remove, NULL);
	}
	add_names(list, seen, json_get(is_given ? fields : old, kind->field), kind);
	json_set(fields, kind->field, list);
}

static cJSON *check_status(cJSON *field, GError **err)
{
	g_autofree char *word = json_text(field);
	enum status status;

	if (!status_parse(word, &status, err))
		return NULL;
	return with_text(field, status_names[status]);
}

static cJSON *check_priority(cJSON *field, GError **err)
{
	g_autofree char *word = json_text(field);
	enum priority priority;

	if (!priority_parse(word, &priority, err))
		return NULL;
	return with_text(field, priority_names[priority]);
}

static bool means_none(const cJSON *field, const char *text)
{
	return cJSON_IsNull(field) || text_is(text, "") || (text && text_same_folded(text, "none"));
}

static cJSON *check_day(const cJSON *field, GError **err)
{
	g_autofree char *text = json_text(field);

	if (means_none(field, text))
		return cJSON_CreateNull();
	if (!text)
		return fail_null(err, ERR_USAGE, "%s must be text", field->string);

	const int day = day_parse(g_strstrip(text), err);
	if (day == NO_DAY) {
		g_prefix_error(err, "%s: ", field->string);
		return NULL;
	}

	g_autofree char *date = day_format(day);
	return cJSON_CreateString(date);
}

static cJSON *check_parent(const cJSON *field, GError **err)
{
	g_autofree char *text = json_text(field);

	if (means_none(field, text))
		return cJSON_CreateNull();
	if (!text)
		return fail_null(err, ERR_USAGE, "parent must be the id of a task");

	g_autofree char *id = id_normal(g_strstrip(text), 'T');
	return cJSON_CreateString(id);
}

/* Returns the field itself if it is stored as it is, or else a new value to take its place. */
static cJSON *check_field(cJSON *field, GError **err)
{
	if (text_is(field->string, "title") || text_is(field->string, "assignee"))
		return check_line(field, err);
	if (text_is(field->string, "notes"))
		return check_notes(field, err);
	if (text_is(field->string, "status"))
		return check_status(field, err);
	if (text_is(field->string, "priority"))
		return check_priority(field, err);
	if (text_is(field->string, "due") || text_is(field->string, "defer"))
		return check_day(field, err);
	if (text_is(field->string, "parent"))
		return check_parent(field, err);

	const struct task_field *row = field_find(field->string);
	if (row && field_is_network(row) && !cJSON_IsNull(field))
		return field_check_network(row, field, err);
	return field;
}

bool fields_check_values(cJSON *fields, const cJSON *old, GError **err)
{
	for (cJSON *field = fields->child; field; field = field->next) {
		cJSON *value = check_field(field, err);
		if (!value)
			return false;
		if (value == field)
			continue;
		json_set(fields, field->string, value);
		field = value;
	}
	check_names(fields, old, &tags_field);
	check_names(fields, old, &dependencies_field);
	return true;
}
