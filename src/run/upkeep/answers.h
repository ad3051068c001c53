/* What stays of a job's log when it is pruned. */
#pragma once

#include "base/error.h"

/*
 * Cuts a log down to the worker's answers: the text that ended a turn, and its very last text.
 * A log without any is removed. False if nothing changed. Nobody may be writing to it.
 */
bool answers_keep_only(const char *log);
