/*
 * Measures what a running sandbox uses, from outside. `root` is a path of the host to the sandbox's
 * root folder, whose /proc lists exactly its processes.
 */
#pragma once

#include "sandbox/limits/order.h"

/* Returns that path, or NULL until the sandbox is set up. The caller frees. */
char *usage_find_root(pid_t first_process);

/* Each thread counts as a process, as it does for the kernel's own limits. */
bool usage_exceeds_processes(const char *root, const struct limit_order *order);
bool usage_exceeds_memory(const char *root, const struct limit_order *order);

/* Adding up a tree is slow, so it is only done after the disk has lost some of its free space. */
struct disk_meter {
	gint64 free;	 /* bytes, when we last looked */
	gint64 lost;	 /* the bytes by which `free` has fallen since the last count */
	gint64 measured; /* what that count gave */
};

void disk_meter_init(struct disk_meter *meter, const struct limit_order *order);
/* `root` is NULL while the sandbox does not run. */
bool usage_exceeds_disk(struct disk_meter *meter, const char *root,
			const struct limit_order *order);
