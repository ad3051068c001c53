/* Carries bytes both ways between two sockets. */
#pragma once

#include "base/json_scan.h"

#define SOCKET_COPY_NO_LIMIT G_MAXINT64

/*
 * Returns when both directions have ended, or one has failed. The server is first sent `first`,
 * and then at most `upload_limit` bytes from the client. It closes neither socket.
 */
void socket_copy_both_ways(int client, int server, struct span first, gint64 upload_limit);
