/*
 * Keeps the permissions of private files and folders that a landing removes, renames or copies.
 * Git stores none, so the new name, or an undo, would otherwise be there for everyone to read.
 */
#pragma once

#include "board/workspace.h"
#include "plan/file_change.h"

/* Call this before the change is made. */
bool private_paths_note(const struct workspace *workspace, const struct file_change *change,
			GError **err);
/* The same for a change that takes its content from the file `from`, and is to be as private. */
bool private_paths_note_rename(const struct workspace *workspace, const char *from,
			       const struct file_change *change, GError **err);
/* Whether a file of this sorted list of git's, or a folder above one, is private. */
bool private_paths_are_among(const struct workspace *workspace, const GString *paths);
/* Whether a landing has ever removed, renamed or copied one that was. */
bool private_paths_have_notes(const struct workspace *workspace);
/* Those that were noted for the change, or else 0666. */
mode_t private_paths_permissions(const struct workspace *workspace,
				 const struct file_change *change);
/* Makes the missing folders above the file. One that was private is so again. */
bool private_paths_make_folders(const struct workspace *workspace,
				const struct file_change *addition, GError **err);
