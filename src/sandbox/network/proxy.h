/*
 * Serves one connection from a sandbox, on the calling thread. What is refused or fails is said
 * once on standard error, and so reaches the job's log. None of these closes `client`.
 */
#pragma once

#include "sandbox/network/gateway_order.h"

/* The client asks for a host, by CONNECT or with an http:// address. */
void proxy_serve(const struct gateway_order *order, int client);
/* The client is joined to this port of the host's loopback. */
void proxy_serve_service(int port, int client);
/* Tells a client of the proxy that too many connections are open. It does not wait. */
void proxy_turn_away(int client);

/* Prints a line on standard error, unless it was printed before or too many have been. */
void proxy_report(const char *format, ...) G_GNUC_PRINTF(1, 2);
