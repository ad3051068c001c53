/*
 * Which waiting results conflict with the checkout or with each other. Only results that change
 * the same paths are merged to find out, and no merge is made twice. It runs git, so the interface
 * must not call it on its own thread.
 */
#pragma once

#include "base/event.h"
#include "run/overview.h"

#define CONFLICTS_WITH_CHECKOUT "checkout"
/* One search makes at most this many new merges of pairs. The next search goes on from there. */
#define CONFLICTS_MAX_NEW_PAIRS 200

struct conflicts {
	/*
	 * For each task that has any: [{with: "checkout" or a task's id, paths}]. Its plan has them
	 * too, each with `task`.
	 */
	cJSON *by_id;
	bool is_partial; /* some pairs have not been compared yet */
};

/* Looks at every result in the overview that waits. `cancel` may be NULL. */
bool conflicts_find(struct conflicts *conflicts, const struct workspace *workspace,
		    const struct overview *overview, const struct event *cancel, GError **err);
void conflicts_clear(struct conflicts *conflicts);
AUTOCLEAR(Conflicts, conflicts, conflicts_clear)

/* Whether the job is a task whose changes wait to be accepted. */
bool conflicts_may_involve(const struct job *job);
/* These take one list. The first gives its first conflict with the checkout, or NULL. */
const cJSON *conflicts_with_checkout(const cJSON *list);
/* The task that has that conflict, or NULL. The list is that of `job`, or else of the plan. */
const struct job *conflicts_job_to_merge(const cJSON *list, const struct run *run,
					 const struct job *job);
/* "conflicts with T-2 in a.txt", which the caller frees, or NULL for an empty list. */
char *conflicts_describe(const cJSON *list);
