/*
 * What one process of an agent gets in place of the user's keys, and what serves it meanwhile.
 *
 *	credentials_new(), then agent_home_prepare() with its `secrets`, then credentials_install()
 */
#pragma once

#include "worker/agent/relay/logins.h"
#include "worker/agent/relay/relay.h"

struct credentials {
	struct worker_context *work;
	struct providers *providers;
	char **secrets; /* the keys that must be in no file of the agent */
	struct meter *meter;
	struct relay *relay;	      /* NULL if nothing is relayed */
	struct shared_logins *logins; /* NULL if the agent holds no login */
};

struct credentials *credentials_new(struct worker_context *work);
/* Call this after the agent has ended. Its tokens are then worth nothing. */
void credentials_free(struct credentials *credentials);
AUTOPTR(Credentials, credentials, credentials_free)

/* Starts the relay, and writes URLs, tokens and the present login into the agent's copies. */
bool credentials_install(struct credentials *credentials, GError **err);
/* Takes NAME=value pairs, and returns them with URLs and tokens. Free with g_strfreev(). */
char **credentials_variables(const struct credentials *credentials, char **given);

/* Whether the user has a login, be it shared or withheld. */
bool credentials_have_login(const struct credentials *credentials);

/* These read the user's settings, and need no attempt. */

/* Whether the agent, and its provider for it, may reach every host. */
bool credentials_have_whole_network(const struct worker_context *work);
/* As network_of_agent(), with the hosts that the agent needs for the user's logins. */
struct network_policy credentials_network(const cJSON *agent);
/* Why the agent's tokens are not, or not all, counted by the relay; or NULL. */
const char *credentials_why_unmetered(const cJSON *agent);
