/*
 * Writes the new content of files beside them, under hidden names. All are written before any
 * takes its place, so that they can be synced together. `root` is the workspace's.
 */
#pragma once

#include "git/blob_reader.h"

/* The hidden name, in the file's own folder. The caller frees it. */
char *staging_path(const char *root, const struct file_change *change);

/* Stages each change that is not a deletion, durably. After a failure, call staging_discard(). */
bool staging_write(const char *root, const struct file_changes *changes, struct blob_reader *blobs,
		   GError **err);
/* Removes what is still staged for these, and the folders that held nothing else. */
void staging_discard(const char *root, const struct file_changes *changes);
