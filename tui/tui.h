/* The terminal interface. */
#pragma once

#include "base/error.h"

/* Runs until the person quits. The terminal is restored before it returns. */
bool tui_run(const char *dir, const char *extra_config, GError **err);
