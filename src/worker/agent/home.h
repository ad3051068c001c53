/*
 * An agent's lodging: the folder of one conversation that holds its copies of the `writable`
 * paths, and so its sessions. The user's own are read once and never written. It may hold a login,
 * so it goes as soon as the conversation cannot go on.
 */
#pragma once

#include "worker/worker.h"

#define LODGING_MAX_BYTES ((gint64)1 << 30)

/* The folder of all lodgings, and that of the conversation with this `memory`. The caller frees. */
char *lodging_folder(const struct workspace *workspace);
char *lodging_path(const struct workspace *workspace, const char *memory);

/* Makes the copies that are missing, and adds the bubblewrap arguments that put them in place. */
bool lodging_furnish(const struct work *work, GStrvBuilder *mounts, GError **err);
/* The folder that holds the copies as the home folder holds the originals. The caller frees. */
char *lodging_home(const struct work *work);
void lodging_remove(const struct work *work);
