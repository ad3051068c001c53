/* Keeps what a run's jobs point to. Only the run's own thread adds to it. */
#pragma once

#include "plan/run.h"

struct arena *arena_new(void);
/* A new arena that keeps `below` alive. */
struct arena *arena_above(struct arena *below);

/* Equal texts are kept once. NULL stays NULL. */
const char *arena_text(struct arena *arena, const char *text);
/* These take what they are given. */
const cJSON *arena_json(struct arena *arena, cJSON *value);
const struct plan *arena_plan(struct arena *arena, const struct plan *plan);
/* A copy of `size` bytes. */
const void *arena_copy(struct arena *arena, const void *bytes, size_t size);
