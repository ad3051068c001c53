/* Finds the block of JSON in a model's answer. */
#pragma once

#include "base/json.h"

/*
 * The last <tag>{...}</tag> block; without any such tag, the last bare or fenced object that has
 * `key`. Text in the model's thinking is ignored. The error says why there is none.
 */
cJSON *answer_json(const char *answer, const char *tag, const char *key, GError **err);
