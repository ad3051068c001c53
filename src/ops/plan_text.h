/* Reads a plan in any of the forms that people and models write. */
#pragma once

#include "base/json.h"

/* The text is JSON, YAML, or a model's answer with an <orchestra-plan> block. The caller frees. */
cJSON *plan_text_parse(const char *text, GError **err);
