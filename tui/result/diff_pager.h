/* Shows a diff in the user's own pager. */
#pragma once

#include "board/workspace.h"
#include "git/patch.h"

/*
 * Lends the terminal to the pager that `git diff` would use in the workspace. The pager gets git's
 * colours, and no escape sequence or control character of the patch.
 */
bool diff_pager_run(const struct workspace *workspace, struct patch *patch, GError **err);
