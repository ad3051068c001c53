/* The pull requests of a repository, as issue-server keeps them. The setting `gitDir` is its git.
 * With `forkDir`, GitHub's requests come from the fork me/shop, whose owner may not write here.
 */
#pragma once

#include "tests/sync/forge.h"

#define MOCK_REPOSITORY_ID 42

struct mock_pull {
	gint64 number, updated;
	char *title, *body, *branch, *base, *head;
	char *merged_as;
	const char *state; /* "open", "closed" or "merged" */
	cJSON *comments;   /* each as it was ordered, with an id */
};

/* Notices what was pushed since the last request. */
void pulls_refresh(struct mock_forge *forge);
struct mock_pull *pulls_find_number(const struct mock_forge *forge, const char *number);
/* The list has the last updated first; `branch` may be NULL. The caller frees. */
GPtrArray *pulls_listed(const struct mock_forge *forge, const char *branch);
/* Why a request from `branch` to `base` cannot be opened, or NULL. */
const char *pulls_refusal(const struct mock_forge *forge, const char *branch, const char *base);
struct mock_pull *pulls_add(struct mock_forge *forge, const char *branch, const char *base,
			    const char *title, const char *body);
void pulls_set_body(struct mock_pull *pull, const char *body);
/* The job with this id, or NULL. */
const cJSON *pulls_find_job(const struct mock_forge *forge, const char *id);
bool pulls_may_write(const char *login);

/* Answers with the page of `items`, which it takes, that the request asks for. */
void answer_page(const struct mock_forge *forge, const struct mock_request *request, cJSON *items,
		 const char *member, struct mock_answer *answer);
/* Sends the client to another origin for the job's log. */
void answer_log(const struct mock_forge *forge, const cJSON *job, struct mock_answer *answer);
/* Serves that other origin, which refuses a token. False if the request is not for it. */
bool pulls_serve_log(const struct mock_forge *forge, const struct mock_request *request,
		     struct mock_answer *answer);

/*
 * What other people do to the request with the number `pull`:
 *   "job": {name, status: running|passed|failed, log, elsewhere, inChild}   on its present head
 *   "body": TEXT
 *   "comment": {by, as: OWNER|MEMBER|..., text, path, line, verdict:
 * APPROVED|CHANGES_REQUESTED|...} "state": "open", "closed" or "merged"; "squash": true makes that
 * a commit with one parent
 */
void pulls_control(struct mock_forge *forge, const cJSON *order);
cJSON *pulls_dump(const struct mock_forge *forge);

/* Adds what GraphQL tells of the reviews of that request, and of all requests. */
void github_add_reviews(const struct mock_forge *forge, const char *number, cJSON *repository);
/* `parts` follow the repository's address. These return false if the request is not theirs. */
bool github_serve_pulls(struct mock_forge *forge, char **parts, const struct mock_request *request,
			struct mock_answer *answer);
bool gitlab_serve_pulls(struct mock_forge *forge, char **parts, const struct mock_request *request,
			struct mock_answer *answer);
