/* Where we are: the workspace, its private state folder, its configuration and its store. */
#pragma once

#include "board/state.h"
#include "board/store.h"
#include "config/config.h"

struct workspace {
	char *root;	    /* a real path */
	char *state;	    /* made by whoever first writes there */
	char *extra_config; /* the absolute path given by --config, or NULL */
	struct config *config;
	struct store *store;
	char *board;		  /* the path of the store's file; NULL while it awaits trust */
	struct identity identity; /* of `root` */
	bool state_absent;	  /* when it was opened */
};

/*
 * The nearest folder upward from `dir` with .dsh/tasks.json or .dsh/config.yaml, else the git
 * root, else `dir`. It writes nothing, unless the state folder must first be made the right one
 * (see state.h). config_watch.h takes up changed configuration.
 */
struct workspace *workspace_open(const char *dir, const char *extra_config, GError **err);
void workspace_free(struct workspace *workspace);
AUTOPTR(Workspace, workspace, workspace_free)

/*
 * A view is a workspace that may have another configuration. It holds a reference to that, and
 * borrows all else from the opened workspace, which must outlive it.
 */
struct workspace workspace_view(const struct workspace *workspace);
void workspace_view_change(struct workspace *view, struct config *config);
void workspace_view_clear(struct workspace *view);
/* The configuration as its files have it now, and the paths of those. The caller frees. */
struct config *workspace_read_config(const struct workspace *workspace, GError **err);
char **workspace_config_paths(const struct workspace *workspace);

/* Replaces `board` by the path that this configuration gives it, which is NULL without trust. */
bool workspace_find_board(const struct workspace *workspace, const struct config *config,
			  char **board, GError **err);

struct state_owner workspace_as_owner(const struct workspace *workspace);
/* Records whose a new state folder is. workspace_free() does too, but a process may be killed. */
void workspace_record_owner(const struct workspace *workspace);
/* Whether its folder has been moved or deleted since it was opened. */
bool workspace_has_left(const struct workspace *workspace);

/* A path in the state folder; the caller frees. */
char *workspace_path(const struct workspace *workspace, const char *format, ...)
	G_GNUC_PRINTF(2, 3);
/* Records that a person has seen `config->guarded` and agrees to it. */
bool workspace_trust(const struct workspace *workspace, GError **err);
/* The command line that runs this program with `words` in the same workspace. The caller frees. */
char **workspace_command(const struct workspace *workspace, const char **words);
