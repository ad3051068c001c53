/* What is done to a work copy before commands run in it, as a person approved it with a plan. */
#pragma once

#include "base/json.h"

/* A zeroed one asks for nothing. It owns its members. */
struct copy_setup {
	char *command;	     /* the shell command that installs dependencies, or NULL */
	char **copy_ignored; /* ignored paths to copy from the workspace, or NULL */
	/*
	 * The approved kinds of ignored paths, such as "*.o", which make a copy warm. This is NULL,
	 * not empty, where a person has named `copy_ignored` or configured the command instead.
	 */
	char **warm;
};

/* Reads {setup?, copyIgnored?, warm?}. Other members are passed over, and `object` may be NULL. */
struct copy_setup copy_setup_from_json(const cJSON *object);
/* Sets those members in `object`, each only if it is not NULL. */
void copy_setup_add_to_json(const struct copy_setup *setup, cJSON *object);

/* `setup` may be NULL, which gives a zeroed one. */
struct copy_setup copy_setup_duplicate(const struct copy_setup *setup);
void copy_setup_clear(struct copy_setup *setup);
AUTOCLEAR(CopySetup, copy_setup, copy_setup_clear)
