/*
 * The caches that a project's tools keep outside it, by data/caches.yaml. Commands start with what
 * the user has in them, and never write to the user's own.
 */
#pragma once

#include "sandbox/visible.h"

struct cache_list;

/* Those of the kinds of project that the last snapshot holds, at any depth. */
struct cache_list *caches_find(const struct shadow_repo *repo, const struct visible *visible);
void caches_free(struct cache_list *caches);

/* Whether the path is in one of them. */
bool caches_have(const struct cache_list *caches, const char *path);
/* Whether the user has any of them, so that it matters whether layers work. */
bool caches_any_exists(const struct cache_list *caches);

struct cache_use {
	const char *folder; /* keeps what the command adds; with NULL that is thrown away */
	bool downloads;	    /* it, or a command before it, may download packages */
	bool layered;	    /* layered mounts of both kinds work */
};
void caches_add_mounts(const struct cache_list *caches, const struct cache_use *use,
		       struct mount_list *mounts);
