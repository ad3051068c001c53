/* Sends work back to be done again when a record outdates it. Only this folder calls these. */
#pragma once

#include "plan/run.h"

bool job_has_unheard_notes(const struct job *job);
/* Queues the job for a new conversation, without its earlier work or notes. */
void redo_without_notes(struct run *run, struct job *job);

/* A judge is a reviewer or tester. This tells whether one has seen the work, and is still wanted.
 */
bool job_has_judged(const struct job *job);
/* Starts a judge over. One that runs is first told to end. */
void redo_judge(struct run *run, struct job *judge);
/* The same once it has ended. One with the network may have acted outside its copy, so it waits for
 * a person. */
void redo_ended_judge(struct run *run, struct job *judge);
/* Those who judged this job's work must judge it again, and so must those who judged them. */
void redo_judges(struct run *run, struct job *changed);

/* The job's waiting result is gone or has changed, so all that stands on it is outdated. */
void redo_above(struct run *run, const struct job *job);
/* The job itself is outdated too. */
void redo_with_above(struct run *run, struct job *job);
/* A result can be outdated when it arrives, or when its acceptance is undone. */
void redo_if_outdated(struct run *run, struct job *job);
