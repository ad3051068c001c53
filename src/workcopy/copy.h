/*
 * Work copies. A copy is a tree of the shadow repository as files in the state folder, made when it
 * is first needed. Readers share one, and the files of one that is given up are used again for the
 * next. A copy pool, which is where they are made, may be used by any thread, and a copy by one.
 */
#pragma once

#include "sandbox/exec.h"

struct copy_pool {
	const struct workspace *workspace;
	struct shadow_repo *repo;
	struct sandbox *sandbox;
	struct copy_cache *cache; /* the shared copies */
};

/* With `snapshot`, it also takes one, while the sandbox is tried. */
struct copy_pool *copy_pool_open(const struct workspace *workspace, char **snapshot, GError **err);
/* Free its copies first. */
void copy_pool_free(struct copy_pool *pool);
AUTOPTR(CopyPool, copy_pool, copy_pool_free)
/* Removes what processes that have died left behind, except writers' copies. */
void copy_pool_sweep(const struct workspace *workspace);

/* Saves the work in a writer's copy that no job will go on with, and removes the copy. */
void copy_pool_rescue(const struct copy_pool *pool, const char *name);

enum copy_use {
	COPY_TO_READ,  /* shared and read-only */
	COPY_TO_RUN,   /* one command may build in it */
	COPY_TO_CHECK, /* several may, one after another */
	COPY_TO_WRITE, /* kept under its name until copy_discard(), so it outlives a crash */
};

struct copy_order {
	enum copy_use use;
	const char *tree;
	const char *name;	 /* for COPY_TO_WRITE */
	const cJSON *copy_setup; /* {setup?, copyIgnored?} */
	struct job_log *log;	 /* takes what its commands print */
	const struct event *cancel;
	/* Its task's. Without the network, `setup`, which always has it, sees no worker's files. */
	struct network_policy network;
};

struct copy;

struct copy *copy_new(struct copy_pool *pool, const struct copy_order *order);
void copy_free(struct copy *copy);
AUTOPTR(Copy, copy, copy_free)
/* Whether a writer's copy of this name was left, whole, by a process that died. */
bool copy_survives(const struct workspace *workspace, const char *name);
/* Gives up a writer's files. Save its work first. */
void copy_discard(struct copy *copy);

/* Where its files are; the first call makes them. */
const char *copy_folder(struct copy *copy, GError **err);
/* Makes it ready for commands, and fills in the sandbox's folder, sight and caches. */
bool copy_prepare(struct copy *copy, struct sandbox_spec *request, GError **err);

enum run_place {
	RUN_HERE,
	RUN_BY_LAUNCHER, /* if one is configured */
};
/* Runs a shell command by exec_run(), and shows it and its output in the log. */
bool copy_shell(struct copy *copy, const char *script, enum run_place where,
		struct exec_result *outcome, GError **err);
/* Runs one of our own commands, which only reads, without showing it. */
bool copy_look(struct copy *copy, const char *const *argv, struct exec_result *outcome,
	       GError **err);

/* The tree that a writer's files now are. `ignored` takes the new paths that git ignores. */
char *copy_collect(struct copy *copy, cJSON *ignored, GError **err);
