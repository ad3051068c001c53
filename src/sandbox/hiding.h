/*
 * Finds the secrets in the folders that the sandbox shows for the sake of a tool, and gives the
 * bubblewrap arguments that make them unreadable. Any thread may call hiding_arguments().
 */
#pragma once

#include "base/error.h"

struct hiding;

struct hiding *hiding_new(void);
void hiding_free(struct hiding *hiding);
AUTOPTR(Hiding, hiding, hiding_free)

enum hiding_reach {
	/* For a toolchain: it is large, and the keys among its packages are their test data. */
	HIDE_AT_TOP,
	/* For a folder that a person fills: its subfolders too, within the limits in hiding.c. */
	HIDE_BELOW,
};
void hiding_add_folder(struct hiding *hiding, const char *folder, enum hiding_reach reach);
/* Nothing at or below `path` is hidden. */
void hiding_allow(struct hiding *hiding, const char *path);

/* They go after the folders' mounts. It searches again if a folder has changed. The caller frees.
 */
char **hiding_arguments(struct hiding *hiding);
