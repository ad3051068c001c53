/* Asks a local server how much it can hold. */
#pragma once

#include "base/http.h"
#include "model/endpoint.h"

/* A number is 0 where the server does not give it. */
struct server_capacity {
	gint64 streams, context;
	bool down; /* the server could not be asked, so ask again later */
};

struct server_capacity probe_server(struct http *http, const struct endpoint *endpoint,
				    const struct event *cancel);
