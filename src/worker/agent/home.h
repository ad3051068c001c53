/*
 * An agent's agent home: the folder of one conversation that holds its copies of the `writable`
 * paths, and so its sessions. The user's own are read once and never written. It may hold a login,
 * so it goes as soon as the conversation cannot go on.
 */
#pragma once

#include "worker/worker.h"

#define AGENT_HOME_MAX_BYTES ((gint64)1 << 30)

/* The folder of all agent homes, and that of the conversation with this `conversation_path`. The
 * caller frees. */
char *agent_home_folder(const struct workspace *workspace);
char *agent_home_path(const struct workspace *workspace, const char *conversation_path);

/* Makes the copies that are missing, and adds the bubblewrap arguments that put them in place. */
bool agent_home_prepare(const struct worker_context *work, GStrvBuilder *mounts, GError **err);
/* The folder that holds the copies as the home folder holds the originals. The caller frees. */
char *agent_home_files(const struct worker_context *work);
void agent_home_remove(const struct worker_context *work);
