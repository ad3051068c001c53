/*
 * The results of a plan that wait for a person, taken as one. There is no I/O here. The lists hold
 * `const struct job *` that are borrowed from the run; the caller frees the lists and the texts.
 */
#pragma once

#include "plan/run.h"

/* Whether the task is in review and still on the board, so that accepting the plan takes it. */
bool whole_includes(const struct run *run, const struct job *job);
/* Those tasks, readers too, each after those that it depends on. */
GPtrArray *whole_results(const struct run *run);
/* Those of `results` that change files. */
GPtrArray *whole_writers(const GPtrArray *results);

/* Whether the job changes no files, and is blocked because it asks for changes. */
bool job_is_objecting_reader(const struct job *job);
/* Those that object to the work of one of `writers`. Accepting that all the same passes them. */
GPtrArray *whole_objecting_readers(const struct run *run, const GPtrArray *writers);

/* Whether the plan's id stands for its waiting results now, and not for its planner. */
bool whole_is_waiting(const struct run *run);
/* Whether none of its tasks runs, or could start before a person decides something. */
bool whole_is_at_rest(const struct run *run);
/* Whether a writer depends on a waiting result, or a reader on several. */
bool whole_is_stacked(const struct run *run);
/* Whether the job is a writer in review that has reported, kept to its scopes and passed, with no
 * concern. */
bool whole_is_sound(const struct job *job);
/*
 * Whether the plan's sheet is enough to decide on it. Besides a sound result, that holds for one
 * with concerns, which that sheet names, and for one that a person edited, which accepting checks
 * again.
 */
bool whole_needs_no_own_look(const struct job *job);

/* Names all of the plan's results. It changes when any of them does, or stops waiting. */
char *whole_rev(const struct run *run);

/*
 * What speaks against accepting the plan, apart from the checks on its final tree: a sentence for
 * each task that asks for changes, has failed or is not finished. Never NULL.
 */
char **whole_objections(const struct run *run);
