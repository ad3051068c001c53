/* Unix sockets, at paths of any length. Descriptors close on exec, and are -1 on failure. */
#pragma once

#include "base/error.h"

/* Replaces whatever is at `path`. Neither this socket nor those that it accepts block. */
int local_socket_listen(const char *path, GError **err);
int local_socket_accept(int listener);
int local_socket_connect(const char *path, GError **err);

#define LOCAL_SOCKET_MAX_FDS 4

/* These pass up to that many descriptors in one message. Both sides must give the same count. */
bool local_socket_send_fds(int socket, const int *fds, size_t count);
bool local_socket_receive_fds(int socket, int *fds, size_t count);
