/*
 * An agent's home: a folder for one conversation, which holds its copies of the `writable` paths
 * and so its sessions. The user's own files are read once and never written. A home may hold a
 * login, so it is removed as soon as the conversation cannot go on.
 */
#pragma once

#include "worker/worker.h"

#define AGENT_HOME_MAX_BYTES ((gint64)1 << 30)

/* The folder of all homes, and the home of one conversation. The caller frees. */
char *agent_home_folder(const struct workspace *workspace);
char *agent_home_path(const struct workspace *workspace, const char *conversation_path);

/* Makes the copies that are missing, and adds the mounts that put them in place. */
bool agent_home_prepare(const struct worker_context *work, struct mount_list *mounts, GError **err);
/* The folder that stands for the user's home folder among the copies. The caller frees. */
char *agent_home_files(const struct worker_context *work);
void agent_home_remove(const struct worker_context *work);
