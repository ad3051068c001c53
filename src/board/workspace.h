/* Where we are: the workspace, its private state folder, its configuration and its store. */
#pragma once

#include "base/config.h"
#include "board/store.h"

struct workspace {
	char *root;	    /* a real path */
	char *state;	    /* made by whoever first writes there */
	char *extra_config; /* the absolute path given by --config, or NULL */
	struct config *config;
	struct store *store;
};

/*
 * The nearest folder upward from `dir` with .dsh/tasks.json or .dsh/config.yaml, else the git
 * root, else `dir`. It writes nothing. To take up changed configuration, open it again.
 */
struct workspace *workspace_open(const char *dir, const char *extra_config, GError **err);
void workspace_free(struct workspace *workspace);
AUTOPTR(Workspace, workspace, workspace_free)

/* A path in the state folder; the caller frees. */
char *workspace_path(const struct workspace *workspace, const char *format, ...)
	G_GNUC_PRINTF(2, 3);
/* Records that a person has seen `config->guarded` and agrees to it. */
bool workspace_trust(const struct workspace *workspace, GError **err);
