/*
 * A thread that polls the workspace's pull requests while there are any, and otherwise sleeps. Like
 * the scheduler it tells everything through the journals.
 */
#pragma once

#include "run/plan_set.h"

struct follower;

/*
 * Call it whenever the plans have been read. It starts the thread, in `*follower`, once one of them
 * has a request. The workspace must outlive the follower.
 */
void follower_attend(struct follower **follower, const struct plan_set *plan_set);
/* Interrupts a poll, and frees it. It may be NULL. */
void follower_stop(struct follower *follower);
