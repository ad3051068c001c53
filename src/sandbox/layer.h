/* The upper folder of a MOUNT_LAYERED_KEPT, as seen from outside. It must not be mounted now. */
#pragma once

#include "base/error.h"

/* Makes the file or folder at `path`, from `lower`, seem not to exist. */
bool layer_hide(const char *lower, const char *upper, const char *path, GError **err);
/* Whether commands have removed all that `lower` holds, and have put nothing in its place. */
bool layer_is_emptied(const char *lower, const char *upper);
/* The kernel refuses a work folder that a volatile overlay has used, until this has emptied it. */
void layer_clear_work(const char *work);
