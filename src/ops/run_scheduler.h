/* How operations get queued work done: by a scheduler of their own, or by another process's. */
#pragma once

#include "ops/handlers.h"

#define NO_SCHEDULER_NOTICE                                                                        \
	"no scheduler is running; 'dshboard run' or an open board goes on with it"

/* Runs a scheduler here until nothing in `plan` (or in any) can move, and reports its progress. */
bool run_scheduler(const struct session *session, const char *plan, GError **err);
/* Stops a scheduler that the session ran. It also fails if the session was cancelled. */
bool finish_scheduler(const struct session *session, struct scheduler *scheduler, GError **err);
/*
 * Sees to it that queued work is done. An interface has its own scheduler; for a model one is
 * started in the background; a command says so when there is none.
 */
bool ensure_scheduler(const struct session *session, struct reply *reply, GError **err);
/* As ensure_scheduler(), but a command runs the plan itself and waits. */
bool run_or_hand_over(const struct session *session, const char *plan, struct reply *reply,
		      GError **err);
