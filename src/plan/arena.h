/*
 * An arena keeps what a run's jobs point to. It only grows, and nothing in it changes, so other
 * threads may read it while they hold a reference. Only the run's own thread adds to it.
 */
#pragma once

#include "base/json.h"

struct arena;

struct arena *arena_new(void);
/* A new arena that keeps `below` alive. */
struct arena *arena_above(struct arena *below);
struct arena *arena_ref(struct arena *arena);
/* Whether it has a reference besides the caller's, as from an arena above it. */
bool arena_is_shared(const struct arena *arena);
void arena_unref(struct arena *arena);
AUTOPTR(Arena, arena, arena_unref)

/* A copy of the text. Equal texts are kept once, and NULL stays NULL. */
const char *arena_text(struct arena *arena, const char *text);
/* A copy of `size` bytes. */
const void *arena_copy(struct arena *arena, const void *bytes, size_t size);
/* Takes `object`, which may be NULL, and calls `release` on it when the arena goes. */
void arena_keep(struct arena *arena, void *object, GDestroyNotify release);
/*
 * A copy of the tree in one block, which takes half the memory of a usual tree. It must not be
 * given to a function that changes or deletes values.
 */
cJSON *arena_json(struct arena *arena, const cJSON *json);
