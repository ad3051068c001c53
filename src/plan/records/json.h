/* A record as it is stored in a journal. dshboard-files(5) describes the format. */
#pragma once

#include "plan/record.h"

/* The result may borrow from the record. */
cJSON *record_json(const struct record *record);

/* A line of a journal, which it borrows. */
struct stored_record {
	struct span line;
	cJSON *json;	  /* NULL if the line is not JSON */
	struct span plan; /* of an approval; it is not in `json` */
};
struct stored_record stored_record_parse(struct span line);
void stored_record_clear(struct stored_record *stored);
AUTOCLEAR(StoredRecord, stored_record, stored_record_clear)

/*
 * Puts all that `record` points to in `arena`. An absent member is NULL, 0 or false. It fails for a
 * record that only a newer dshboard knows, and for a faulty plan.
 */
bool record_from_stored(struct record *record, const struct stored_record *stored,
			struct arena *arena, GError **err);
/* Decodes a record and applies it. One that cannot be decoded sets the run's `problem`. */
void run_apply_stored(struct run *run, const struct stored_record *stored);
