/* Decides to which addresses a listed name may lead. No I/O. */
#pragma once

#include "base/net/host_entry.h"

#include <netinet/in.h>

enum address_kind {
	ADDRESS_ELSEWHERE, /* the only kind that a name may lead to; private ranges are among it */
	ADDRESS_THIS_MACHINE,
	ADDRESS_LINK_LOCAL,
	ADDRESS_METADATA, /* where a cloud hands out its machine's credentials */
	ADDRESS_MULTICAST,
};

/* Every address is held as IPv6, into which one of IPv4 is mapped. False for another family. */
bool address_from_socket(const struct sockaddr *socket_address, struct in6_addr *address);
bool address_from_text(const char *text, struct in6_addr *address);

/* `own` are the addresses of this machine's interfaces. */
enum address_kind address_classify(const struct in6_addr *address, const struct in6_addr *own,
				   size_t own_count);
/* Such as "this machine". */
const char *address_kind_name(enum address_kind kind);

/*
 * Whoever owns a name decides where it leads. So it may lead into a private network only if it
 * looks private, as "wiki.lan" does, or if `private_hosts` lists the name or the address.
 */
bool address_suits_name(const struct host_entry *address, const struct host_entry *name,
			const char *const *private_hosts);
