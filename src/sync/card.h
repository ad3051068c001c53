/* The part of a task that is synced, in the form in which the two sides are compared. */
#pragma once

#include "board/task.h"

enum card_field {
	FIELD_TITLE,
	FIELD_NOTES,
	FIELD_STATUS,
	FIELD_PRIORITY,
	FIELD_ASSIGNEE,
	FIELD_TAGS, /* a set, where those above are single values */
};
#define SYNCED_VALUE_COUNT FIELD_TAGS /* the fields that are single values */
#define SYNCED_FIELD_COUNT (FIELD_TAGS + 1)
#define FIELD_BIT(field) (1U << (field))

/* The store's key names; NULL-terminated. */
extern const char *const card_field_names[];

/* Once this is filled, nothing in it is NULL. An empty assignee means that there is none. */
struct card {
	char *value[SYNCED_VALUE_COUNT];
	char **tags;
};

/* Each of these fills its first argument, which must be cleared. */
void card_of_task(struct card *card, const struct task *task);
/* The base of a first merge: empty texts, and the default status and priority. */
void card_blank(struct card *card);
void card_copy(struct card *card, const struct card *from);
/* Marks are a copy with hashes for title and notes: small to keep, and enough to see a change. */
void card_marks(struct card *marks, const struct card *card);
void card_of_json(struct card *card, const cJSON *json);

cJSON *card_json(const struct card *card);
/* The bits of the fields in which they differ. Tags and assignees ignore letter case. */
unsigned card_differences(const struct card *a, const struct card *b);
void card_set(struct card *card, enum card_field field, const char *value);
void card_clear(struct card *card);
AUTOCLEAR(Card, card, card_clear)

/* Text without the differences that the services do not keep. The caller frees. */
char *card_plain_title(const char *title);
char *card_plain_notes(const char *notes);

/* Sets of names that ignore letter case, as string vectors. NULL is an empty one. */
bool names_have(char *const *names, const char *name);
void names_add(char ***names, const char *name);
/* Those of `names` that are not in `others`; free with g_strfreev(). */
char **names_without(char *const *names, char *const *others);
