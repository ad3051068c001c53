/*
 * The workspace's engine lock, which only the process that runs the scheduler holds, and the
 * figures that its holder publishes. The kernel drops the lock when its holder dies, and every
 * change of hands shows as an event in the folder "engine".
 */
#pragma once

#include "board/workspace.h"

#define ENGINE_FOLDER "engine"
/* A dying holder's event comes just before its lock is gone, so look again this much later. */
#define ENGINE_RECHECK_MS 100

struct engine_lock {
	int fd; /* -1 until it is first wanted */
	bool held, waiting;
};

/* Sets `held`, or else `waiting` until engine_lock_release(). Being refused is no failure. */
bool engine_lock_try(struct engine_lock *lock, const struct workspace *w, GError **err);
void engine_lock_release(struct engine_lock *lock, const struct workspace *w);
bool engine_lock_has_waiters(const struct engine_lock *lock);
/* Whether its file has been deleted or moved, so that holding it keeps nobody out. */
bool engine_lock_is_lost(const struct engine_lock *lock, const struct workspace *w);
bool engine_lock_is_held(const struct workspace *w);
/* Makes known, for as long as `lock` is open, that we take up any work that appears. */
void engine_lock_attend(struct engine_lock *lock, const struct workspace *w);
/* Whether the lock is held, or some scheduler stands by to take it. */
bool engine_lock_is_attended(const struct workspace *w);

/* Whether a scheduler has run since the cards were last brought in line, and is gone. */
bool engine_lock_left_cards(const struct workspace *w);
bool engine_lock_forget_cards(const struct workspace *w);

void engine_live_write(const struct workspace *w, const cJSON *live);
cJSON *engine_live_read(const struct workspace *w);
