/* Lists the paths in an index of our own, which every work copy needs several times. */
#pragma once

#include "git/git.h"

/*
 * Returns what `git ls-files -z` says of `git->index`. No process is started for an index of
 * version 2, which is the one that the shadow repository writes. The caller frees.
 */
GString *index_paths_list(const struct git *git, GError **err);
