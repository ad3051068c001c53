/* A check is a `verify` command that we ran on a result. */
#pragma once

#include "base/error.h"

struct check {
	char *command;
	char *outcome; /* how it ended, in words */
	char *output;  /* the end of what it printed, with secrets masked */
	bool passed;
};

/* The list owns the texts of its items. */
struct checks {
	struct check *items;
	guint count;
};

struct checks *checks_new(void);
void checks_free(struct checks *checks);
AUTOPTR(Checks, checks, checks_free)

/* Appends `check`, and takes its texts. */
void checks_add(struct checks *checks, struct check check);
/* The first that failed, or NULL. `checks` may be NULL. */
const struct check *checks_failed(const struct checks *checks);

/* The user's uncommitted edits, new files and deletions that were in a tree that we checked. */
struct uncommitted {
	char **paths; /* the first of them, or NULL if there are none */
	int count;    /* of all */
};
void uncommitted_clear(struct uncommitted *uncommitted);
AUTOCLEAR(Uncommitted, uncommitted, uncommitted_clear)

/* The paths as one line, which the caller frees; NULL if there are none. */
char *uncommitted_describe(const struct uncommitted *uncommitted);
