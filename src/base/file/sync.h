/* Makes many files or folders survive the loss of power. */
#pragma once

#include "base/error.h"

/* A sync mostly waits for the disk, so several are under way at once. None may be a symlink. */
bool file_sync_all(const GPtrArray *paths, GError **err);
