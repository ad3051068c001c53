/* Makes an installed program visible in the sandbox, and no more of the folders around it. */
#pragma once

#include "sandbox/sandbox.h"

/* Finds a program by PATH or "~/". Returns its absolute path, which the caller frees, or NULL. */
char *program_find(const char *name);
/*
 * Returns the node_modules, package or virtual environment that holds the program, or else its
 * real path. The caller frees.
 */
char *program_package(const struct sandbox *sandbox, const char *path);
/* Adds mounts for the file, the links to it, its package and its interpreter. */
void program_show(const struct sandbox *sandbox, const char *path, struct mount_list *mounts);
