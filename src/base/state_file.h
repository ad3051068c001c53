/* Whole files of our own in the state folder, which count as empty if they cannot be read. */
#pragma once

#include "base/file.h"
#include "base/json.h"

/* The content, which is empty if the file cannot be read. The caller frees. */
GString *state_file_read(const char *path);
/* NULL if the file is missing or damaged. The caller frees. */
cJSON *state_file_read_json(const char *path);
/* As file_save(), with the value on one line. */
bool state_file_save_json(const char *path, const cJSON *json, enum durability durability,
			  GError **err);
