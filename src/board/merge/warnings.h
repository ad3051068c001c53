/* Tells a person what a merge has done to tasks that neither side meant, or could not decide. */
#pragma once

#include "board/board.h"
#include "board/merge/items.h"

/* Call it after items_merge(). It adds to the remarks of `merge`. */
void warnings_add(const struct item_merge *merge);
/* Adds remarks if dependencies or parents on the `merged` board go in a circle. */
void warnings_add_cycles(const struct item_merge *merge, const struct board *merged);
