/* A file as git leaves it after a conflict, with both sides between markers. */
#pragma once

#include "board/merge/matching.h"

bool conflict_is_in(struct span text);
/* The file as one side had it, as far as the markers say. The caller unrefs. */
GBytes *conflict_side(struct span text, enum version side);
