/* The one repository that a workspace syncs with, and the offer to enable it. */
#pragma once

#include "board/workspace.h"

struct forge_repository {
	const struct provider *provider;
	char *api;  /* without a final slash */
	char *host; /* of `api`, with its port if it names one */
	char *repo, *token_env, *label_prefix;
	bool loopback;
};

/*
 * Reads the configuration afresh. While sync is off and `origin` names a repository, it fails with
 * ERR_WAITING, and the message is the offer that forge_repository_enable() accepts.
 */
struct forge_repository *forge_repository_open(const struct workspace *workspace, GError **err);
/* That offer for somebody who answers a question, and types no command. The caller frees. */
char *forge_offer_without_advice(const char *message);
/*
 * Turns sync on in the workspace's own file, and trusts that one key. `choices` may hold a
 * `provider` and a `repo`; the rest comes from the configuration and then from `origin`.
 */
struct forge_repository *forge_repository_enable(const struct workspace *workspace,
						 const cJSON *choices, GError **err);
void forge_repository_free(struct forge_repository *repository);
AUTOPTR(ForgeRepository, forge_repository, forge_repository_free)

/* Sets `repo`, and `provider` and `baseUrl` where they are missing, from a git remote's URL. */
bool forge_repository_guess(cJSON *settings, const char *remote);
/* Whether `url` has the scheme, host and port of the API, and so may be sent the token. */
bool forge_repository_owns_url(const struct forge_repository *repository, const char *url);
/* Reads "7", "#7" or the address of an issue in this repository. 0 on failure. */
gint64 forge_repository_issue_number(const struct forge_repository *repository, const char *text,
				     GError **err);
