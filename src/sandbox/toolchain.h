/*
 * Shows what a program needs in order to run, and no more of the folders around it: the links that
 * lead to it, its interpreter, and the package or toolchain that holds it.
 */
#pragma once

#include "sandbox/visible.h"

/* Shows the usual toolchains, those that variables name, and all that runs from PATH. */
void toolchain_show_all(struct visible *visible);
/* Shows a program that the user has named, such as an agent. */
void toolchain_show_program(struct visible *visible, const char *path);
/* Returns the package or toolchain around such a program, which the caller frees, or NULL. */
char *toolchain_root(const struct visible *visible, const char *path);
/* Finds a program by PATH or "~/". Returns its absolute path, which the caller frees, or NULL. */
char *program_find(const char *name);
