/*
 * The sockets that servers on this machine have bound to paths. A read-only mount does not keep a
 * command from connecting to one, and they may be anywhere in a folder too large to search.
 */
#pragma once

#include "base/error.h"

/* Returns their paths as they were bound, each once. Free with g_strfreev(). */
char **sockets_bound(void);
