/* What a command line needs to know of an operation, beyond ops.h. */
#pragma once

#include "ops/ops.h"

/* The argument that "--flag", "--flag=VALUE", "-f" or "-fVALUE" names, or NULL. */
const struct arg *op_find_flag(const struct op *op, const char *word);
/* The flag whose value is the word after `word`, or NULL. */
const struct arg *op_flag_awaiting_value(const struct op *op, const char *word);
/* Whether it may take long, and so heeds `session.cancel`. The others can simply be killed. */
bool op_waits(const struct op *op);
