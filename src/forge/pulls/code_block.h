/* Text in the body of a pull request that a forge only shows. */
#pragma once

#include "base/error.h"

/*
 * Appends any text as one Markdown code block, so that it mentions nobody, loads no image and runs
 * no quick action. Long lines are wrapped at spaces. `out` must end at the start of a line.
 */
void code_block_append(GString *out, const char *text);
