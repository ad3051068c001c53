/*
 * The scheduler, on threads of its own. It takes the workspace's engine lock while there is work
 * that it can do, and otherwise waits without polling. It learns everything from the store and
 * the journals and tells everything through them, so there is nothing to ask it: see
 * run/overview_thread.h.
 */
#pragma once

#include "board/workspace.h"
#include "worker/worker.h"

struct engine_options {
	/* The one plan or aide to run, or NULL for all. Others run too while a scheduler waits for
	 * us. */
	const char *only;
	const struct toolbox *toolbox; /* for the main conversation; it must outlive the engine */
};

struct engine;

/* The workspace must outlive it. */
struct engine *engine_start(const struct workspace *workspace, const struct engine_options *options,
			    GError **err);
/*
 * Interrupts what is running, which the next scheduler goes on with, and frees the engine.
 * It fails if a journal or the board could not be written, or if the state folder was deleted.
 */
bool engine_stop(struct engine *engine, GError **err);

/* Raised while nothing in its scope can move without a person. */
const struct flag *engine_idle(const struct engine *engine);
/* Returns once it has seen all that was written before the call, so engine_idle() is up to date. */
void engine_catch_up(struct engine *engine);
/* How many jobs this process is running. */
guint engine_running(const struct engine *engine);
/*
 * What it could not write cannot be told through files. The descriptor is readable while there is
 * such a cause to take; it tries again by itself a few seconds later.
 */
int engine_trouble_fd(const struct engine *engine);
char *engine_take_trouble(struct engine *engine);

/* Starts a `dshboard run` that outlives this process. */
bool engine_detach(const struct workspace *workspace, GError **err);
