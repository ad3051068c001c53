/* The data file of the dsh-orchestra plugin: its boards become plans, and its knowledge rules. */
#pragma once

#include "board/import/import.h"
#include "board/workspace.h"

bool orchestra_recognise(struct span text);
/*
 * `import` is on the transaction's board. Rules of level 1 are saved to the user's file at once,
 * when nothing else can fail.
 */
bool orchestra_import(const struct workspace *w, struct transaction *t, struct import *import,
		      struct span text, GError **err);
