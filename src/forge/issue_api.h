/* The requests that read, create and change issues. */
#pragma once

#include "forge/client.h"

/* The address of an issue, followed by `rest`; the caller frees. */
char *issue_api_url(const struct forge_client *client, gint64 number, const char *rest);

struct issue *issue_api_get(struct forge_client *client, gint64 number, GError **err);
/* After a failure the issue may exist all the same. */
struct issue *issue_api_create(struct forge_client *client, const char *title, const char *body,
			       char **labels, GError **err);
/*
 * Sends `fields` to the issue's own address, and replaces *issue with the answer. If that would
 * replace an edit that *issue lacks, it only brings *issue up to date, and fails with ERR_CONFLICT.
 */
bool issue_api_change(struct forge_client *client, const char *method, struct issue **issue,
		      const cJSON *fields, GError **err);
/* Reads the page at *url, and replaces that with the next one's address or NULL. */
GPtrArray *issue_api_page(struct forge_client *client, char **url, GError **err);
/* The address of a list's first page; the caller frees. */
char *issue_api_list_url(const struct forge_client *client, const char *query);
