/*
 * A task with `tries` is done several times, by jobs of their own that share its spec. They come
 * after the tasks in the run's jobs, and have ids such as T-1.try2. There is no I/O here.
 *
 * While they work the task is "trying": it has no attempt itself, and is queued or running as they
 * are. When all have ended, the task takes over the best one's result, work and conversation. From
 * then on it is a task like any other, and a person may have it take over another try instead.
 */
#pragma once

#include "plan/run.h"

static inline bool job_is_try(const struct job *job)
{
	return job->try_number > 0;
}

static inline bool job_is_trying(const struct job *job)
{
	return job->try_count > 0 && !job->chosen_try;
}

/* The task that the job is a try of, or else the job itself. */
struct job *tries_task(const struct run *run, const struct job *job);
/* The task's try with this number, from 1; or NULL. */
struct job *tries_find(const struct run *run, const struct job *task, int number);
/* That try as it stands now. The chosen one goes on as the task, so then it is the task. */
const struct job *tries_current(const struct run *run, const struct job *task, int number);
/* The numbers of the task's tries as they stand now, as int, the best first. */
GArray *tries_ranked(const struct run *run, const struct job *task);
/* False for a task that is trying, and for the tries of one that no longer is. */
bool tries_is_own_work(const struct run *run, const struct job *job);
/* "1 of 3 tries have ended", for a task that is trying. The caller frees. */
char *tries_describe_progress(const struct run *run, const struct job *task);

/* Only plan/records calls the rest. The first two may move the run's jobs. */

/* Gives a task its tries if it is about to start a new conversation. */
void tries_begin(struct run *run, struct job *task);
/* Call after the run got another plan. */
void tries_follow_plan(struct run *run);
/* A result that the task stands on has changed, and so it has for each of its tries. */
void tries_outdate(struct run *run, const struct job *task);
/* Brings a task that is trying in line with its tries, and takes the best once all have ended. */
void tries_settle(struct run *run, struct job *task);
/* Has the task take over this try. The one that it had keeps what has become of it since. */
void tries_choose(struct run *run, struct job *task, int number);
