/* Writes a task's fields to its issue, and checks that the provider kept them. */
#pragma once

#include "forge/task_sync.h"

/* Saves the pending write that will give the issue these fields. */
bool send_save_pending(struct task_sync *ts, const struct synced_fields *fields, GError **err);
/* Makes the issue. It makes none in a dry run, or if the texts do not fit, which is a problem. */
bool send_new_issue(struct task_sync *ts, GError **err);
/* Sends what the latest merge left outgoing. False if a write failed, and so may be half done. */
bool send_changes(struct task_sync *ts);
