/*
 * What every sandbox of a workspace sees of the host: the system's folders and the user's
 * toolchains, as data/sandbox.yaml lists them. Any thread may use a view.
 */
#pragma once

#include "base/net/network.h"
#include "sandbox/visible.h"

struct host_view {
	struct visible *always;
	struct visible *with_network; /* what only commands that have the network see besides */
};

void host_view_init(struct host_view *view, const struct shadow_repo *repo);
void host_view_clear(struct host_view *view);

void host_view_add_mounts(const struct host_view *view, struct network_policy network,
			  struct mount_list *mounts);
