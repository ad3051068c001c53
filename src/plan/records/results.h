/* What the records about a result do: its arrival, edits, landing and undo. Only apply.c calls
 * these. */
#pragma once

#include "plan/record.h"

#define RESULT_DISCARDED "its result was discarded"

/* Brings the reason of a job in review up to date. */
void results_explain_review(struct run *run, struct job *job);

void results_on_finish(struct run *run, struct job *job, const struct record *record);
void results_on_amend(struct run *run, struct job *job, const struct record *record);

/* These three apply to every job that lands together with `job`. */
void results_on_landing(struct run *run, const struct job *job, const struct record *record);
void results_on_pass(struct run *run, const struct job *job, const struct record *record);
void results_on_unpass(struct run *run, const struct job *job, const struct record *record);
