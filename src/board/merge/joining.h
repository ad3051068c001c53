/* Joins two changes to one list or text. The result is the same whichever side is ours. */
#pragma once

#include "board/merge/matching.h"

/*
 * The texts that neither side removed, and then those that either added. It borrows them. Texts of
 * the same JSON value count as one, which is spelled as our side spells it.
 */
GPtrArray *join_sets(const GPtrArray *const sets[VERSION_COUNT]);

/* These take three JSON values, and return NULL if those cannot be joined. The caller frees. */
cJSON *join_lists(const struct span values[VERSION_COUNT]);
/* Each side may have added lines anywhere, and changed or removed those that the other did not. */
cJSON *join_texts(const struct span values[VERSION_COUNT]);
