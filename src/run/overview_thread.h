/*
 * Follows the workspace's files and configuration on a thread of its own, whoever writes them, and
 * hands out overviews that never change. While nothing changes it makes no system call.
 */
#pragma once

#include "base/watch.h"
#include "run/overview.h"

struct overview_thread;

/* The first overview is ready when this returns. The workspace must outlive the overview thread. */
struct overview_thread *overview_thread_new(const struct workspace *workspace, GError **err);
void overview_thread_free(struct overview_thread *overview_thread);
AUTOPTR(OverviewThread, overview_thread, overview_thread_free)

/* Readable while there is an overview to take. */
int overview_thread_fd(const struct overview_thread *overview_thread);
/* The newest overview, which the caller frees, or NULL if nothing changed since the last. */
struct overview *overview_thread_take(struct overview_thread *overview_thread);
/* Asks for a new overview, even if nothing has changed. */
void overview_thread_renew(struct overview_thread *overview_thread);
/* Keeps a plan in the overviews even when it ended long ago. */
void overview_thread_include(struct overview_thread *overview_thread, const char *plan);

/* A watch on the store, the open journals and the scheduler's folder. */
struct watch *workspace_watch(const struct workspace *workspace, GError **err);
