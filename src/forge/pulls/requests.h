/*
 * Opens pull requests and reads them. Nothing here merges, closes or comments. Each call blocks on
 * the network, and fills in what the forge says in a `struct pull`.
 */
#pragma once

#include "forge/pulls/api.h"

const struct pull_api *pull_api_of(const struct forge_client *client);
/* What `repository` holds in a pull of this client. The caller frees. */
char *pulls_repository_name(const struct forge_client *client);

/* Takes the request that is open for the branch, or that holds the pushed commit, if one does. */
bool pulls_find(struct forge_client *client, struct pull *pull, GError **err);
/*
 * Opens a request for the pushed branch, unless pulls_find() finds one. After a failure it may
 * exist all the same, and another call finds it. The title is cut to fit.
 */
bool pulls_open(struct forge_client *client, struct pull *pull, const char *title, const char *body,
		GError **err);

struct body_editor {
	/* Returns the body that is to replace this one, which has line feeds. The caller frees. */
	char *(*edit)(const struct body_editor *editor, const char *body);
};
/* Edits the body as it is at that moment. Nothing is written if the editor changes nothing. */
bool pulls_edit_body(struct forge_client *client, const struct pull *pull,
		     const struct body_editor *editor, GError **err);

/* Reads the state and the head of a request that has a number. */
bool pulls_read_state(struct forge_client *client, struct pull *pull, GError **err);
/*
 * Also reads its CI and reviews while it is open. Of the comments, `news` keeps those that are for
 * a worker: they are by people with write access, have a text and do not approve.
 */
bool pulls_read(struct forge_client *client, struct pull *pull, struct pull_news *news,
		GError **err);
/* The start, the failures and the end of a job's log, as clean text. The caller frees. */
char *pulls_read_log(struct forge_client *client, const struct failed_job *job, size_t limit,
		     GError **err);
