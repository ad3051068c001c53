/*
 * Keeps the values that lost a conflict, so that `sync restore` can bring them back. Tasks are
 * named by their binding_key(). These functions need no lock.
 */
#pragma once

#include "forge/merge.h"

/* Writes nothing if `values` is empty. */
bool conflicts_add(const struct workspace *workspace, const char *key,
		   const struct conflict_values *values, GError **err);
/*
 * The values that lost the task's last conflict, as fields for edit_change(). If `field` is given,
 * only the last value that this field lost. NULL if there is none.
 */
cJSON *conflicts_last(const struct workspace *workspace, const char *key, const char *field);
