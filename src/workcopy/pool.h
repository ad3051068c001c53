/*
 * The pool in which a process makes its work copies, with its cache of those that jobs share. Any
 * thread may use a pool.
 */
#pragma once

#include "sandbox/sandbox.h"

#include <pthread.h>

struct copy_pool {
	const struct workspace *workspace;
	struct shadow_repo *repo;
	struct sandbox *sandbox;
	struct copy_cache *cache;
};

/* If `snapshot` is not NULL, it takes a snapshot's tree, which is made while the sandbox is tried.
 */
struct copy_pool *copy_pool_open(const struct workspace *workspace, char **snapshot, GError **err);
/* Free its copies first. */
void copy_pool_free(struct copy_pool *pool);
AUTOPTR(CopyPool, copy_pool, copy_pool_free)

/* Removes the copies that dead processes left behind, except those of writers. */
void copy_pool_sweep(const struct workspace *workspace);
/* Whether a writer's copy of this name was left, whole, by a process that died. */
bool copy_survives(const struct workspace *workspace, const char *name);
/* Saves the work in a writer's copy that no job will go on with, and removes the copy. */
void copy_pool_rescue(const struct copy_pool *pool, const char *name);

/* The rest is for copy.c. */

/* The directory of a copy, as files.h describes it. Several copies may share one. */
struct copy_dir {
	char *path, *files, *caches;
	char *key; /* says what it holds, if it is in the cache; else NULL */
	int users; /* guarded by the cache's lock */

	pthread_mutex_t lock; /* held while it is made or prepared */
	bool made, prepared;
	char *fingerprint; /* as it was prepared, if commands take turns to write in it */
};

/* A new path in the pool's temporary folder. The caller frees. */
char *copy_pool_new_path(const struct copy_pool *pool);

/* A writer's directory, which a process that died may have left. Freeing it keeps its files. */
struct copy_dir *copy_dir_of_writer(const struct copy_pool *pool, const char *name);
/* The same for a directory outside the pool. */
struct copy_dir *copy_dir_at(const char *path);
void copy_dir_free(struct copy_dir *dir);

/* A temporary directory that is never shared. End with copy_dir_discard(). */
struct copy_dir *copy_dir_unshared(const struct copy_pool *pool);
/* The cached directory with this key and fewer than `max_users` users, or else a new one. */
struct copy_dir *copy_dir_take(const struct copy_pool *pool, const char *key, int max_users);
/* Leaves a directory in the cache for its next user. */
void copy_dir_give_back(const struct copy_pool *pool, struct copy_dir *dir);
/* Gives up the files of a temporary directory that has no other user, and frees it. */
void copy_dir_discard(const struct copy_pool *pool, struct copy_dir *dir);
