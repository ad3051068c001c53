/*
 * Requests to a repository's API, one at a time. The token goes only to the API's origin, and only
 * a download follows a redirect. After a fault that every request would meet (a refused token, a
 * long rate limit, a dead network, cancelling), later calls fail with the same cause and send
 * nothing.
 */
#pragma once

#include "base/net/http.h"
#include "forge/issue.h"

#define FORGE_PAGE_SIZE 100

/* How a sync tells its caller about progress, and learns that it is cancelled. */
struct observer {
	void (*progress)(const struct observer *observer, const char *line);
	const struct event *cancel;
};

struct forge_client {
	const struct forge_repository *repository;
	const struct observer *observer;
	struct http *http;
	char *token;
	char *issues; /* the address of the repository's issues */
	char *halted; /* why nothing more is sent, or NULL */
	long status;  /* of the last call; 0 without a whole answer */
	int requests;
	int lost_in_a_row; /* requests that got no answer */
	gint64 next_write; /* the earliest time for the next request that writes */
	const char *again; /* in messages, how to repeat what failed: "sync again" */
	struct {
		char *url;
		cJSON *json; /* NULL once another request has been sent */
		gint64 at;
	} last_read;
};

/* Reads the token from the environment. */
struct forge_client *forge_client_new(const struct forge_repository *repository,
				      const struct observer *observer, GError **err);
void forge_client_free(struct forge_client *client);
AUTOPTR(ForgeClient, forge_client, forge_client_free)

/* Writes are a second apart. Waiting before a read keeps that read fresh for the write. */
void forge_client_wait_to_write(const struct forge_client *client);
/* Sends a request that may safely arrive twice. An empty answer is returned as JSON's null. */
cJSON *forge_client_call(struct forge_client *client, const char *method, const char *url,
			 const cJSON *body, GError **err);
/* Sends a POST that must not arrive twice. After a failure it may have taken effect all the same.
 */
cJSON *forge_client_post_once(struct forge_client *client, const char *url, const cJSON *body,
			      GError **err);

/* A write that replaces values which somebody else may be editing. */
struct forge_replacement {
	const char *method, *url;
	/* The fields to send, given what the address holds now. An empty object sends nothing. */
	cJSON *(*fields_for)(const struct forge_replacement *change, const cJSON *present,
			     GError **err);
};
/*
 * Neither service has conditional writes, so this reads the address just before it writes,
 * unless that has just been done. It returns what the address holds afterwards.
 */
cJSON *forge_client_replace(struct forge_client *client, const struct forge_replacement *change,
			    GError **err);
/* Asks GitHub's GraphQL API for fields of the repository. They must use the variable $number. */
cJSON *forge_client_query(struct forge_client *client, gint64 number, const char *fields,
			  GError **err);
/* The bytes at an address of the API. A redirect is followed without the token. */
GString *forge_client_download(struct forge_client *client, const char *url, GError **err);

/* The answer to a GET. It stays zeroed if a conditional request finds no change. */
struct forge_page {
	cJSON *json;
	char *etag; /* may be empty */
	char *next; /* the next page's address, or NULL */
};
void forge_page_clear(struct forge_page *page);
AUTOCLEAR(ForgePage, forge_page, forge_page_clear)
/* With an `etag` that is neither NULL nor empty, the request is conditional. */
bool forge_client_fetch(struct forge_client *client, const char *url, const char *etag,
			struct forge_page *page, GError **err);

/* Whether the last call failed because its subject is deleted, moved or hidden. */
bool forge_client_found_nothing(const struct forge_client *client);

/* For providers: the member `name` of each item, or the item itself if it is a text. */
char **forge_client_names(const cJSON *list, const char *name);
