/*
 * How a task stands with its pull request. Its job has passed once a person has accepted the
 * result, but the task is done only when the request is merged. There is no I/O.
 */
#pragma once

#include "plan/pull/pull.h"
#include "plan/record.h"

#define MAX_UNASKED_ROUNDS 2 /* that feedback starts for one task without a person */

/* All that records have said about a job's requests, the newest first. */
struct pull_list {
	const struct pull *pull;
	const struct pull_list *earlier;
};

/* Applies a "pull" record. */
void run_take_pull(struct run *run, const struct pull *pull);
/* The request for this branch, of whichever task, or NULL. It may be a mere intention. */
const struct pull *run_find_pull(const struct run *run, const char *branch);
/* The requests that have been opened and not merged, each once. The caller frees the array. */
GPtrArray *run_followed_pulls(const struct run *run);
/* Whether job_awaits_merge() holds for any task, and the plan is not discarded. */
bool run_awaits_merge(const struct run *run);

/* The request to which its last accepted work went, or NULL. */
const struct pull *job_pull(const struct job *job);
/* Its last landing, if that is for a request and has not been pushed; else NULL. */
const struct landing *job_unpushed(const struct job *job);
/* It has passed, and has a request that is not merged. */
bool job_awaits_merge(const struct job *job);
/* It has passed, and its work has yet to be pushed or its request to be opened. */
bool job_awaits_push(const struct job *job);
/* The column of its card. */
enum status job_column(const struct job *job);

/* It has passed, and its open request has feedback that its worker has not been given. */
bool job_has_feedback(const struct job *job);
/* Whether the feedback with this key has gone to one of the request's tasks. */
bool run_has_sent_feedback(const struct run *run, const struct pull *pull, const char *key);
int job_unasked_rounds(const struct job *job);

/* The note that gives a worker its feedback. */
struct feedback_note {
	char *text;
	char *keys; /* of what it holds, for `struct note_source` */
};
struct feedback_note job_feedback_note(const struct job *job);
void feedback_note_clear(struct feedback_note *note);
AUTOCLEAR(FeedbackNote, feedback_note, feedback_note_clear)

/* The feedback that its worker got since its work was last accepted, or NULL. The caller frees. */
char *job_answered_feedback(const struct job *job);

/* It has passed, and nothing more happens to its request until a person acts here. */
bool job_pull_needs_person(const struct job *job);
/* How its request stands and what to do, for a job that has one. The caller frees. */
char *job_pull_reason(const struct job *job);
