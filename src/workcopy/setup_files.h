/*
 * The files that a `setup` command made in a copy. They are no part of the worker's change for as
 * long as they stay as they were made. `path` is the copy's, as in files.h.
 */
#pragma once

#include "git/git.h"

#define COPY_PART_SETUP_FILES "set-up" /* the part of a copy's directory that lists them */

/* Lists every file in the copy that git neither knows nor ignores. */
bool setup_list_files(const struct git *git, const char *path, GError **err);
/* Returns `names` without the listed files that are unchanged. The caller frees. */
GString *setup_leave_out(const struct git *git, const char *path, const GString *names);
