/* Changes one value in a YAML text, and leaves its comments, layout and line ends as they are. */
#pragma once

#include "base/json.h"

/*
 * Gives `text` with `value` at `path`, a list of plain names that ends with NULL. Mappings on the
 * way are made where they lack. Returns NULL if the text cannot be read, or if the result would
 * differ in anything else, as when an alias shares the value. The caller frees.
 */
char *yaml_edit_set(const char *text, const char *const *path, const cJSON *value);
