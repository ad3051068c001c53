/*
 * HTTP with libcurl, which is loaded on first use so that other commands start without it.
 * Redirects are never followed, so a header goes only where the caller sent it. The proxy
 * variables of the environment count, but a request to this machine never goes to a proxy.
 */
#pragma once

#include "base/process.h"

#define HTTP_MAX_BODY ((size_t)64 << 20)

/* Keeps connections open between requests. One thread at a time may use it. */
struct http;

struct http_request {
	const char *method; /* NULL for GET, or POST with a body */
	const char *url;
	const char *const *headers; /* "Name: value" */
	struct span body;
	const struct sink *sink; /* takes a 2xx body as it comes; false from it ends the transfer */
	gint64 silence_limit;	 /* ms without progress; 0 for 60 s */
	const struct event *cancel;
};

struct http_response {
	long status;
	GString *body;	     /* unless the sink took it */
	GHashTable *headers; /* by lower-case name */
};

struct http *http_new(GError **err);
void http_free(struct http *http);
AUTOPTR(Http, http, http_free)

/*
 * Any status is a success. Fails when no whole answer came, with the URL and the cause; `status`
 * is then 0 if not even its head arrived. Clear the response in either case.
 */
bool http_send(struct http *http, const struct http_request *request,
	       struct http_response *response, GError **err);
void http_response_clear(struct http_response *response);
AUTOCLEAR(HttpResponse, http_response, http_response_clear)

const char *http_header(const struct http_response *response, const char *lower_name);
/* The wait in ms that retry-after-ms or Retry-After asks for, or -1. */
gint64 http_retry_after(const struct http_response *response);
