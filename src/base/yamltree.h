/*
 * YAML read into a cJSON tree.
 *
 * Plain scalars become null, booleans and numbers as in JSON, and json_text() still gives their
 * spelling, so `run: true` can be a command. Refused, with the line: duplicate keys, several
 * documents, and more nesting or nodes than the limits.
 */
#pragma once

#include "base/json.h"

#define YAML_MAX_DEPTH 64
#define YAML_MAX_NODES 2000000

/* An empty document gives an empty object. */
cJSON *yaml_read(struct span text, GError **err);
/* The line, from 1, of a value that yaml_read() made, or of its key. */
int yaml_line(const cJSON *value);
/* Whether the value is JavaScript for DeepSeek Harness to evaluate; its text is the source. */
bool yaml_is_script(const cJSON *value);
