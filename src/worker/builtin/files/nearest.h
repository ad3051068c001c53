/* Finds the lines of a file that a model probably meant, when what it quoted is not there. */
#pragma once

#include "base/json_scan.h"

/* The number, from 1, of the line where the text most like `wanted` starts; 0 if none is alike. */
gint64 nearest_line(struct span text, struct span wanted);
