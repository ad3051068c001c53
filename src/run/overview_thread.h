/*
 * Follows the workspace's files on a thread of its own, whoever writes them, and hands out
 * overviews that never change. While nothing changes it makes no system call.
 */
#pragma once

#include "base/watch.h"
#include "run/overview.h"

struct follower;

/* The first overview is ready when this returns. The workspace must outlive the follower. */
struct follower *follower_new(const struct workspace *workspace, GError **err);
void follower_free(struct follower *follower);
AUTOPTR(Follower, follower, follower_free)

/* Readable while there is an overview to take. */
int follower_fd(const struct follower *follower);
/* The newest overview, which the caller frees, or NULL if nothing changed since the last. */
struct overview *follower_take(struct follower *follower);
/* Keeps a plan in the overviews even when it ended long ago. */
void follower_include(struct follower *follower, const char *plan);

/* A watch on the store, the open journals and the engine's folder. */
struct watch *follow_watch(const struct workspace *workspace, GError **err);
