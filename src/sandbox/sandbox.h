/*
 * The sandbox around everything that a worker or a plan runs: its own process namespace, a clean
 * environment, and only the mounts that are listed. A work copy appears at the workspace's own
 * path. Any thread may use a sandbox.
 */
#pragma once

#include "base/net/network.h"
#include "base/process.h"
#include "git/shadow_repo.h"
#include "sandbox/visible.h"

struct sandbox;

/* `repo` must outlive it. Where bubblewrap cannot start, this fails and says what to do. */
struct sandbox *sandbox_new(const struct shadow_repo *repo, GError **err);
void sandbox_free(struct sandbox *sandbox);
/* Whether MOUNT_LAYERED works on this machine. The first call of this or the next finds out. */
bool sandbox_has_layers(struct sandbox *sandbox);
/* Whether MOUNT_LAYERED_KEPT works too, with its upper folder in the state folder. */
bool sandbox_keeps_layers(struct sandbox *sandbox);

const struct shadow_repo *sandbox_repo(const struct sandbox *sandbox);
/* What every command sees of the host. */
const struct visible *sandbox_visible(const struct sandbox *sandbox);
/* Whether a command that may build can read this path of the host, outside the workspace. */
bool sandbox_shows(struct sandbox *sandbox, const char *path, struct network_policy network);
/* Whether a command gets this variable. */
bool sandbox_passes(const struct sandbox *sandbox, const char *name, struct network_policy network);
/* Whether mounting this path would show something private, such as the home or state folder. */
bool sandbox_forbids(const struct sandbox *sandbox, const char *path);

/* One command to run in the sandbox. */
struct sandbox_spec {
	const char *const *argv;
	const char *files;	     /* the copy's files, or NULL */
	enum mount_kind files_mount; /* MOUNT_READ_ONLY, MOUNT_LAYERED or MOUNT_WRITABLE */
	const char *caches; /* the folder that keeps what it adds to package caches, or NULL */
	bool fills_caches;  /* it, or a command before it, may download packages */
	struct network_policy network;
	/* A port of our own loopback that it reaches under the same number, wherever it runs; or 0.
	 */
	int scheduler_port;
	bool use_launcher;		 /* if one is configured */
	const char *const *env;		 /* more NAME=value; these never appear on a command line */
	const struct mount_list *mounts; /* more mounts, or NULL */
	const struct mount_list *mounts_in_files; /* these come after that of `files`; or NULL */

	/* These are `since` and `report` of a struct limit_order. */
	gint64 writes_since;
	const char *limit_report;
};

/* What to start for a `struct sandbox_spec`. The members are those of `struct command`. */
struct sandbox_command {
	char **argv, **env;
	const char *dir;
	bool queued;
	int renewals; /* see sandbox_renew() */
};

void sandbox_prepare(struct sandbox *sandbox, const struct sandbox_spec *spec,
		     struct sandbox_command *command);
/*
 * A path that is to be covered or mounted may go before bubblewrap reaches it, and then the sandbox
 * does not start. After a start has failed, this prepares the command again. It returns whether
 * that changed it, so that another try is worthwhile.
 */
bool sandbox_renew(struct sandbox *sandbox, const struct sandbox_spec *spec,
		   struct sandbox_command *command);
void sandbox_command_clear(struct sandbox_command *command);
AUTOCLEAR(SandboxCommand, sandbox_command, sandbox_command_clear)
