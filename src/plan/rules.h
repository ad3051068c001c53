/* Rules, as lists of {id, level, text, builtIn?, enabled?}. No I/O. */
#pragma once

#include "plan/plan.h"

#define RULE_LEVELS 4

/*
 * The built-in rules as changed by `user` (level 1) and `board` (the other levels), with theirs,
 * by level. An entry with `removed` takes a built-in rule of level 2 away.
 */
cJSON *rules_merge(const cJSON *user, const cJSON *board);
const cJSON *rules_find(const cJSON *rules, const char *id);
/* Whether the rule goes into the brief of a task with these fields. */
bool rule_applies(const cJSON *rule, const cJSON *task);
