/* Formats a reply as JSON, as plain lines for a pipe, or with tables and colour for a terminal. */
#pragma once

#include "ops/ops.h"

void render_json(GString *out, const struct reply *reply);
void render_text(GString *out, const struct op *op, const struct reply *reply);
