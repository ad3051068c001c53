/*
 * The scheduler, on threads of its own. It takes the workspace's scheduler lock while there is work
 * that it can do, and otherwise waits without polling. It learns everything from the store and
 * the journals and tells everything through them, so there is nothing to ask it: see
 * run/overview_thread.h.
 */
#pragma once

#include "board/workspace.h"
#include "worker/worker.h"

struct scheduler_options {
	/* The one plan or helper job to run, or NULL for all. Others run too while a scheduler
	 * waits for us. */
	const char *only;
	const struct toolbox
		*toolbox; /* for the main conversation; it must outlive the scheduler */
};

struct scheduler;

/* The workspace must outlive it. It follows changes of the configuration by itself. */
struct scheduler *scheduler_start(const struct workspace *workspace,
				  const struct scheduler_options *options, GError **err);
/*
 * Interrupts what is running, which the next scheduler goes on with, and frees the scheduler.
 * It fails if a journal or the board could not be written, or if the state folder was deleted.
 */
bool scheduler_stop(struct scheduler *scheduler, GError **err);

/* Raised while nothing in its scope can move without a person. */
const struct event *scheduler_idle(const struct scheduler *scheduler);
/* Returns once it has seen all that was written before the call, so scheduler_idle() is up to date.
 */
void scheduler_catch_up(struct scheduler *scheduler);
/* How many jobs this process is running. */
guint scheduler_running(const struct scheduler *scheduler);
/*
 * What it could not write cannot be told through files. The descriptor is readable while there is
 * such a cause to take; it tries again by itself a few seconds later.
 */
int scheduler_trouble_fd(const struct scheduler *scheduler);
char *scheduler_take_trouble(struct scheduler *scheduler);

/* Starts a `dshboard run` that outlives this process. */
bool scheduler_detach(const struct workspace *workspace, GError **err);
