/*
 * Follows a workspace's configuration for a process that lives long. It costs nothing while no
 * file changes. One thread uses it; others get views of the workspace (see workspace_view()).
 */
#pragma once

#include "base/watch.h"
#include "board/workspace.h"

struct config_watch {
	struct workspace workspace; /* a view with the last good configuration */
	char *problem;		    /* why the files as they are now are not in effect, or NULL */
	bool store_moved;	    /* they name another board, which the view does not follow */
	struct watch *watch;
};

/* Adds the configuration's files to `watch`. That and `opened` must outlive it. */
void config_watch_init(struct config_watch *config_watch, const struct workspace *opened,
		       struct watch *watch);
void config_watch_clear(struct config_watch *config_watch);

/*
 * Call it after watch_drain(). If a file was edited, it reads the configuration again and returns
 * true. It has then waited a moment and drained the watch, so all else that is watched may have
 * changed too. `workspace.config` is another pointer only if the configuration differs.
 */
bool config_watch_update(struct config_watch *config_watch);
