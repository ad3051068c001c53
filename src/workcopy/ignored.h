/* Copies the ignored paths that `copyIgnored` names from the workspace into a work copy. */
#pragma once

#include "base/error.h"

/*
 * `root` is the workspace, `files` the copy's files, and `paths` may be NULL. A path is passed over
 * if the workspace lacks it or the copy has it already.
 */
bool ignored_copy_in(const char *root, const char *files, char *const *paths, GError **err);
