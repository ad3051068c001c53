/* Asks a server how much it can hold, and which models it has. */
#pragma once

#include "base/net/http.h"
#include "model/endpoint.h"

/* A number is 0 where the server does not give it. */
struct server_capacity {
	gint64 streams;
	gint64 context, output; /* tokens of one request, and of its answer */
	gint64 total_context;	/* tokens of all open requests */
	bool down;		/* the server could not be asked, so ask again later */
};

struct server_capacity probe_server(struct http *http, const struct endpoint *endpoint,
				    const struct event *cancel);
/* Takes from `news` each number that is new or lower. */
void server_capacity_merge(struct server_capacity *known, const struct server_capacity *news);
/* `limits`, lowered to what the server holds. */
struct limits server_capacity_limit(const struct server_capacity *capacity, struct limits limits);

/* The server's models that can chat, in its own order. Free with g_strfreev(). */
char **probe_model_names(struct http *http, const struct endpoint *endpoint,
			 const struct event *cancel, GError **err);
