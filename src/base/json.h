/*
 * Parses, reads and prints cJSON trees, and avoids cJSON's faults: parsing is strict and its errors
 * give line and column, lone surrogates and NULs become U+FFFD, and what is printed is always valid
 * UTF-8. The getters accept NULL as the object and return borrowed values.
 */
#pragma once

#include "base/json_scan.h"

#include <cJSON.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cJSON, cJSON_Delete)

#define JSON_MAX_VALUES 2000000

cJSON *json_parse(struct span text, GError **err);
/*
 * Use this for text that others wrote, because a tree can take forty times the memory of its text.
 */
cJSON *json_parse_bounded(struct span text, GError **err);
/* A checked string, number or boolean as text that the caller frees; else NULL. */
char *json_span_text(struct span value);
/* The name that a key from scan_member() stands for. The caller frees. */
char *json_key_text(struct span key);

/* These print the value on one line. */
char *json_print(const cJSON *value);
void json_append(GString *out, const cJSON *value);
/* As JSON.stringify(value, null, 2) does; `indent` is the line break and spaces before it. */
void json_append_pretty(GString *out, const cJSON *value, const char *indent);
/* Appends a quoted string, or null if `text` is NULL. */
void json_append_string(GString *out, const char *text);
void json_append_number(GString *out, double number);

/* NULL for a member that is absent or null. */
const cJSON *json_get(const cJSON *object, const char *name);
bool json_has(const cJSON *object, const char *name);
const char *json_string(const cJSON *object, const char *name);
gint64 json_int(const cJSON *object, const char *name, gint64 fallback);
bool json_bool(const cJSON *object, const char *name, bool fallback);
/* A string, number or boolean as text that the caller frees; else NULL. */
char *json_text(const cJSON *value);
/* The items of a list, or a lone value, as texts; others are printed. Free with g_strfreev(). */
char **json_texts(const cJSON *value);

/* These replace a member of the same name. json_set() takes `value`; NULL removes the member. */
void json_set(cJSON *object, const char *name, cJSON *value);
void json_set_string(cJSON *object, const char *name, const char *text);
void json_set_int(cJSON *object, const char *name, gint64 number);
void json_set_bool(cJSON *object, const char *name, bool value);
void json_set_copy(cJSON *object, const char *name, const cJSON *value);
/* Copies every member of `from` into `object`. */
void json_merge(cJSON *object, const cJSON *from);
/* A copy of the object, in which a name that was repeated has only its last value. */
cJSON *json_without_repeats(const cJSON *object);
/* Appends `item`, which it takes, to the list `name`, which it makes if need be. */
void json_push(cJSON *object, const char *name, cJSON *item);

cJSON *json_from_texts(const char *const *list);
/* An object from pairs of name and string, ending with NULL. NULL strings are left out. */
cJSON *json_object(const char *name, ...) G_GNUC_NULL_TERMINATED;
