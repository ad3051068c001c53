/*
 * Syncs tasks with issues. A call blocks on the network, but holds the store's lock only while
 * it merges, and merges with the task as it is at that moment.
 *
 * Open a sync, make one of the calls, finish it and read `outcomes`. What goes wrong with one task
 * is in its outcome and the others go on; a call itself fails only for what concerns them all.
 */
#pragma once

#include "forge/conflicts.h"
#include "forge/context.h"

bool sync_tasks(struct sync *sync, const char *const *ids, enum sync_mode mode, GError **err);
bool sync_bind(struct sync *sync, const char *id, const char *issue, GError **err);
/* Syncs every bound task, and finishes interrupted pushes. issue_cache.h explains `reach`. */
bool sync_all(struct sync *sync, gint64 reach, GError **err);
bool sync_import(struct sync *sync, GError **err);
