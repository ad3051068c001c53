/* What a running scheduler tells other processes about its work, through the file live.json. */
#pragma once

#include "board/workspace.h"

struct job_figures {
	char *activity;		/* what its worker is doing, or NULL */
	char *reason;		/* why it waits, or NULL */
	bool paused;		/* its worker cannot go on for now */
	gint64 context, budget; /* in tokens; `budget` is 0 if its worker has none */
	gint64 spent;		/* tokens that are not in its journal yet */
};

struct live_figures {
	gint64 workers, max_workers, preferred_workers;
	gint64 lanes, max_lanes, tokens, max_tokens; /* of the endpoints in use */
	GHashTable *jobs;			     /* of struct job_figures, by id */
};

struct live_figures *live_figures_new(void);
void live_figures_free(struct live_figures *live);
AUTOPTR(LiveFigures, live_figures, live_figures_free)

/* Adds empty figures for a job, in place of any that it had. */
struct job_figures *live_figures_add_job(struct live_figures *live, const char *id);
/* The job's figures, which are all zero if it has none or `live` is NULL. */
const struct job_figures *live_figures_job(const struct live_figures *live, const char *id);

/* NULL if no scheduler has published any. */
struct live_figures *live_figures_read(const struct workspace *workspace);
/* Writes the file unless it would stay the same. `written` is the caller's note of its content. */
void live_figures_write(const struct workspace *workspace, const struct live_figures *live,
			char **written);
