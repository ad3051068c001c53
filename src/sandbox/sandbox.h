/*
 * The bubblewrap command line around everything that a worker or a plan runs: its own process
 * namespace, a clean environment, and an allowlist of mounts from data/sandbox.yaml. A work copy
 * appears at the workspace's own path. Any thread may use a sandbox.
 */
#pragma once

#include "base/process.h"
#include "git/shadow_repo.h"

struct sandbox;

/* Fails, saying how to mend it, where bubblewrap cannot start. */
struct sandbox *sandbox_new(const struct vault *vault, GError **err);
void sandbox_free(struct sandbox *sandbox);
/* Whether SEE_LAYERED works here. The first call finds out. */
bool sandbox_has_layers(struct sandbox *sandbox);

/* Whether every cell has this path, and whether a cell must never be given it. */
bool sandbox_shows(const struct sandbox *sandbox, const char *path);
bool sandbox_forbids(const struct sandbox *sandbox, const char *path);

enum sight {
	SEE_READ_ONLY,
	SEE_LAYERED, /* writes go to a layer that is thrown away */
	SEE_WRITABLE,
};

struct cell {
	const char *const *argv;
	const char *folder; /* the copy's files */
	enum sight sight;
	const char *caches; /* where what it adds to package caches is kept, or NULL */
	bool fetches;	    /* it, or a command before it, fills those caches */
	bool network;
	bool launched;		   /* start it through the configured launcher */
	const char *const *env;	   /* more NAME=value; these never appear on a command line */
	const char *const *mounts; /* more bubblewrap arguments */
};

struct launch {
	char **argv, **env;
	const char *dir;
	bool queued; /* for `struct command` */
};

void sandbox_prepare(struct sandbox *sandbox, const struct cell *cell, struct launch *launch);
void launch_clear(struct launch *launch);
AUTOCLEAR(Launch, launch, launch_clear)
