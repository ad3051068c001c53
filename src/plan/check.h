/* A check is a `verify` command, of a task or of the project, that we ran on a result. */
#pragma once

#include "base/error.h"

/* How a check ended on other files than the result's. */
enum check_ending {
	CHECK_NOT_RUN,
	CHECK_PASSED,
	CHECK_FAILED,
};

struct check {
	char *command;
	char *outcome; /* how it ended, in words */
	char *output;  /* the end of what it printed, with secrets masked */
	bool passed;
	bool of_project; /* it holds for every writer, and is not the task's own */
	/* The boundary that made it fail, or NULL. It tells of the host, so no model may see it. */
	char *boundary;

	enum check_ending before;    /* without the change */
	enum check_ending new_tests; /* on the old code, with the result's tests */
	enum check_ending old_tests; /* on the result's code, with the old tests and scripts */
};

/* Whether it fails both with and without the change. */
bool check_always_fails(const struct check *check);
/* Whether it failed, and is not one of the project's that was already failing. */
bool check_is_failed_by_worker(const struct check *check);

enum concern_cause {
	CONCERN_DOUBT,	   /* a check might end differently in a clean build */
	CONCERN_OLD_TESTS, /* tests were changed, and the old ones are not known to pass */
};
extern const char *const concern_cause_names[]; /* NULL-terminated */

/* A reason why a result needs a person, even if all of its checks pass. */
struct concern {
	enum concern_cause cause;
	char *text; /* one sentence */
};

/* The list owns the texts of its items and concerns. */
struct checks {
	struct check *items;
	guint count;
	struct concern *concerns; /* at most one for each cause */
	guint concern_count;
};

struct checks *checks_new(void);
void checks_free(struct checks *checks);
AUTOPTR(Checks, checks, checks_free)

/* Appends `check`, and takes its texts. */
void checks_add(struct checks *checks, struct check check);
/* Copies `text`. It does nothing if there is a concern of this cause already. */
void checks_add_concern(struct checks *checks, enum concern_cause cause, const char *text);

/* In the following, `checks` may be NULL. */

bool checks_have_concern(const struct checks *checks, enum concern_cause cause);
/* The first that failed, or NULL. */
const struct check *checks_failed(const struct checks *checks);
/* The same, but it passes over the project's checks that failed without the change too. */
const struct check *checks_failed_by_worker(const struct checks *checks);

/* The user's uncommitted edits, new files and deletions that were in a tree that we checked. */
struct uncommitted {
	char **paths; /* the first of them, or NULL if there are none */
	int count;    /* of all */
	/* The files whose edits were not in it, because those add a secret; or NULL. */
	char **as_committed;
};
void uncommitted_clear(struct uncommitted *uncommitted);
AUTOCLEAR(Uncommitted, uncommitted, uncommitted_clear)

/* The paths as one line, which the caller frees; NULL if there are none. */
char *uncommitted_describe(const struct uncommitted *uncommitted);
/* The same for `as_committed`, as words that can follow "checked with". */
char *uncommitted_describe_held_back(const struct uncommitted *uncommitted);
