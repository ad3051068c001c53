/* Checks a task as a plan gives it, and brings its fields into one plain form. */
#pragma once

#include "base/json.h"

/* Adds a line to `causes` for each fault. `place` counts from 1, and names a task without an id. */
cJSON *spec_parse(const cJSON *raw, guint place, GString *causes);
/*
 * Adds a line to `warnings` for each key of a plan, or of its tasks, that has no effect. A key that
 * several tasks have is named once.
 */
void spec_warn_unknown_keys(const cJSON *raw_plan, GString *warnings);
