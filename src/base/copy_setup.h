/* What is done to a work copy before commands run in it, as a person approved it with a plan. */
#pragma once

#include "base/json.h"

/* A zeroed one asks for nothing. It owns its members. */
struct copy_setup {
	char *command;	     /* the shell command that installs dependencies, or NULL */
	bool is_proposed;    /* we chose that command, so it reaches less than a person's own */
	char **copy_ignored; /* ignored paths to copy from the workspace, or NULL */
	/*
	 * The approved kinds of ignored paths, such as "*.o", which make a copy warm. This is NULL,
	 * not empty, where a person has named `copy_ignored` or configured the command instead.
	 */
	char **warm;
};

/* Reads {setup?, setupIsProposed?, copyIgnored?, warm?} from `object`, which may be NULL. */
struct copy_setup copy_setup_from_json(const cJSON *object);
/* Sets those members in `object`, each only if it is not NULL. */
void copy_setup_add_to_json(const struct copy_setup *setup, cJSON *object);

/* What its command reaches, in words that follow "with". */
const char *copy_setup_reach(const struct copy_setup *setup);

/* `setup` may be NULL, which gives a zeroed one. */
struct copy_setup copy_setup_duplicate(const struct copy_setup *setup);
void copy_setup_clear(struct copy_setup *setup);
AUTOCLEAR(CopySetup, copy_setup, copy_setup_clear)
