/*
 * What a gateway is to do. It travels in a variable, because that crosses a launcher and, unlike a
 * command line, is hidden from other users. The gateway keeps the variable from the sandbox.
 */
#pragma once

#include "base/net/network.h"
#include "sandbox/network/dial.h"

#define GATEWAY_VARIABLE "DSHBOARD_GATEWAY"
/* Starts each line in which the gateway says on stderr what it has refused. */
#define GATEWAY_REPORT "dshboard: "

/* Its strings are borrowed or interned. */
struct gateway_order {
	struct network_policy network;
	struct user_proxies proxies;
	const char *hosts_folder; /* as in allowed_hosts.h */
	int proxy_port;		  /* in the sandbox; 0 if it needs no proxy */
	int scheduler_port;	  /* as in struct sandbox_spec */
	bool has_own_network;	  /* bubblewrap makes a network namespace */
	bool has_launcher;
	const char *scheduler_network; /* from gateway_order_this_network() */
};

/* The caller frees. */
char *gateway_order_encode(const struct gateway_order *order);
bool gateway_order_decode(struct gateway_order *order, const char *text, GError **err);

/* A text that is equal in two processes just if they share their loopback. It is interned. */
const char *gateway_order_this_network(void);
