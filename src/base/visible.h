/* Showing the lines of a diff, from which nothing may be dropped as it is from other text. */
#pragma once

#include "base/json_scan.h"

/*
 * Appends any bytes as text_visible() writes them, NULs included. A carriage return that only ends
 * a line, before a line feed or at the end of `bytes`, is left out.
 */
void visible_append(GString *out, struct span bytes);
