/* A configured model, and the server that has it. */
#pragma once

#include "model/preset.h"
#include "plan/admit.h"

/* The wire format that a server speaks. */
enum endpoint_api {
	API_CHAT,      /* OpenAI's chat completions, which most servers copy */
	API_RESPONSES, /* OpenAI's Responses */
	API_MESSAGES,  /* Anthropic's Messages */
};

/* The prices of a million tokens. */
struct endpoint_prices {
	bool known;
	double input, cached, cache_write, output;
};

/* It owns all of its members. preset.h explains those that come from a preset. */
struct endpoint {
	char *name;
	enum endpoint_api api;
	char *base_url; /* without a final slash or a query */
	char *query;	/* of the URL that was given, such as "?api-version=1"; else empty */
	char *model;
	char *key_variable;    /* may be NULL */
	char *key_header;      /* NULL to send the key as a bearer token */
	char *cap_field;       /* NULL for the wire format's usual one */
	char *reasoning_field; /* NULL if reasoning is not sent back */
	cJSON *body; /* members to add to each request, which only the server understands */
	enum endpoint_probe probe;
	bool local; /* its limits start from those for one consumer GPU */
	struct endpoint_prices prices;
	struct limits limits;
	/* The same server in chat completions, if it may lack the route of `api`; else NULL. */
	struct endpoint *as_chat;
};

/* Overlays a preset with `entry`, which is from `models` in the config and may be NULL. */
void endpoint_init(struct endpoint *endpoint, const struct config *config, const char *name,
		   const cJSON *entry);
void endpoint_clear(struct endpoint *endpoint);
/* Whether `name` is a preset with a usual URL, so that it works without an entry. */
bool endpoint_preset_has_url(const char *name);

/* The URL of a route, such as "/models", with the endpoint's query. The caller frees. */
char *endpoint_url(const struct endpoint *endpoint, const char *route);
/* The route of the endpoint's wire format, such as "/responses". */
const char *endpoint_route(const struct endpoint *endpoint);

/* The key, or NULL if it needs none or the variable is not set. The caller frees. */
char *endpoint_key(const struct endpoint *endpoint);
/* The HTTP headers of a request, with the key if there is one. Free with g_strfreev(). */
char **endpoint_headers(const struct endpoint *endpoint);
/* Sets `usage->cost` from the configured prices, if there are any. */
void endpoint_price(const struct endpoint *endpoint, struct usage *usage);
