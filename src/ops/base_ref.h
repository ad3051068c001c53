/* The `base` of `plan` and `dispatch`. */
#pragma once

#include "ops/ops.h"

/* Sets `commit`, which the caller frees, to what `ref` means now. A NULL ref leaves it alone. */
bool base_ref_resolve(const struct session *session, const char *ref, char **commit, GError **err);
