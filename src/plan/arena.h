/* Keeps what a run's jobs point to. Only the run's own thread adds to it. */
#pragma once

#include "plan/run.h"

struct archive *archive_new(void);
/* A new archive that keeps `below` alive. */
struct archive *archive_above(struct archive *below);

/* Equal texts are kept once. NULL stays NULL. */
const char *archive_text(struct archive *archive, const char *text);
/* These take what they are given. */
const cJSON *archive_json(struct archive *archive, cJSON *value);
const struct plan *archive_plan(struct archive *archive, const struct plan *plan);
/* A copy of `size` bytes. */
const void *archive_copy(struct archive *archive, const void *bytes, size_t size);
