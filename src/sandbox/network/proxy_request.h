/* Reads the head of what a sandboxed command asks of the proxy. No I/O. */
#pragma once

#include "base/net/host_entry.h"
#include "base/json_scan.h"

#define PROXY_LONGEST_HEAD 32768

struct proxy_request {
	struct host_entry target;
	bool is_connect;

	/* The rest is for a request in plain HTTP, such as "GET http://example.test/a". */
	char *method, *path;
	char *headers; /* those to pass on, each with its line end */
	gint64 body_length;
};

/* The length of the head in `bytes`, with its empty line, or 0 if it has not ended yet. */
size_t proxy_request_head_length(struct span bytes);
bool proxy_request_parse(struct proxy_request *request, struct span head, GError **err);
void proxy_request_clear(struct proxy_request *request);
AUTOCLEAR(ProxyRequest, proxy_request, proxy_request_clear)

/*
 * The head to send on for a request in plain HTTP; the caller frees. `proxy_headers` is NULL if it
 * goes to the server itself, and otherwise holds the lines that the next proxy needs.
 */
char *proxy_request_forwarded_head(const struct proxy_request *request, const char *proxy_headers);
