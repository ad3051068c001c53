/*
 * What becomes of a task when a waiting result that it stands on is redone, edited or discarded.
 * Its work is kept, and it is queued to be merged and checked again. Only plan/records calls these.
 */
#pragma once

#include "plan/run.h"

/* The job stands on such a result. If it runs, it is told to end, and goes on later. */
void restack_outdate(struct run *run, struct job *job);
/* From now on, the job's work lies on the results that waited when its attempt started. */
void restack_note_new_base(struct job *job);
/* Takes back a result that is outdated, and tells whether the job had one. */
bool restack_take_back(struct run *run, struct job *job);
/*
 * The job was accepted or marked done. The tasks that could not start because its result was in
 * conflict try again, and commands that stood on a result which is now given up will run again.
 */
void restack_follow_pass(struct run *run, const struct job *passed);
/*
 * The ids of the tasks that stand on waiting work, and that no longer depend on all that they did
 * if the run's plan is replaced by `plan`. The ids are borrowed from that.
 */
GPtrArray *restack_find_detached(const struct run *run, const struct plan *plan);
