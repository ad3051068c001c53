/* A record as it is stored in a journal. dshboard-files(5) describes the format. */
#pragma once

#include "plan/record.h"

/* The result may borrow from the record. */
cJSON *record_json(const struct record *record);
/*
 * Puts all that `record` points to in `arena`. An absent member is NULL, 0 or false. It fails for a
 * record that only a newer dshboard knows, and for a faulty plan.
 */
bool record_from_json(struct record *record, const cJSON *json, struct arena *arena, GError **err);
/* Decodes a record and applies it. One that cannot be decoded sets the run's `problem`. */
void run_apply_json(struct run *run, const cJSON *json);
