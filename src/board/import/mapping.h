/* Looks up what another tool's keys and words mean, in data/imports.yaml. */
#pragma once

#include "board/task.h"

enum meaning {
	/* A task has one value for each of these. */
	MEANS_ID, /* its other ids are names that the file may refer to it by */
	MEANS_TITLE,
	MEANS_STATUS,
	MEANS_CATEGORY, /* a coarser status, for when the status is the project's own word */
	MEANS_PRIORITY,
	MEANS_CREATED,
	MEANS_UPDATED,
	MEANS_DUE,
	MEANS_DEFER,
	MEANS_PARENT,
	/* Each value of these counts. */
	MEANS_FINISHED,	  /* a time, or yes or no */
	MEANS_RESOLUTION, /* why it was closed */
	MEANS_ASSIGNEE,
	MEANS_TAGS,
	MEANS_KIND, /* such as "bug" */
	MEANS_NOTES,
	MEANS_SECTION, /* more notes, under the key as their heading */
	MEANS_DEPENDENCIES,
	MEANS_BLOCKS, /* the tasks that depend on it */
	MEANS_COMMENTS,
	MEANS_IGNORED, /* the tool's bookkeeping, which nobody misses */
	MEANS_NOTHING,
};
#define SINGLE_MEANINGS MEANS_FINISHED

struct mapped_key {
	enum meaning meaning;
	int rank; /* among the keys with that meaning; the lowest is preferred */
};

struct mapped_word {
	int status, priority; /* or -1 */
	bool is_tagged, is_deleted, is_plain_kind;
};

struct mapping {
	const char *format;
	const cJSON *table; /* the format's entry */
	GHashTable *keys, *words;
};

void mapping_init(struct mapping *mapping, const char *format);
void mapping_clear(struct mapping *mapping);
AUTOCLEAR(Mapping, mapping, mapping_clear)

struct mapped_key mapping_key(const struct mapping *mapping, const char *key);
/* `word` may be NULL. */
struct mapped_word mapping_word(const struct mapping *mapping, const char *word);

/* A top-level member of the table. */
const cJSON *mapping_table(const char *name);
/* Whether a list of the table holds the word, whatever its ASCII case. */
bool mapping_lists(const cJSON *list, const char *word);
/* Whether the object at the scan, which need not be valid, has the keys of that format's tasks. */
bool mapping_recognises(const char *format, struct scan scan);
