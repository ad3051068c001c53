/* The part of a task that is synced, in the form in which the two sides are compared. */
#pragma once

#include "board/task.h"

enum synced_field {
	SYNCED_TITLE,
	SYNCED_NOTES,
	SYNCED_STATUS,
	SYNCED_PRIORITY,
	SYNCED_ASSIGNEE,
	SYNCED_TAGS, /* a set, where those above are single values */
};
#define SYNCED_VALUE_COUNT SYNCED_TAGS /* the fields that are single values */
#define SYNCED_FIELD_COUNT (SYNCED_TAGS + 1)
#define SYNCED_BIT(field) (1U << (field))

/* The store's key names; NULL-terminated. */
extern const char *const synced_field_names[];

/* Once this is filled, nothing in it is NULL. An empty assignee means that there is none. */
struct synced_fields {
	char *value[SYNCED_VALUE_COUNT];
	char **tags;
};

/* Each of these fills its first argument, which must be cleared. */
void synced_fields_of_task(struct synced_fields *fields, const struct task *task);
/* The base of a first merge: empty texts, and the default status and priority. */
void synced_fields_blank(struct synced_fields *fields);
void synced_fields_copy(struct synced_fields *fields, const struct synced_fields *from);
/* Marks are a copy with hashes for title and notes: small to keep, and enough to see a change. */
void synced_fields_marks(struct synced_fields *marks, const struct synced_fields *fields);
void synced_fields_of_json(struct synced_fields *fields, const cJSON *json);

cJSON *synced_fields_json(const struct synced_fields *fields);
/* The bits of the fields in which they differ. Tags and assignees ignore letter case. */
unsigned synced_fields_differences(const struct synced_fields *a, const struct synced_fields *b);
void synced_fields_set(struct synced_fields *fields, enum synced_field field, const char *value);
void synced_fields_clear(struct synced_fields *fields);
AUTOCLEAR(SyncedFields, synced_fields, synced_fields_clear)

/* Text without the differences that the services do not keep. The caller frees. */
char *synced_plain_title(const char *title);
char *synced_plain_notes(const char *notes);

/* Sets of names that ignore letter case, as string vectors. NULL is an empty one. */
bool names_have(char *const *names, const char *name);
void names_add(char ***names, const char *name);
/* Those of `names` that are not in `others`; free with g_strfreev(). */
char **names_without(char *const *names, char *const *others);
