/* What differs between GitHub and GitLab. */
#pragma once

#include "forge/client.h"

enum issue_state_change {
	ISSUE_KEEP_STATE,
	ISSUE_CLOSE,
	ISSUE_REOPEN,
};

/* The changes to send to an issue. */
struct issue_patch {
	char *title, *body; /* NULL to keep */
	enum issue_state_change state;
	char **add_labels, **remove_labels;
};

struct provider {
	const char *name, *title;
	const char *public_api, *token_env, *repo_pattern;
	const char *required_path;		/* every API address ends in this; or NULL */
	const char *headers[3];			/* at most two */
	const char *body_name, *assignees_name; /* members of a request */
	const char *all_query;			/* lists every issue, the last updated first */
	const char *open_query;			/* lists the open issues, the oldest first */
	size_t max_title;			/* characters */
	size_t max_body_chars, max_body_bytes;
	bool runs_commands; /* it runs lines of a body such as "/close" */
	const char *label_rule;
	bool (*label_fits)(const char *name);

	char *(*issues_url)(const struct forge_repository *repository);
	/* Fills in the members that the providers name differently. */
	void (*read)(struct issue *issue, const cJSON *json);
	/* The value of `labels` in a request. */
	cJSON *(*labels)(char **names);
	/* These keep *issue up to date with what was done, also when they fail half way. */
	bool (*update)(struct forge_client *client, struct issue **issue,
		       const struct issue_patch *patch, GError **err);
	/* Puts `login` in the place of `former`; either may be "". Other assignees stay. */
	bool (*assign)(struct forge_client *client, struct issue **issue, const char *login,
		       const char *former, GError **err);
	/*
	 * Gives `earlier` the title and the body that those of `issue` replaced, as far as the
	 * service tells. NULL if it never does.
	 */
	void (*read_replaced)(struct forge_client *client, const struct issue *issue,
			      struct issue *earlier);
};

extern const struct provider github_provider, gitlab_provider;
