/*
 * The .git that commands find in a copy. It holds the copy's tree as its one commit, and nothing of
 * the user's history. It is built in a folder of its own while the files are made, and is then
 * moved in, so no link that a worker left among the files is followed.
 */
#pragma once

#include "git/shadow_repo.h"

struct copy_git;

/* Starts to build it in the new folder `dir`. */
struct copy_git *copy_git_start(const struct shadow_repo *repo, const char *dir, const char *tree,
				GError **err);
/* Waits until it is built, and moves it into the copy at `path`. Call this only once. */
bool copy_git_install(struct copy_git *git, const char *path, GError **err);
void copy_git_free(struct copy_git *git);
AUTOPTR(CopyGit, copy_git, copy_git_free)
