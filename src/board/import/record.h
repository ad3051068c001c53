/*
 * Makes tasks of another tool's records. A record is an object with the tool's own keys, which may
 * repeat. The reader of a format splits its file into records, and this does the rest by the
 * format's mapping.
 */
#pragma once

#include "board/import/import.h"
#include "board/import/mapping.h"

struct record_reader {
	struct import *import;
	struct mapping mapping;
	GTimeZone *zone;     /* of times that name none */
	GHashTable *repeats; /* origin -> how many records had it */

	/* The format's reader may set these before any record. */
	/* An id such as PROJ-7 names one task everywhere, while 7 does so only within its file. */
	bool has_global_ids;
	/* The key that tells tasks with the same id in two files apart. Else the title does. */
	const char *distinguishing_key;
};

void record_reader_init(struct record_reader *reader, struct import *import, const char *format);
void record_reader_clear(struct record_reader *reader);
AUTOCLEAR(RecordReader, record_reader, record_reader_clear)

bool record_add(struct record_reader *reader, const cJSON *record, GError **err);
/* The name, as import_add() takes it, of the record with this id. The caller frees it. */
char *record_name(const struct record_reader *reader, const char *id);

/* A member whatever its letter case, or NULL if it is absent or null. */
const cJSON *record_member(const cJSON *object, const char *name);
/* Such a member as trimmed text that the caller frees, or NULL if it is blank. */
char *record_text(const cJSON *object, const char *name);
