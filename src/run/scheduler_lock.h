/*
 * The workspace's scheduler lock, which only the process that runs the scheduler holds. The kernel
 * drops the lock when its holder dies, and every change of hands shows as an event in
 * SCHEDULER_FOLDER.
 */
#pragma once

#include "board/workspace.h"

#define SCHEDULER_FOLDER "engine"
/* See run/live_figures.h. It is removed whenever the lock changes hands. */
#define SCHEDULER_LIVE_FILE SCHEDULER_FOLDER "/live.json"
/* A dying holder's event comes just before its lock is gone, so look again this much later. */
#define SCHEDULER_RECHECK_MS 100

struct scheduler_lock {
	int fd; /* -1 until it is first wanted */
	bool held, waiting;
};

/* Sets `held`, or else `waiting` until scheduler_lock_release(). Being refused is no failure. */
bool scheduler_lock_try(struct scheduler_lock *lock, const struct workspace *workspace,
			GError **err);
void scheduler_lock_release(struct scheduler_lock *lock, const struct workspace *workspace);
bool scheduler_lock_has_waiters(const struct scheduler_lock *lock);
/* Whether its file has been deleted or moved, so that holding it keeps nobody out. */
bool scheduler_lock_is_lost(const struct scheduler_lock *lock, const struct workspace *workspace);
bool scheduler_lock_is_held(const struct workspace *workspace);
/* Makes known, for as long as `lock` is open, that we take up any work that appears. */
void scheduler_lock_attend(struct scheduler_lock *lock, const struct workspace *workspace);
/* Whether the lock is held, or some scheduler stands by to take it. */
bool scheduler_lock_is_attended(const struct workspace *workspace);

/* Whether a scheduler has run since the cards were last brought in line, and is gone. */
bool scheduler_lock_left_cards(const struct workspace *workspace);
bool scheduler_lock_forget_cards(const struct workspace *workspace);
