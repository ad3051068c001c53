/* The folders and hidden names around a file of the checkout. `root` is the workspace's. */
#pragma once

#include "plan/file_change.h"

/* It is false for a symlink to a folder. */
bool checkout_is_folder(const char *path);
/* The paths of `root` and of the folders from there down to the file, as far as they exist. */
GPtrArray *checkout_folders_above(const char *root, const struct file_change *change);
/* Removes those folders, as far as they are empty. The root stays. */
void checkout_remove_folders_above(const char *root, const struct file_change *change);
/* A path in `folder` that no snapshot holds, and that differs for each file and each `tag`. */
char *checkout_hidden_path(const char *folder, const struct file_change *change, const char *tag);
