#include "forge/synced_fields.h"

#include "base/text.h"

#define MARK_LENGTH 16

const char *const synced_field_names[] = { "title",    "notes", "status", "priority",
					   "assignee", "tags",	NULL };

bool names_have(char *const *names, const char *name)
{
	for (; names && *names; names++)
		if (text_is(*names, name) || text_same_folded(*names, name))
			return true;
	return false;
}

void names_add(char ***names, const char *name)
{
	if (names_have(*names, name))
		return;
	const guint count = *names ? g_strv_length(*names) : 0;
	*names = g_renew(char *, *names, count + 2);
	(*names)[count] = g_strdup(name);
	(*names)[count + 1] = NULL;
}

char **names_without(char *const *names, char *const *others)
{
	char **rest = g_new0(char *, 1);

	for (; names && *names; names++)
		if (!names_have(others, *names))
			names_add(&rest, *names);
	return rest;
}

char *synced_plain_title(const char *title)
{
	return g_strstrip(g_strdelimit(g_utf8_make_valid(title, -1), "\r\n", ' '));
}

char *synced_plain_notes(const char *notes)
{
	char *plain = g_utf8_make_valid(notes, -1), *end = plain;

	for (const char *p = plain; *p; p++)
		if (*p != '\r')
			*end++ = *p;
	*end = '\0';
	return g_strchomp(plain);
}

void synced_fields_set(struct synced_fields *fields, enum synced_field field, const char *value)
{
	text_take(&fields->value[field], g_strdup(text_or(value, "")));
}

/* The store takes a leading # or @ off a name, but a file edited by hand may still have it. */
static char *plain_name(const char *name, const char *signs)
{
	return synced_plain_title(name + strspn(name, signs));
}

void synced_fields_of_task(struct synced_fields *fields, const struct task *task)
{
	fields->value[SYNCED_TITLE] = synced_plain_title(task->title);
	fields->value[SYNCED_NOTES] = synced_plain_notes(task->notes);
	fields->value[SYNCED_ASSIGNEE] = plain_name(text_or(task->assignee, ""), "@ ");
	synced_fields_set(fields, SYNCED_STATUS, status_names[task->status]);
	synced_fields_set(fields, SYNCED_PRIORITY, priority_names[task->priority]);
	fields->tags = g_new0(char *, 1);
	for (char **tag = task->tags; *tag; tag++) {
		g_autofree char *name = plain_name(*tag, "# ");
		if (*name)
			names_add(&fields->tags, name);
	}
}

void synced_fields_blank(struct synced_fields *fields)
{
	synced_fields_of_json(fields, NULL);
	synced_fields_set(fields, SYNCED_STATUS, status_names[STATUS_TODO]);
	synced_fields_set(fields, SYNCED_PRIORITY, priority_names[PRIORITY_P2]);
}

void synced_fields_copy(struct synced_fields *fields, const struct synced_fields *from)
{
	for (enum synced_field field = 0; field < SYNCED_VALUE_COUNT; field++)
		synced_fields_set(fields, field, from->value[field]);
	fields->tags = g_strdupv(from->tags);
}

static void replace_with_hash(char **text)
{
	if (!**text)
		return;
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, *text, -1);
	text_take(text, g_strndup(hash, MARK_LENGTH));
}

void synced_fields_marks(struct synced_fields *marks, const struct synced_fields *fields)
{
	synced_fields_copy(marks, fields);
	replace_with_hash(&marks->value[SYNCED_TITLE]);
	replace_with_hash(&marks->value[SYNCED_NOTES]);
}

void synced_fields_of_json(struct synced_fields *fields, const cJSON *json)
{
	for (enum synced_field field = 0; field < SYNCED_VALUE_COUNT; field++)
		synced_fields_set(fields, field, json_string(json, synced_field_names[field]));
	fields->tags = json_texts(json_get(json, synced_field_names[SYNCED_TAGS]));
}

cJSON *synced_fields_json(const struct synced_fields *fields)
{
	cJSON *json = cJSON_CreateObject();

	for (enum synced_field field = 0; field < SYNCED_VALUE_COUNT; field++)
		json_set_string(json, synced_field_names[field], fields->value[field]);
	json_set(json, synced_field_names[SYNCED_TAGS], json_from_texts(text_list(fields->tags)));
	return json;
}

static bool have_all(char *const *names, char *const *wanted)
{
	for (; *wanted; wanted++)
		if (!names_have(names, *wanted))
			return false;
	return true;
}

static bool same_value(enum synced_field field, const char *a, const char *b)
{
	if (field == SYNCED_ASSIGNEE)
		return text_same_folded(a, b);
	return text_is(a, b);
}

unsigned synced_fields_differences(const struct synced_fields *a, const struct synced_fields *b)
{
	unsigned bits = 0;

	for (enum synced_field field = 0; field < SYNCED_VALUE_COUNT; field++)
		if (!same_value(field, a->value[field], b->value[field]))
			bits |= SYNCED_BIT(field);
	if (!have_all(a->tags, b->tags) || !have_all(b->tags, a->tags))
		bits |= SYNCED_BIT(SYNCED_TAGS);
	return bits;
}

void synced_fields_clear(struct synced_fields *fields)
{
	for (enum synced_field field = 0; field < SYNCED_VALUE_COUNT; field++)
		g_free(fields->value[field]);
	g_strfreev(fields->tags);
	*fields = (struct synced_fields){ 0 };
}
