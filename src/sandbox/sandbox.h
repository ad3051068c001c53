/*
 * The bubblewrap command line around everything that a worker or a plan runs: its own process
 * namespace, a clean environment, and an allowlist of mounts from data/sandbox.yaml. A work copy
 * appears at the workspace's own path. Any thread may use a sandbox.
 */
#pragma once

#include "base/network.h"
#include "base/process.h"
#include "git/shadow_repo.h"

struct sandbox;

/* Fails, saying how to mend it, where bubblewrap cannot start. */
struct sandbox *sandbox_new(const struct shadow_repo *repo, GError **err);
void sandbox_free(struct sandbox *sandbox);
/* Whether MOUNT_LAYERED works here. The first call finds out. */
bool sandbox_has_layers(struct sandbox *sandbox);

/* Whether every sandbox has this path, and whether a sandbox must never be given it. */
bool sandbox_shows(const struct sandbox *sandbox, const char *path);
bool sandbox_forbids(const struct sandbox *sandbox, const char *path);

enum mount_mode {
	MOUNT_READ_ONLY,
	MOUNT_LAYERED, /* writes go to a layer that is thrown away */
	MOUNT_WRITABLE,
};

struct sandbox_spec {
	const char *const *argv;
	const char *folder; /* the copy's files */
	enum mount_mode mount_mode;
	const char *caches; /* where what it adds to package caches is kept, or NULL */
	bool fetches;	    /* it, or a command before it, fills those caches */
	struct network_policy network;
	bool launched;		   /* start it through the configured launcher */
	const char *const *env;	   /* more NAME=value; these never appear on a command line */
	const char *const *mounts; /* more bubblewrap arguments */
};

struct sandbox_command {
	char **argv, **env;
	const char *dir;
	bool queued; /* for `struct command` */
};

void sandbox_prepare(struct sandbox *sandbox, const struct sandbox_spec *request,
		     struct sandbox_command *launch);
void sandbox_command_clear(struct sandbox_command *launch);
AUTOCLEAR(SandboxCommand, sandbox_command, sandbox_command_clear)
