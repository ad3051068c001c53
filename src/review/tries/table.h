/* Sets a task's tries side by side, the best first. The job may be the task or one of its tries. */
#pragma once

#include "plan/run.h"
#include "review/document.h"

/* Both add nothing for a job without tries. */
void tries_table_add(struct document *document, const struct run *run, const struct job *job);
/*
 * Sets "tries": [{try, id, state, chosen, worker?, checksPassed, checks, files, added, removed,
 * tokens, summary?}].
 */
void tries_table_add_json(cJSON *out, const struct run *run, const struct job *job);
