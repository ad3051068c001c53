#include "base/net/host_entry.h"

#include "base/net/network.h"
#include "base/text.h"

#include <arpa/inet.h>

#define LONGEST_NAME 253
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-_."

bool host_port_parse(const char *text, int *port)
{
	guint64 number;

	if (!g_ascii_string_to_unsigned(text, 10, 1, G_MAXUINT16, &number, NULL))
		return false;
	*port = (int)number;
	return true;
}

static bool is_name(const char *host)
{
	const char *name = g_str_has_prefix(host, "*.") ? host + 2 : host;
	struct in_addr address;

	if (!*name || strlen(name) > LONGEST_NAME || name[strspn(name, NAME_LETTERS)])
		return false;
	if (*name == '.' || *name == '-' || g_str_has_suffix(name, ".") || strstr(name, ".."))
		return false;
	/* A resolver would read a name such as 0x7f.1 as an address. */
	return !inet_aton(name, &address);
}

/* Returns the usual spelling of an address of this family, or NULL if `text` is none. */
static char *address_of(int family, const char *text)
{
	struct in6_addr bytes;
	char spelling[INET6_ADDRSTRLEN];

	if (inet_pton(family, text, &bytes) != 1)
		return NULL;
	return g_strdup(inet_ntop(family, &bytes, spelling, sizeof(spelling)));
}

/* This changes `text`. */
static bool read_host(struct host_entry *entry, char *text)
{
	if (*text == '[' && g_str_has_suffix(text, "]")) {
		text[strlen(text) - 1] = '\0';
		entry->host = address_of(AF_INET6, text + 1);
	} else {
		entry->host = address_of(AF_INET, text);
	}
	entry->is_address = entry->host != NULL;
	if (entry->is_address)
		return true;
	if (g_str_has_suffix(text, "."))
		text[strlen(text) - 1] = '\0';
	if (!is_name(text))
		return false;
	entry->host = g_strdup(text);
	return true;
}

bool host_entry_parse(struct host_entry *entry, const char *text, int default_port)
{
	g_autofree char *lower = g_ascii_strdown(text, -1);
	char *colon = strrchr(lower, ':');

	*entry = (struct host_entry){ .port = default_port };
	if (colon && !strchr(colon, ']')) {
		*colon = '\0';
		if (!host_port_parse(colon + 1, &entry->port))
			return false;
	}
	return read_host(entry, lower);
}

void host_entry_clear(struct host_entry *entry)
{
	g_clear_pointer(&entry->host, g_free);
}

char *host_entry_format(const struct host_entry *entry)
{
	GString *text = g_string_new(NULL);

	if (strchr(entry->host, ':'))
		g_string_printf(text, "[%s]", entry->host);
	else
		g_string_assign(text, entry->host);
	if (entry->port != HTTPS_PORT)
		g_string_append_printf(text, ":%d", entry->port);
	return g_string_free(text, FALSE);
}

char *host_entry_normal(const char *text)
{
	g_auto(HostEntry) entry = { 0 };

	if (!host_entry_parse(&entry, text, HTTPS_PORT))
		return NULL;
	return host_entry_format(&entry);
}

static bool covers(const struct host_entry *listed, const struct host_entry *wanted)
{
	if (listed->port != wanted->port)
		return false;
	if (*listed->host == '*')
		return !wanted->is_address && g_str_has_suffix(wanted->host, listed->host + 1);
	return text_is(listed->host, wanted->host);
}

bool host_entry_is_listed(const struct host_entry *wanted, const char *const *list)
{
	for (; *list; list++) {
		g_auto(HostEntry) listed = { 0 };
		if (host_entry_parse(&listed, *list, HTTPS_PORT) && covers(&listed, wanted))
			return true;
	}
	return false;
}
