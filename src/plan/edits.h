/*
 * A person's edits of a result are given up only by a stop of its task, in whatever state that is.
 * Every step that would lose them asks here first. There is no I/O here.
 */
#pragma once

#include "plan/run.h"

/* Whether the job's own work has edits that were neither accepted nor discarded. */
bool job_holds_edits(const struct job *job);
/* Whether a person resolves its conflicts, because its command would run again and lose edits. */
bool job_is_merged_by_hand(const struct job *job);
/* What 'resolve' does for the job, such as "has its worker merge". */
const char *job_resolve_effect(const struct job *job);
/* Whether this try of the task holds edits, and could be chosen in place of its result. */
bool edits_are_set_aside(const struct run *run, const struct job *task, int number);
/* The task if it holds edits, or else such a try; or NULL. */
const struct job *edits_holder(const struct run *run, const struct job *task);
/* Whether the task has a result in review or edits, which a stop would discard now. */
bool job_has_result_to_discard(const struct run *run, const struct job *task);

/*
 * Fails, saying that `step` would lose the edits of `holder`, and how to keep or discard them.
 * `step` reads like "would start afresh".
 */
bool edits_refuse(const struct job *holder, const char *step, GError **err);
