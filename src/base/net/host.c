#include "base/net/host.h"

#include "base/text.h"

#include <arpa/inet.h>

char *host_of_url(const char *url, int *port)
{
	g_autofree char *whole = g_strconcat(strstr(url, "://") ? "" : "http://", url, NULL);
	g_autofree char *host = NULL;

	*port = -1;
	g_uri_split(whole, G_URI_FLAGS_PARSE_RELAXED, NULL, NULL, &host, port, NULL, NULL, NULL,
		    NULL);
	return g_ascii_strdown(text_or(host, ""), -1);
}

/* In lower case, and without brackets, an IPv6 zone or a final dot. The caller frees. */
static char *plain_form(const char *host)
{
	char *name = g_strstrip(g_strdelimit(g_ascii_strdown(host, -1), "[]", ' '));

	if (strchr(name, ':'))
		*strchrnul(name, '%') = '\0';
	if (g_str_has_suffix(name, "."))
		name[strlen(name) - 1] = '\0';
	return name;
}

/* Reads an IPv4 address in any of its spellings, and also one that is mapped into IPv6. */
static bool read_ipv4(const char *name, guint32 *address)
{
	struct in_addr v4;
	struct in6_addr v6;

	if (inet_pton(AF_INET6, name, &v6) == 1 && IN6_IS_ADDR_V4MAPPED(&v6))
		memcpy(&v4, &v6.s6_addr[sizeof(v6) - sizeof(v4)], sizeof(v4));
	else if (!inet_aton(name, &v4))
		return false;
	*address = ntohl(v4.s_addr);
	return true;
}

bool host_is_loopback(const char *host)
{
	g_autofree char *name = plain_form(host);
	guint32 v4;
	struct in6_addr v6;

	/* The address of all zeros, which servers print when they start, leads here as well. */
	if (read_ipv4(name, &v4))
		return v4 >> 24 == IN_LOOPBACKNET || v4 == INADDR_ANY;
	if (inet_pton(AF_INET6, name, &v6) == 1)
		return IN6_IS_ADDR_LOOPBACK(&v6) || IN6_IS_ADDR_UNSPECIFIED(&v6);
	return text_is(name, "localhost") || g_str_has_suffix(name, ".localhost");
}

static bool is_private_ipv4(guint32 address)
{
	static const struct {
		guint32 start;
		int bits;
	} ranges[] = {
		{ 0x0a000000, 8 },  /* 10.0.0.0 */
		{ 0x64400000, 10 }, /* 100.64.0.0, which Tailscale uses */
		{ 0xa9fe0000, 16 }, /* 169.254.0.0 */
		{ 0xac100000, 12 }, /* 172.16.0.0 */
		{ 0xc0a80000, 16 }, /* 192.168.0.0 */
	};

	for (size_t i = 0; i < COUNT(ranges); i++)
		if ((address ^ ranges[i].start) >> (32 - ranges[i].bits) == 0)
			return true;
	return false;
}

static bool is_private_name(const char *name)
{
	static const char *const endings[] = { ".local",     ".lan",	     ".internal", ".home",
					       ".home.arpa", ".localdomain", ".ts.net" };

	for (size_t i = 0; i < COUNT(endings); i++)
		if (g_str_has_suffix(name, endings[i]))
			return true;
	return !strchr(name, '.');
}

bool host_is_private(const char *host)
{
	g_autofree char *name = plain_form(host);
	guint32 v4;
	struct in6_addr v6;

	if (host_is_loopback(name))
		return true;
	if (read_ipv4(name, &v4))
		return is_private_ipv4(v4);
	if (inet_pton(AF_INET6, name, &v6) != 1)
		return is_private_name(name);

	const bool is_unique_local = (v6.s6_addr[0] & 0xfe) == 0xfc;
	return is_unique_local || IN6_IS_ADDR_LINKLOCAL(&v6);
}
