/* Reads one configuration file and checks it against the table of options. */
#pragma once

#include "config/keys.h"

#define SETTINGS_MAX_SIZE ((size_t)1 << 20)

/*
 * Gives the known keys under their own names and with their own types. A plugin's block, under
 * `config:` or `- insert:`, counts as its content. Unknown keys add to `warnings`.
 */
cJSON *settings_parse(struct span text, const char *file, GPtrArray *warnings, GError **err);
/* The row for a top-level key, or NULL. */
const struct option_row *settings_option(const char *name);
