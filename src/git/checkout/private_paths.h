/*
 * Keeps the permissions of private files and folders that a landing removes. Git stores none, so
 * an undo would otherwise bring them back for everyone to read.
 */
#pragma once

#include "board/workspace.h"
#include "plan/file_change.h"

/* Call this before the change is made. */
bool private_paths_note(const struct workspace *workspace, const struct file_change *change,
			GError **err);
/* Those of the private file that was removed from the change's path, or else 0666. */
mode_t private_paths_permissions(const struct workspace *workspace,
				 const struct file_change *change);
/* Makes the missing folders above the file. One that was private is so again. */
bool private_paths_make_folders(const struct workspace *workspace,
				const struct file_change *addition, GError **err);
