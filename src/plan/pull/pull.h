/*
 * A pull request, which GitLab calls a merge request, as a journal knows it. A "pull" record holds
 * all of one, and replaces what earlier records said about its tasks' request. There is no I/O.
 */
#pragma once

#include "base/json.h"

enum pull_state {
	PULL_UNOPENED, /* it is intended, and may exist although we have not heard so */
	PULL_OPEN,
	PULL_CLOSED, /* without being merged */
	PULL_MERGED,
};

/* Of one job, or of all that ran on the request's last commit. The later ones weigh more. */
enum ci_state {
	CI_NONE, /* nothing has run yet, which is no pass */
	CI_PASSED,
	CI_RUNNING,
	CI_HALTED, /* cancelled, or waiting for a person */
	CI_FAILED,
};

/* What the people with write access think of it. The later ones weigh more. */
enum pull_review {
	PULL_UNREVIEWED,
	PULL_COMMENTED,
	PULL_APPROVED,
	PULL_CHANGES_REQUESTED,
};

/* A failed job or a comment, written out for a worker. */
struct feedback {
	char *key;  /* names its source, so that nothing is sent twice; it has no spaces */
	char *task; /* whose worker is to get it; NULL if only commands made the change */
	char *text;
};

/* It owns what it points to. */
struct pull {
	char *repository; /* "host/owner/name" */
	char *fork;	  /* "owner/name" of origin, if that is a fork of the repository; or NULL */
	char *branch, *base; /* on origin, and in the repository */
	char **tasks;	     /* whose work it holds */
	char *pushed;	     /* the last commit that we pushed, or NULL */
	char *pushing; /* a commit whose push was begun and is not known to have ended, or NULL */
	char **shared; /* commits that we know to have been on origin's branch, the oldest first */

	enum pull_state state;
	gint64 number;	  /* 0 while it is unopened, and the next three are NULL then */
	char *label;	  /* "#7", or "!7" on GitLab */
	char *url, *head; /* `head` is the last commit of its branch */
	char *merged_as;  /* the commit of its base that first had its work, or NULL */
	enum ci_state ci;
	enum pull_review review;
	bool conflicts;	  /* with its base */
	bool stale_body;  /* its body has not been updated since our last push */
	GArray *feedback; /* of struct feedback: what had not been sent when it was last read */
	char *problem;	  /* why it could not be pushed, opened or read the last time, or NULL */
};

struct pull *pull_new(void);
struct pull *pull_copy(const struct pull *pull);
void pull_free(struct pull *pull);
AUTOPTR(Pull, pull, pull_free)
bool pull_equal(const struct pull *a, const struct pull *b);

bool pull_has_shared(const struct pull *pull, const char *commit);
/* These add a copy, unless the list has the text already. */
void pull_add_shared(struct pull *pull, const char *commit);
void pull_add_task(struct pull *pull, const char *id);

/* Copies the texts. */
void pull_add_feedback(struct pull *pull, const char *key, const char *task, const char *text);
static inline const struct feedback *pull_feedback_at(const struct pull *pull, guint i)
{
	return &g_array_index(pull->feedback, struct feedback, i);
}

/* The form in a journal. */
cJSON *pull_json(const struct pull *pull);
struct pull *pull_of_json(const cJSON *json);
/* The form in the output of commands. */
cJSON *pull_public_json(const struct pull *pull);
/* "#7 CI failed, approved", for a request that has been opened. The caller frees. */
char *pull_describe(const struct pull *pull);
