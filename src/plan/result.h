/*
 * A job's recorded result, held against its task as that is approved now. Scopes and verify
 * commands may be changed while the work runs or waits.
 */
#pragma once

#include "plan/run.h"

/* What our checks gave, or NULL unless they were exactly its verify commands. */
const cJSON *result_checks(const struct job *job);
/* The changed paths that its scopes do not cover, joined, or NULL. The caller frees. */
char *result_outside(const struct job *job);
/* Why it is in review, in words. The caller frees. */
char *result_reason(const struct job *job);
/*
 * Names one of the job's `results`. It changes with each round and each amendment, but not when
 * the same files are only checked again. NULL if `result` is; the caller frees.
 */
char *result_rev(const struct run *run, const struct job *job, const struct record_list *result);
