/*
 * One entry of a list of hosts: a name, "*.suffix" or an address, and after a colon a port if that
 * is not 443. Nothing here looks a name up or connects.
 */
#pragma once

#include "base/error.h"

struct host_entry {
	char *host; /* in lower case, without a final dot or brackets */
	int port;
	bool is_address;
};

/* Fails for anything else, such as a URL or an address in an unusual spelling. */
bool host_entry_parse(struct host_entry *entry, const char *text, int default_port);
void host_entry_clear(struct host_entry *entry);
AUTOCLEAR(HostEntry, host_entry, host_entry_clear)

/* Each entry has one such spelling. The caller frees. */
char *host_entry_format(const struct host_entry *entry);
/* That spelling of `text`, or NULL if it is no entry. The caller frees. */
char *host_entry_normal(const char *text);

/* Whether a list allows `wanted`. "*.suffix" covers names that end in ".suffix", and no address. */
bool host_entry_is_listed(const struct host_entry *wanted, const char *const *list);

/* Reads a port, from 1 to 65535. */
bool host_port_parse(const char *text, int *port);
