/*
 * Write scopes. A scope is a path or a glob from the workspace's root, and covers all that is
 * below what it matches. `*` stays within one name and `**` spans folders. No scope covers `.git`
 * or `.dsh`.
 */
#pragma once

#include "base/json.h"

/* The scope in its plain form, which the caller frees, or NULL if it leaves the workspace. */
char *scope_normal(const char *scope, GError **err);
/* `scopes` is a list of plain scopes and `path` is plain too. */
bool scope_covers(const cJSON *scopes, const char *path);
/* False wherever a path might be covered by both. */
bool scope_disjoint(const cJSON *a, const cJSON *b);
