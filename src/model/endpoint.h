/* A configured model, and the server that has it. */
#pragma once

#include "plan/admit.h"

struct endpoint {
	const char *name;
	cJSON *settings; /* its preset, overlaid with its entry */
	char *base_url;	 /* without a final slash */
	const char *model, *key_variable;
	struct limits limits;
};

/* The key, or NULL if it needs none or the variable is not set. The caller frees. */
char *endpoint_key(const struct endpoint *endpoint);
/* Sets `usage->cost` from the configured prices, if there are any. */
void endpoint_price(const struct endpoint *endpoint, struct usage *usage);
