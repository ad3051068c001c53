/* What differs between GitHub's pull requests and GitLab's merge requests. */
#pragma once

#include "forge/client.h"
#include "plan/pull/pull.h"

/* A request as the forge gives it. It borrows from the answer. */
struct remote_pull {
	gint64 number;
	enum pull_state state;
	const char *url, *branch, *head;
	const char *merged_as; /* it means nothing until the request is merged */
	const char *updated;   /* changes with a push, a comment or a review, but not with CI */
	bool conflicts;
	bool changes_requested; /* where the request itself says so */
	bool from_fork;
};

/* An entry of the repository's list of CI runs. It borrows from the answer. */
struct remote_run {
	const char *head; /* the commit */
	gint64 number;	  /* of the request, where the run is on another commit than its head */
};

struct failed_job {
	char *key, *name;
	char *summary; /* what the forge says about it; may be empty */
	char *log_url; /* NULL if it has no log that we can read */
};

/* A comment, or a review, by anybody. */
struct pull_comment {
	char *key, *author, *text;
	char *user;			/* what may_write() takes */
	char *path;			/* of the file that it is about, or NULL */
	gint64 line;			/* in that file, or 0 */
	bool by_owner, by_collaborator; /* of the repository, where the forge says so */
	enum pull_review verdict;	/* PULL_UNREVIEWED takes back its author's earlier one */
};

/* What one reading of a request finds. The providers add to it with the functions below. */
struct pull_news {
	enum ci_state ci;
	GArray *failed_jobs;
	GArray *comments; /* each author's verdicts are in the order given */
	bool approved;	  /* where approvals are no comments */
	cJSON *ci_etags;  /* by address: one of these changes when its CI does */
};

struct pull_api {
	const char *sigil;	 /* before a request's number */
	const char *pulls;	 /* after the repository's address */
	const char *newest;	 /* the query that lists all requests, the last updated first */
	const char *runs;	 /* after the repository's address: the latest CI runs */
	const char *runs_member; /* of that answer, or NULL if it is the list itself */
	const char *head_name, *base_name; /* of the members that open a request */
	const char *edit_method;

	/* The query that lists all requests of a branch of `repo`; the caller frees. */
	char *(*branch_query)(const char *repo, const char *branch);
	struct remote_pull (*read)(const cJSON *json);
	struct remote_run (*read_run)(const cJSON *json);
	bool (*read_ci)(struct forge_client *client, const struct remote_pull *pull,
			struct pull_news *news, GError **err);
	bool (*read_comments)(struct forge_client *client, const struct remote_pull *pull,
			      struct pull_news *news, GError **err);
	bool (*may_write)(struct forge_client *client, const char *user, bool *may, GError **err);
	/*
	 * Adds the users whom the forge shows to have write access when a fork's owner asks, as
	 * true members of `access`. NULL where forks are refused.
	 */
	bool (*find_writers)(struct forge_client *client, gint64 number, const GArray *comments,
			     cJSON *access, GError **err);
};

extern const struct pull_api github_pull_api, gitlab_pull_api;

void pull_news_init(struct pull_news *news);
void pull_news_clear(struct pull_news *news);
AUTOCLEAR(PullNews, pull_news, pull_news_clear)

/* Counts one job's state in that of the whole. */
void pull_news_add_state(struct pull_news *news, enum ci_state state);
/* These take the texts. */
void pull_news_add_failure(struct pull_news *news, struct failed_job job);
void pull_news_add_comment(struct pull_news *news, struct pull_comment comment);
/* "KIND:ID" for an object that has an id. The caller frees. */
char *pull_news_key(const char *kind, const cJSON *object);

/* The address of the repository, followed by the rest. The caller frees. */
char *pull_api_url(const struct forge_client *client, const char *format, ...) G_GNUC_PRINTF(2, 3);
/*
 * The items of all pages of a list, which is an answer's `member` or, if that is NULL, the answer.
 * `etags`, if given, takes the first page's ETag under its address.
 */
cJSON *pull_api_list(struct forge_client *client, const char *url, const char *member, cJSON *etags,
		     GError **err);
