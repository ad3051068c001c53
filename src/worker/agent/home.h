/*
 * An agent's home: a folder for one conversation, which holds its copies of the `writable` paths
 * and so its sessions. The user's own files are never written from here. A home may hold a
 * login, so it is removed as soon as the conversation cannot go on.
 *
 * Without the sandbox, the agent is only given this folder as HOME. That protects just the paths
 * that it finds by that variable.
 */
#pragma once

#include "worker/worker.h"

#define AGENT_HOME_MAX_BYTES ((gint64)1 << 30)

/* The folder of all homes, and the home of one conversation. The caller frees. */
char *agent_home_folder(const struct workspace *workspace);
char *agent_home_path(const struct workspace *workspace, const char *conversation_path);

/* Makes the copies that are missing, without `secrets`, and adds the mounts that put them in place.
 */
bool agent_home_prepare(const struct worker_context *work, const char *const *secrets,
			struct mount_list *mounts, GError **err);
/* The folder that stands for the user's home folder among the copies. The caller frees. */
char *agent_home_files(const struct worker_context *work);
void agent_home_remove(const struct worker_context *work);

/*
 * These are for one file of settings, by the path at which the agent sees it. Any thread may call
 * them. The readers return NULL if there is no such plain file, and the caller frees the results.
 */

/* Where the user's own file is. */
char *agent_home_original(const char *path);
GString *agent_home_read_original(const char *path);
GString *agent_home_read(const struct worker_context *work, const char *path);
/* NULL removes the copy. Nothing is done if the agent has no copy of the file's folder. */
bool agent_home_write(const struct worker_context *work, const char *path, const GString *text,
		      GError **err);
