/*
 * What every sandbox of a workspace sees of the host: the system's folders and the user's
 * toolchains, as data/sandbox.yaml lists them. Any thread may use a view.
 */
#pragma once

#include "base/network.h"
#include "git/shadow_repo.h"
#include "sandbox/mount.h"

struct host_view;

struct host_view *host_view_new(const struct shadow_repo *repo);
void host_view_free(struct host_view *view);

void host_view_add_mounts(const struct host_view *view, struct network_policy network,
			  struct mount_list *mounts);
/* The user's package caches that this project's commands use. Some may not exist. */
const GPtrArray *host_view_caches(const struct host_view *view);

/* See sandbox_shows() and sandbox_forbids(). */
bool host_view_shows(const struct host_view *view, const char *path);
bool host_view_forbids(const struct host_view *view, const char *path);
