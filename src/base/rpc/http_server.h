/*
 * An HTTP server on a free port of this machine's loopback. It is libmicrohttpd, which is loaded on
 * first use so that other commands start without it.
 *
 * Each request is read whole and then served on a thread of its own, which may block. Its answer is
 * sent as it is written. A connection beyond the limit is closed at once, and so is one whose
 * request does not end within the limits on size.
 */
#pragma once

#include "base/event.h"
#include "base/json_scan.h"

#define HTTP_SERVER_MAX_CONNECTIONS 32
#define HTTP_SERVER_MAX_BODY ((size_t)64 << 20)
#define HTTP_SERVER_MAX_BODIES ((size_t)256 << 20) /* of all open requests */

/* A request, and the way to answer it. */
struct http_exchange {
	char *method;
	char *target;	     /* the path and the query, as they were sent */
	GHashTable *headers; /* by lower-case name */
	GString *body;
	struct event abandoned; /* raised when the client hangs up, or the server stops */
};

struct http_handler {
	/* Must return soon after `abandoned` is raised. Without an answer the client is cut off. */
	void (*serve)(struct http_handler *handler, struct http_exchange *exchange);
};

struct http_server;

struct http_server *http_server_start(struct http_handler *handler, GError **err);
int http_server_port(const struct http_server *server);
/* Returns once no request is being served. */
void http_server_stop(struct http_server *server);

/* Begins the answer. `headers` has values by name, and is copied. */
void http_exchange_begin(struct http_exchange *exchange, long status, GHashTable *headers);
/* False if the client has gone, or has read nothing for two minutes. */
bool http_exchange_write(struct http_exchange *exchange, struct span bytes);
/* Lets the client see that the answer is not whole. */
void http_exchange_break_off(struct http_exchange *exchange);
