/* Puts the gateway into a sandboxed command's arguments and environment, if it needs one. */
#pragma once

#include "board/workspace.h"
#include "base/net/network.h"

struct gateway_need {
	const struct workspace *workspace;
	struct network_policy network;
	int scheduler_port; /* as in struct sandbox_spec */
	bool has_launcher;  /* one really starts the command */
};

/* Whether a gateway listens in the sandbox's own network, for which bubblewrap must wait. */
bool gateway_enters_sandbox(const struct gateway_need *need);

void gateway_add_before_launcher(const struct gateway_need *need, GStrvBuilder *argv);
/* This goes after the launcher, and before all that starts the sandbox. */
void gateway_add_after_launcher(const struct gateway_need *need, GStrvBuilder *argv);
/* Moves the user's proxies from `env`, which it takes, to the gateway, and names ours instead. */
char **gateway_set_variables(const struct gateway_need *need, char **env);
