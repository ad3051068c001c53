/*
 * The watcher is this program as the parent of bubblewrap. It hands bubblewrap the filter of system
 * calls, and ends the sandbox when that passes a limit of memory, processes or disk. It is a
 * process and not a thread of ours, so that a launcher can start it on another machine.
 */
#pragma once

#include "sandbox/limits/order.h"

/* The first argument with which this program becomes the watcher. The order follows it. */
#define WATCHER_OPTION "--watch-limits"

/*
 * Takes the arguments after the option, and forks. The parent exits as its child does. The child
 * returns the arguments after the order, and is to become bubblewrap. NULL means a failure.
 */
char **watcher_start(char **args, GError **err);

/*
 * Reads and removes an order's `report`. It gives words such as "ended for using more than 200 MB
 * of memory (maxMemoryMb)", or NULL if no limit was passed. The caller frees.
 */
char *watcher_take_report(const char *report);
