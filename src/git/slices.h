/*
 * Makes a new index on all cores. Git hashes files on one, and its own parallel checkout has all
 * its workers wait for the same folder. So each core takes a slice of the paths into an index of
 * its own, and these are joined. `git` is for our own git directory, and names the index.
 */
#pragma once

#include "git/git.h"

/* From files of the work tree, which are stored. `paths` is a list of items in strcmp() order. */
bool slices_add(struct git git, const GString *paths, GError **err);
/* From a tree, whose files are written to the work tree. That must be empty. */
bool slices_check_out(struct git git, const char *tree, GError **err);
