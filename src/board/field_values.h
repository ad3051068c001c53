/* Checks the values that are given for a task's fields, before board/edit.c stores them. */
#pragma once

#include "base/json.h"

/*
 * Gives each field the form in which it is stored. `old` is the task as it is now, from whose lists
 * removeTags and removeDependsOn take items; it is NULL for a new task.
 */
bool fields_check_values(cJSON *fields, const cJSON *old, GError **err);
