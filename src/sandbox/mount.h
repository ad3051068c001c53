/* What a sandbox shows at a path, and lists of these. A later mount covers an earlier one. */
#pragma once

#include "base/error.h"

enum mount_kind {
	MOUNT_READ_ONLY,
	MOUNT_READ_ONLY_IF_PRESENT, /* a missing source is no error */
	MOUNT_WRITABLE,
	MOUNT_LAYERED,	    /* writes go to a layer that is thrown away */
	MOUNT_LAYERED_KEPT, /* writes go to the folder `upper` */
	MOUNT_SYMLINK,	    /* `source` is the text of the link */

	/* These have no source. */
	MOUNT_HIDDEN_FILE,   /* covers a file, so that it cannot be read */
	MOUNT_HIDDEN_FOLDER, /* covers a folder with an empty one */
	MOUNT_FOLDER,	     /* makes a folder if there is none */
	MOUNT_PROCESSES,     /* the sandbox's own /proc */
	MOUNT_DEVICES,	     /* a /dev with only the harmless devices */
};

struct mount {
	enum mount_kind kind;
	const char *source; /* on the host */
	const char *target; /* in the sandbox */
	/* For MOUNT_LAYERED_KEPT. The kernel needs `work`, an empty folder beside `upper`. */
	const char *upper, *work;
};

struct mount_list;

struct mount_list *mount_list_new(void);
void mount_list_free(struct mount_list *list);
AUTOPTR(MountList, mount_list, mount_list_free)

/* The list keeps its own copies of the paths. */
void mount_list_add(struct mount_list *list, struct mount mount);
void mount_list_add_all(struct mount_list *list, const struct mount_list *more);
size_t mount_list_count(const struct mount_list *list);
const struct mount *mount_list_at(const struct mount_list *list, size_t index);
