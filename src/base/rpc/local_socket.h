/* Unix stream sockets at paths of any length. Descriptors close on exec, and are -1 on failure. */
#pragma once

#include "base/error.h"

/* Replaces whatever is at `path`. Neither this socket nor those that it accepts block. */
int local_socket_listen(const char *path, GError **err);
int local_socket_accept(int listener);
int local_socket_connect(const char *path, GError **err);
