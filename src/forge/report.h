/* Describes what a sync did, for people and as JSON. */
#pragma once

#include "forge/sync.h"

/* Appends results to `text`, and a line for each problem to `problems`. */
void sync_describe(const struct sync *sync, GString *text, GString *problems);
cJSON *sync_json(const struct sync *sync);
/* A field's value on one short line, quoted; the caller frees. */
char *sync_quote(const char *value);
