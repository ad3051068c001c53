/* Models often send a number, a boolean, a list or an object as a string that holds its JSON. */
#pragma once

#include "base/json.h"

/*
 * Returns a copy of `value` in which each such string, at any depth, has become the type that the
 * JSON Schema `schema` asks for. What does not hold that type stays as it is. NULL gives NULL.
 */
cJSON *json_fit_schema(const cJSON *value, const cJSON *schema);
