/*
 * Finds the secrets and sockets in the folders that the sandbox shows for the sake of a tool, and
 * gives the mounts that make them unreadable. Any thread may call hiding_add_mounts().
 */
#pragma once

#include "base/json_scan.h"
#include "sandbox/mount.h"

struct hiding;

struct hiding *hiding_new(void);
void hiding_free(struct hiding *hiding);
AUTOPTR(Hiding, hiding, hiding_free)

enum hiding_reach {
	/* Only the top is searched. A toolchain is large, and keys in its packages are test data.
	 */
	HIDE_AT_TOP,
	/* Subfolders are searched too, within limits. This is for a folder that a person fills. */
	HIDE_BELOW,
	/* The path is a file of settings, which is hidden if it seems to hold a login. */
	HIDE_IF_LOGIN,
};
/* `path` is a folder or a single file. */
void hiding_add_path(struct hiding *hiding, const char *path, enum hiding_reach reach);
/* Nothing at or below `path` is hidden. */
void hiding_allow(struct hiding *hiding, const char *path);
bool hiding_allows(const struct hiding *hiding, const char *path);
/* Searches fewer folders below each path than it otherwise would. */
void hiding_limit_folders(struct hiding *hiding, guint most);

/* Call this after adding the folders' own mounts. It searches again if a folder has changed. */
void hiding_add_mounts(struct hiding *hiding, struct mount_list *mounts);
/* Whether the last search has hidden this path, or a folder above it. */
bool hiding_hides(struct hiding *hiding, const char *path);

/* Whether the text of a tool's settings seems to hold a login. */
bool hiding_sees_login(struct span text);
