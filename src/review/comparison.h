/*
 * A comparison runs a result's checks on another tree, such as the one without the change. It has
 * its own copy and thread, never has the network, and shows nothing in the job's log.
 */
#pragma once

#include "review/check_cache.h"
#include "workcopy/copy.h"

struct comparison;

/*
 * Starts it, unless the cache has its endings. Without a sandbox it runs only when it is waited
 * for, since it would share ports and files with other commands. All that `run` points to, except
 * the tree, must outlive it.
 */
struct comparison *comparison_start(struct copy_pool *pool, const struct check_run *run);
/* Ends its command, if one still runs. */
void comparison_free(struct comparison *comparison);
AUTOPTR(Comparison, comparison, comparison_free)

/* Whether it is on the tree of `run`, with the same packages. */
bool comparison_matches(const struct comparison *comparison, const struct check_run *run);
/*
 * Returns an ending for each command, borrowed. They are all CHECK_NOT_RUN if it could not be run,
 * or was given up at `cancel` or after `patience_ms`.
 */
const enum check_ending *comparison_wait(struct comparison *comparison, const struct event *cancel,
					 gint64 patience_ms);
