/* Makes an installed program visible in the sandbox, and no more of the folders around it. */
#pragma once

#include "sandbox/sandbox.h"

/* Its absolute path, by PATH or "~/", or NULL if there is no such program. The caller frees. */
char *program_find(const char *name);
/* The node_modules, package or virtual environment that it is really in; else its real path. */
char *program_package(const struct sandbox *sandbox, const char *path);
/* Adds bubblewrap arguments for the file, the links to it, its package and its interpreter. */
void program_show(const struct sandbox *sandbox, const char *path, GStrvBuilder *mounts);
