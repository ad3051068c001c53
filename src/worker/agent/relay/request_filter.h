/*
 * Takes out of a request all that could make the provider reach the network for an agent: tools
 * that the provider runs, files that are given by address, and settings that we do not know.
 *
 * Each member is judged by itself, so it does not matter which of two with one name a server
 * heeds. What stays is passed on as it was written. No I/O.
 */
#pragma once

#include "base/json.h"

struct filtered_request {
	GBytes *body;
	GPtrArray *removed; /* what was taken out, in words such as "the tool web_search" */
};

/*
 * `more_members` lists the members that the user allows besides, and may be NULL. It fails for a
 * request that is no JSON object, or that makes no sense without the network. Clear the result in
 * either case.
 */
bool request_filter(struct span body, const cJSON *more_members, struct filtered_request *filtered,
		    GError **err);
void filtered_request_clear(struct filtered_request *filtered);
AUTOCLEAR(FilteredRequest, filtered_request, filtered_request_clear)
