/* A result and its parts as JSON. The journal and --json use the same form. */
#pragma once

#include "plan/report_json.h"
#include "plan/result.h"

/* These read and write members of `object`, which holds others beside them. */
struct result result_from_json(const cJSON *object);
void result_add_to_json(const struct result *result, cJSON *object);
struct uncommitted uncommitted_from_json(const cJSON *object);
void uncommitted_add_to_json(const struct uncommitted *uncommitted, cJSON *object);

cJSON *file_change_json(const struct file_change *change);

enum boundaries {
	WITH_BOUNDARIES,
	WITHOUT_BOUNDARIES, /* for a model */
};
/* Sets "checks", and "needsPerson" if they have concerns. */
void checks_add_to_json(const struct checks *checks, enum boundaries boundaries, cJSON *object);
