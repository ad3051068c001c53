/*
 * Writes the new content of files under hidden names, each in the nearest folder above its file
 * that exists. Nothing else is touched, so a full disk leaves the checkout as it was. `root` is the
 * workspace's.
 */
#pragma once

#include "git/blob_reader.h"

/*
 * Stages each change that is not a deletion, durably. The result has, for each change, the path
 * of its staged file or NULL. After a failure, call staging_discard().
 */
GPtrArray *staging_write(const struct workspace *workspace, const struct file_changes *changes,
			 struct blob_reader *blobs, GError **err);
/* Removes what is still staged for these, also by a process that was killed. */
void staging_discard(const char *root, const struct file_changes *changes);
