/* The arguments of `add` and `edit` that set a task's fields. The caller frees the fields. */
#pragma once

#include "ops/ops.h"

#define TASK_ARG_HOSTS "hosts"

/* An argument for each field of a task that has a flag, and then an empty row. */
const struct arg *task_args_rows(void);
/* The fields that the arguments set. Lists add to those of the task `old`, which may be NULL. */
cJSON *task_args_fields(const cJSON *args, const cJSON *old);
/* The same for a new task, whose title may be a quick entry. */
cJSON *task_args_new_fields(const cJSON *args);
