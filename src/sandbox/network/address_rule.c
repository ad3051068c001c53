#include "sandbox/network/address_rule.h"

#include "base/net/host.h"

#include <arpa/inet.h>
#include <string.h>

#define IPV4_AT 12 /* the byte at which a mapped address starts */
#define IPV4_BITS (8 * IPV4_AT)

static const struct {
	const char *start;
	int bits;
	enum address_kind kind;
} refused_ranges[] = {
	{ "0.0.0.0", IPV4_BITS + 8, ADDRESS_THIS_MACHINE },
	{ "127.0.0.0", IPV4_BITS + 8, ADDRESS_THIS_MACHINE },
	{ "169.254.0.0", IPV4_BITS + 16, ADDRESS_LINK_LOCAL },
	{ "224.0.0.0", IPV4_BITS + 4, ADDRESS_MULTICAST },
	{ "255.255.255.255", 128, ADDRESS_MULTICAST },
	{ "100.100.100.200", 128, ADDRESS_METADATA }, /* Alibaba */
	{ "168.63.129.16", 128, ADDRESS_METADATA },   /* Azure */
	{ "192.0.0.192", 128, ADDRESS_METADATA },     /* Oracle */
	{ "fd00:ec2::", 32, ADDRESS_METADATA },	      /* Amazon */
	{ "fd20:ce::254", 128, ADDRESS_METADATA },    /* Google */
	{ "::", 127, ADDRESS_THIS_MACHINE },
	{ "fe80::", 10, ADDRESS_LINK_LOCAL },
	{ "ff00::", 8, ADDRESS_MULTICAST },
};

/* An address in one of these ranges stands for the IPv4 address at the byte `ipv4_at`. */
static const struct {
	const char *start;
	int bits, ipv4_at;
} ranges_that_hold_ipv4[] = {
	{ "::", 96, IPV4_AT },		 /* IPv4-compatible */
	{ "::ffff:0:0:0", 96, IPV4_AT }, /* IPv4-translated */
	{ "64:ff9b::", 32, IPV4_AT },	 /* NAT64 */
	{ "2002::", 16, 2 },		 /* 6to4 */
};

static struct in6_addr map_ipv4(const void *bytes)
{
	struct in6_addr mapped = { .s6_addr = { [IPV4_AT - 2] = 0xff, [IPV4_AT - 1] = 0xff } };

	memcpy(&mapped.s6_addr[IPV4_AT], bytes, sizeof(struct in_addr));
	return mapped;
}

bool address_from_socket(const struct sockaddr *socket_address, struct in6_addr *address)
{
	if (socket_address->sa_family == AF_INET)
		*address = map_ipv4(&((const struct sockaddr_in *)socket_address)->sin_addr);
	else if (socket_address->sa_family == AF_INET6)
		*address = ((const struct sockaddr_in6 *)socket_address)->sin6_addr;
	else
		return false;
	return true;
}

bool address_from_text(const char *text, struct in6_addr *address)
{
	struct in_addr ipv4;

	if (inet_pton(AF_INET, text, &ipv4) != 1)
		return inet_pton(AF_INET6, text, address) == 1;
	*address = map_ipv4(&ipv4);
	return true;
}

static bool is_in_range(const struct in6_addr *address, const char *start_text, int bits)
{
	const size_t whole_bytes = (size_t)bits / 8;
	struct in6_addr start;

	if (!address_from_text(start_text, &start))
		g_error("%s is no address", start_text);
	if (memcmp(address, &start, whole_bytes) != 0)
		return false;
	if (bits % 8 == 0)
		return true;
	return (address->s6_addr[whole_bytes] ^ start.s6_addr[whole_bytes]) >> (8 - bits % 8) == 0;
}

static enum address_kind classify_as_written(const struct in6_addr *address,
					     const struct in6_addr *own, size_t own_count)
{
	for (size_t i = 0; i < COUNT(refused_ranges); i++)
		if (is_in_range(address, refused_ranges[i].start, refused_ranges[i].bits))
			return refused_ranges[i].kind;
	for (size_t i = 0; i < own_count; i++)
		if (memcmp(address, &own[i], sizeof(*address)) == 0)
			return ADDRESS_THIS_MACHINE;
	return ADDRESS_ELSEWHERE;
}

enum address_kind address_classify(const struct in6_addr *address, const struct in6_addr *own,
				   size_t own_count)
{
	const enum address_kind kind = classify_as_written(address, own, own_count);

	if (kind != ADDRESS_ELSEWHERE)
		return kind;
	for (size_t i = 0; i < COUNT(ranges_that_hold_ipv4); i++) {
		if (!is_in_range(address, ranges_that_hold_ipv4[i].start,
				 ranges_that_hold_ipv4[i].bits))
			continue;

		const struct in6_addr inner =
			map_ipv4(&address->s6_addr[ranges_that_hold_ipv4[i].ipv4_at]);
		return classify_as_written(&inner, own, own_count);
	}
	return ADDRESS_ELSEWHERE;
}

const char *address_kind_name(enum address_kind kind)
{
	static const char *const names[] = {
		[ADDRESS_ELSEWHERE] = "another machine",
		[ADDRESS_THIS_MACHINE] = "this machine",
		[ADDRESS_LINK_LOCAL] = "a link-local address",
		[ADDRESS_METADATA] = "a cloud's metadata service",
		[ADDRESS_MULTICAST] = "a multicast address",
	};

	return names[kind];
}

bool address_suits_name(const struct host_entry *address, const struct host_entry *name,
			const char *const *private_hosts)
{
	if (!host_is_private(address->host) || host_is_private(name->host))
		return true;
	return host_entry_is_listed(name, private_hosts) ||
	       host_entry_is_listed(address, private_hosts);
}
