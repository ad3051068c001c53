/* The terminal interface. */
#pragma once

#include "base/error.h"

/*
 * Runs until the person quits, and then for as long as work is kept going in the background. The
 * terminal is restored before that. It forks (see foreground.h), so no other thread may be running.
 */
bool tui_run(const char *dir, const char *extra_config, GError **err);
