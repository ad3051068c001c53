/*
 * Adds up what one process of an agent spends, and passes it to the scheduler. The relay's counts
 * come first, and the agent's own reports fill in only what the relay could not count. Any thread
 * may call these.
 */
#pragma once

#include "worker/worker.h"

struct meter;

struct meter *meter_new(struct worker_context *work);
void meter_free(struct meter *meter);

/* A relayed request has cost `now` so far. `known`, which starts zeroed, is the caller's to keep.
 */
void meter_count_open(struct meter *meter, struct usage *known, const struct usage *now);
/* That request has ended, at a cost of `total`. */
void meter_count_ended(struct meter *meter, const struct usage *known, const struct usage *total);
/* The agent says that it has spent this much more. */
void meter_take_report(struct meter *meter, const struct usage *reported);
