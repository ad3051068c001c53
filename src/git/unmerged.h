/* Files that a merge or a rebase left in conflict, and the driver that would have merged them. */
#pragma once

#include "board/merge/matching.h"

struct unmerged {
	bool is_unmerged;
	GBytes *versions[VERSION_COUNT]; /* NULL where a side has no such file */
};

/* Outside a repository no file is unmerged. */
bool unmerged_read(struct unmerged *file, const char *path, GError **err);
void unmerged_clear(struct unmerged *file);
AUTOCLEAR(Unmerged, unmerged, unmerged_clear)
bool unmerged_mark_resolved(const char *path, GError **err);
/* Whether the conflict comes from `git merge`, and not from a rebase or the like. */
bool unmerged_is_in_merge(const char *path);

/*
 * Has git merge the board and the archive of the workspace `root` with this program, in this clone.
 * `changed` tells whether that is new.
 */
bool merge_driver_install(const char *root, const char *board, bool *changed, GError **err);
