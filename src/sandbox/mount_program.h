/* Makes an installed program visible in one command's sandbox, as toolchain.h describes. */
#pragma once

#include "sandbox/sandbox.h"
#include "sandbox/toolchain.h"

/*
 * Returns the node_modules, package or virtual environment that holds the program, or else its
 * real path. The caller frees.
 */
char *program_package(const struct sandbox *sandbox, const char *path);
/* Adds mounts for the file, the links to it, its package and its interpreter. */
void program_show(const struct sandbox *sandbox, const char *path, struct mount_list *mounts);
