/*
 * A login that stays outside the sandbox. The relay reads its access token from the user's own file
 * for each request, and refreshes it there when it has expired. `login` is a row of `logins` that
 * has `oauth`, which data/agents.yaml describes. Any thread may call this.
 */
#pragma once

#include "base/net/http.h"
#include "base/json.h"

struct oauth_request {
	const cJSON *login;
	const char *url;      /* at which it is refreshed */
	const char *rejected; /* an access token that the provider has just refused, or NULL */
	const struct event *cancel; /* ends the wait for a lock, but never a refresh */
};

struct oauth_access {
	char *token;
	char **headers; /* "Name: value", which go with the token */
};

/* It fails with ERR_USAGE if the user must log in again. No message holds a token. */
bool oauth_get_access(struct http *http, const struct oauth_request *request,
		      struct oauth_access *access, GError **err);
void oauth_access_clear(struct oauth_access *access);
AUTOCLEAR(OauthAccess, oauth_access, oauth_access_clear)
