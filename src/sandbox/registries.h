/*
 * The settings that tell package managers which registry to use, without their logins. Commands get
 * only the parts of the user's files and variables that data/registries.yaml lists.
 */
#pragma once

#include "sandbox/visible.h"

/* Saves the kept parts of the user's files in the state folder, and adds mounts for them. */
void registries_add_mounts(const struct workspace *workspace, const struct visible *visible,
			   struct mount_list *mounts);
/* Sets the kept variables that `env`, which it takes, does not have yet. */
char **registries_add_variables(const struct config *config, char **env);
/* Returns a file that names this host and whose login commands lack, or NULL. The caller frees. */
char *registries_file_with_login(const struct visible *visible, const char *host);
