/*
 * The history of a workspace below its repository's top. Each commit gets a replacement, as in
 * git-replace(1), whose tree is only the workspace's folder. Git then shows the true ids, dates and
 * messages, and no name or content from outside the folder is needed. Since those objects are
 * missing, `git fsck` and `git clone` fail in such a copy.
 */
#pragma once

#include "git/git.h"

struct folder_history {
	GString *objects;      /* all that a pack must hold, a line each */
	GString *replacements; /* lines for packed-refs */
};
void folder_history_clear(struct folder_history *history);
AUTOCLEAR(FolderHistory, folder_history, folder_history_clear)

/*
 * Makes the replacements, in `git->dir`, for what `commit` reaches and `known` does not. `known`
 * may be NULL, and `folder` is the workspace's path from the top.
 */
bool folder_history_make(struct folder_history *history, const struct git *git, const char *folder,
			 const char *commit, const char *known, GError **err);
