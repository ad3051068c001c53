/* The fields of a plan's tasks, brought into one plain form. */
#pragma once

#include "base/json.h"

/* Adds a line to `causes` for each fault. `place` counts from 1, and names a task without an id. */
cJSON *fields_normal(const cJSON *raw, guint place, GString *causes);
