/*
 * How the file tools reach files. Commands may be changing the copy meanwhile, so each path is
 * opened beneath a descriptor of its root, and cannot lead out of it.
 */
#pragma once

#include "worker/builtin/file_tools.h"
#include "worker/builtin/files/file_text.h"

/* Opens the folder that `use->path` starts from: see enum tool_place. */
int access_open_root(const struct tool_use *use, GError **err);
/* Opens a file or a folder for reading. */
int access_open(int root, const char *path, GError **err);
/* The name by which the model knows a path from that root. The caller frees. */
char *access_shown_path(const struct tool_use *use, const char *path);

/* Reads a plain file as it is. */
bool access_read(const struct tool_use *use, int root, const char *path, struct file_text *file,
		 GError **err);
/* Puts placeholders for secrets. Do so before cutting, since half a secret is not recognised. */
void access_mask(const struct tool_use *use, struct file_text *file);

/* Fails unless `use->path` is in the task's scopes. */
bool access_check_scope(const struct tool_use *use, GError **err);
/* Gives `use->path`, which now holds `before`, a new text in the same encoding. */
bool access_write(const struct tool_use *use, const struct file_text *before, struct span text,
		  GError **err);
