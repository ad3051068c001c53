/*
 * The greatest task, plan and rule numbers that were issued here. The worktrees of one clone share
 * them, through a folder in its git directory, so that no two of them issue the same id.
 */
#pragma once

#include "base/error.h"

struct issued;

/* `root` is the workspace, and `state` its private folder. Any thread may use the result. */
struct issued *issued_new(const char *root, const char *state);
void issued_free(struct issued *issued);

/* Keeps other worktrees from issuing until the result is closed; -1 if there are none. */
int issued_lock(const struct issued *issued);
/* These take the first letter of the ids. */
gint64 issued_last(const struct issued *issued, char letter);
bool issued_note(const struct issued *issued, char letter, gint64 number, GError **err);
