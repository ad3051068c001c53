/* Writes a task's fields to its issue, and checks that the provider kept them. */
#pragma once

#include "forge/task_sync.h"

/* Saves the pending write that will give the issue these fields. */
bool send_save_pending(struct task_sync *ts, const struct synced_fields *fields, GError **err);
/* Makes the issue. It makes none in a dry run, or if the texts do not fit, which is a problem. */
bool send_new_issue(struct task_sync *ts, GError **err);
/*
 * Sends what the latest merge left outgoing. After a failure it may be half done. ERR_CONFLICT
 * says that the issue has been edited since that merge.
 */
bool send_changes(struct task_sync *ts, GError **err);
/* Closes the issue that was just made. Its body loses the anchor, and names the issue `first`. */
bool send_duplicate_of(struct task_sync *ts, gint64 first, GError **err);
