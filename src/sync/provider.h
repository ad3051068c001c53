/* What differs between GitHub and GitLab. */
#pragma once

#include "sync/client.h"

enum state_change {
	STATE_KEEP,
	STATE_CLOSE,
	STATE_REOPEN,
};

struct patch {
	char *title, *body; /* NULL to keep */
	enum state_change state;
	char **add_labels, **remove_labels;
};

struct provider {
	const char *name, *title;
	const char *public_api, *token_env, *repo_pattern;
	const char *required_path; /* that every API address ends in, or NULL */
	const char *headers[3];	   /* at most two */
	const char *body_name;
	const char *all_query;	/* every issue, the last updated first */
	const char *open_query; /* open ones, the oldest first */
	size_t max_title;	/* characters */
	size_t max_body_chars, max_body_bytes;
	bool runs_commands; /* found in a body's lines */
	const char *label_rule;
	bool (*label_fits)(const char *name);

	char *(*issues_url)(const struct site *site);
	/* Fills in what is not called the same by both. */
	void (*read)(struct issue *issue, const cJSON *json);
	/* The value of `labels` in a request. */
	cJSON *(*labels)(char **names);
	/* These keep *issue up to date with what was done, also when they fail half way. */
	bool (*update)(struct client *client, struct issue **issue, const struct patch *patch,
		       GError **err);
	/* Puts `login` in the place of `former`; either may be "". Other assignees stay. */
	bool (*assign)(struct client *client, struct issue **issue, const char *login,
		       const char *former, GError **err);
};

extern const struct provider github_provider, gitlab_provider;
