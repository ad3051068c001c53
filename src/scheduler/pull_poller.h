/*
 * A thread that polls the workspace's pull requests while there are any, and otherwise sleeps. Like
 * the scheduler it tells everything through the journals.
 */
#pragma once

#include "run/plan_set.h"

struct pull_poller;

/*
 * Call it whenever the plans have been read. It starts the thread, in `*poller`, once one of them
 * has a request. The workspace must outlive the poller.
 */
void pull_poller_attend(struct pull_poller **poller, const struct plan_set *plan_set);
/* Interrupts a poll, and frees it. It may be NULL. */
void pull_poller_stop(struct pull_poller *poller);
