/* What the watcher of one sandbox is told, and how that travels on its command line. */
#pragma once

#include "sandbox/mount.h"

#define BYTES_PER_MB ((gint64)1 << 20)

struct limit_order {
	/* A limit of 0 stands for its default, which depends on the machine that runs the sandbox.
	 */
	gint64 memory_mb, processes, disk_mb;
	gint64 since;	    /* files that changed from then on count as written; by clock_now() */
	const char *report; /* the file that gets the words for a limit that was passed, or NULL */
	GPtrArray *memory_folders; /* in the sandbox; what they hold takes memory */
	GPtrArray *disk_folders;   /* on the host; the sandbox writes to them */
};

/* Fills in the two lists of folders. They borrow from `mounts`. */
void limit_order_find_folders(struct limit_order *order, const struct mount_list *mounts);
void limit_order_clear(struct limit_order *order);
AUTOCLEAR(LimitOrder, limit_order, limit_order_clear)

void limit_order_add_arguments(const struct limit_order *order, GStrvBuilder *argv);
/* Borrows from `args`, and returns those after the order's own. NULL if they hold no order. */
char **limit_order_parse(struct limit_order *order, char **args);
