/*
 * The servers to which an agent's requests are relayed, and the keys that it must not see. They are
 * found in the user's settings, at the places that `providers` in the agent's entry names.
 */
#pragma once

#include "worker/agent/relay/settings.h"

/* Every token starts so. */
#define RELAY_TOKEN_PREFIX "dshboard-token-"

struct provider_key {
	char *key;
	char *token; /* that the agent gets in its stead */

	/* For the access token of a login, whose present value oauth.h gives; else NULL. */
	const cJSON *login;
	char *refresh_url;
};

struct model_provider {
	char *url;	       /* the real base URL */
	char *token;	       /* the path of the base URL that the agent gets */
	GPtrArray *keys;       /* of struct provider_key, borrowed: those that go to this server */
	const cJSON *paths;    /* expressions for more paths that are relayed, or NULL */
	const cJSON *members;  /* more members of a request that are passed on, or NULL */
	char *account_path;    /* see `forAccount` in data/agents.yaml; else NULL */
	char *name;	       /* what the "*" of its places stands for, or NULL */
	GPtrArray *url_places; /* of borrowed texts */
};

struct providers {
	struct agent_settings *settings; /* with each key replaced by its token */
	GPtrArray *list;		 /* of struct model_provider */
	GPtrArray *keys;		 /* of struct provider_key, also those without a provider */
	GPtrArray *notices;		 /* for the log, about keys that cannot be used */
};

/* Reads the user's settings. `agent` is its entry, and must outlive the result. */
struct providers *providers_find(const cJSON *agent);
void providers_free(struct providers *providers);
AUTOPTR(Providers, providers, providers_free)

/* Changes each provider's URL in `settings` to that of a relay on this port. */
void providers_redirect(struct providers *providers, int port);
/* The keys that are long enough to be told from other text. Free with g_strfreev(). */
char **providers_secrets(const struct providers *providers);
/* Replaces one key with its token, if it is that long. */
void provider_key_hide(const struct provider_key *key, GString *text);
/* Replaces each of them. */
void providers_hide_keys(const struct providers *providers, GString *text);
