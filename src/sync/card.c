#include "sync/card.h"

#include "base/text.h"

#define MARK_LENGTH 16

const char *const card_field_names[] = { "title",    "notes", "status", "priority",
					 "assignee", "tags",  NULL };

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

char *card_plain_title(const char *title)
{
	return g_strstrip(g_strdelimit(g_utf8_make_valid(title, -1), "\r\n", ' '));
}

char *card_plain_notes(const char *notes)
{
	char *plain = g_utf8_make_valid(notes, -1), *end = plain;

	for (const char *p = plain; *p; p++)
		if (*p != '\r')
			*end++ = *p;
	*end = '\0';
	return g_strchomp(plain);
}

void card_set(struct card *card, enum card_field field, const char *value)
{
	text_take(&card->value[field], g_strdup(text_or(value, "")));
}

/* The store takes a leading # or @ off a name, but a file edited by hand may still have it. */
static char *plain_name(const char *name, const char *signs)
{
	return card_plain_title(name + strspn(name, signs));
}

void card_of_task(struct card *card, const struct task *task)
{
	card->value[FIELD_TITLE] = card_plain_title(task->title);
	card->value[FIELD_NOTES] = card_plain_notes(task->notes);
	card->value[FIELD_ASSIGNEE] = plain_name(text_or(task->assignee, ""), "@ ");
	card_set(card, FIELD_STATUS, status_names[task->status]);
	card_set(card, FIELD_PRIORITY, priority_names[task->priority]);
	card->tags = g_new0(char *, 1);
	for (char **tag = task->tags; *tag; tag++) {
		g_autofree char *name = plain_name(*tag, "# ");
		if (*name)
			names_add(&card->tags, name);
	}
}

void card_blank(struct card *card)
{
	card_of_json(card, NULL);
	card_set(card, FIELD_STATUS, status_names[STATUS_TODO]);
	card_set(card, FIELD_PRIORITY, priority_names[PRIORITY_P2]);
}

void card_copy(struct card *card, const struct card *from)
{
	for (enum card_field field = 0; field < SYNCED_VALUE_COUNT; field++)
		card_set(card, field, from->value[field]);
	card->tags = g_strdupv(from->tags);
}

static void replace_with_hash(char **text)
{
	if (!**text)
		return;
	g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, *text, -1);
	text_take(text, g_strndup(hash, MARK_LENGTH));
}

void card_marks(struct card *marks, const struct card *card)
{
	card_copy(marks, card);
	replace_with_hash(&marks->value[FIELD_TITLE]);
	replace_with_hash(&marks->value[FIELD_NOTES]);
}

void card_of_json(struct card *card, const cJSON *json)
{
	for (enum card_field field = 0; field < SYNCED_VALUE_COUNT; field++)
		card_set(card, field, json_string(json, card_field_names[field]));
	card->tags = json_texts(json_get(json, card_field_names[FIELD_TAGS]));
}

cJSON *card_json(const struct card *card)
{
	cJSON *json = cJSON_CreateObject();

	for (enum card_field field = 0; field < SYNCED_VALUE_COUNT; field++)
		json_set_string(json, card_field_names[field], card->value[field]);
	json_set(json, card_field_names[FIELD_TAGS], json_from_texts(text_list(card->tags)));
	return json;
}

static bool have_all(char *const *names, char *const *wanted)
{
	for (; *wanted; wanted++)
		if (!names_have(names, *wanted))
			return false;
	return true;
}

static bool same_value(enum card_field field, const char *a, const char *b)
{
	if (field == FIELD_ASSIGNEE)
		return text_same_folded(a, b);
	return text_is(a, b);
}

unsigned card_differences(const struct card *a, const struct card *b)
{
	unsigned bits = 0;

	for (enum card_field field = 0; field < SYNCED_VALUE_COUNT; field++)
		if (!same_value(field, a->value[field], b->value[field]))
			bits |= FIELD_BIT(field);
	if (!have_all(a->tags, b->tags) || !have_all(b->tags, a->tags))
		bits |= FIELD_BIT(FIELD_TAGS);
	return bits;
}

void card_clear(struct card *card)
{
	for (enum card_field field = 0; field < SYNCED_VALUE_COUNT; field++)
		g_free(card->value[field]);
	g_strfreev(card->tags);
	*card = (struct card){ 0 };
}
