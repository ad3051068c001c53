/* Gives a model's new text the indentation of the file, where it got that of the old text wrong. */
#pragma once

#include "base/json_scan.h"

/*
 * `found` is whole lines of `file`, which are the lines of `old` but for the white space at their
 * ends. The lines that `new` has in common with `old` come out as the file has them.
 */
GString *reindent(struct span new, struct span old, struct span found, struct span file);
