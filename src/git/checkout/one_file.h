/*
 * Replaces or deletes one file of the checkout, which a person may be saving at that moment.
 *
 * To look at a file and then replace it would lose a save between the two steps. So the file is
 * first set aside under a hidden name, where no further save can find it, and is looked at there.
 * It is put back unless it is what the change expects and no program has it open for writing.
 *
 * `root` is the workspace's. Syncing the file's folder is left to the caller.
 */
#pragma once

#include "plan/file_change.h"

/* Whether `path` is a plain file or a symlink with the content that git calls `blob`. */
bool checkout_file_holds(const char *path, const char *blob);
/* Fails if the file that the change modifies or deletes cannot be replaced without a loss. */
bool checkout_file_check(const char *root, const struct file_change *change, GError **err);

/* Puts the complete file `staged` in the file's place, whose folder must exist, or removes it. */
bool checkout_file_install(const char *root, const struct file_change *change, const char *staged,
			   GError **err);
/* The folders above the file go too, as far as that leaves them empty. */
bool checkout_file_delete(const char *root, const struct file_change *change, GError **err);
/*
 * Deals with a file that a kill has left aside. What a person saved goes back in its place. If
 * they have saved there again, both versions are kept, and this fails with the other's name.
 */
bool checkout_file_recover(const char *root, const struct file_change *change, GError **err);
