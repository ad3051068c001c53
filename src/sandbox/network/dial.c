#include "sandbox/network/dial.h"

#include "base/net/host.h"
#include "base/library.h"
#include "base/text.h"
#include "sandbox/network/address_rule.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <ifaddrs.h>
#include <netdb.h>

#define PROXY_SECONDS 30   /* for the user's proxy to connect and answer */
#define ADDRESS_SECONDS 10 /* for each address of a name */
#define MOST_ADDRESSES 6
#define USUAL_PROXY_PORT 1080 /* curl's, for a proxy that is named without one */

/* clang-format off */
#define GIO_CALLS(X) \
	X(object_unref) X(network_address_new) X(simple_proxy_resolver_new) X(proxy_resolver_lookup) \
	X(socket_address_new_from_native) X(socket_client_new) X(socket_client_connect) \
	X(socket_client_set_timeout) X(socket_client_set_enable_proxy) \
	X(socket_client_set_proxy_resolver) X(socket_connection_get_socket) X(socket_get_fd)
/* clang-format on */

static struct {
#define DECLARE(name) __typeof__(g_##name) *(name);
	GIO_CALLS(DECLARE)
} gio;

#define FIND(name) { "g_" #name, (void **)&gio.name },
static const struct library_function gio_functions[] = { GIO_CALLS(FIND){ 0 } };
static struct library libgio = { "libgio-2.0.so.0", "libglib2.0-0", gio_functions };

void dial_prepare(void)
{
	if (library_load(&libgio, NULL))
		gio.object_unref(gio.socket_client_new());
}

/* This takes `place`. Without a `resolver`, it connects directly. */
static int connect_to(GSocketConnectable *place, GProxyResolver *resolver, guint seconds,
		      GError **err)
{
	GSocketClient *client = gio.socket_client_new();
	g_autoptr(GError) error = NULL;

	gio.socket_client_set_timeout(client, seconds);
	gio.socket_client_set_enable_proxy(client, resolver != NULL);
	gio.socket_client_set_proxy_resolver(client, resolver);

	GSocketConnection *connection = gio.socket_client_connect(client, place, NULL, &error);
	gio.object_unref(client);
	gio.object_unref(place);
	if (!connection) {
		error_set(err, ERR_FAILED, "%s", error->message);
		return -1;
	}

	const int own = gio.socket_get_fd(gio.socket_connection_get_socket(connection));
	const int fd = fcntl(own, F_DUPFD_CLOEXEC, 0);
	if (fd < 0)
		error_set_errno(err, "cannot keep the connection");
	gio.object_unref(connection);
	return fd;
}

/* Returns NULL if they cannot be found out. */
static GArray *own_addresses(GError **err)
{
	struct ifaddrs *interfaces;
	struct in6_addr address;

	if (getifaddrs(&interfaces) != 0) {
		error_set_errno(err, "cannot list this machine's addresses");
		return NULL;
	}

	GArray *own = g_array_new(FALSE, FALSE, sizeof(address));
	for (const struct ifaddrs *each = interfaces; each; each = each->ifa_next)
		if (each->ifa_addr && address_from_socket(each->ifa_addr, &address))
			g_array_append_val(own, address);
	freeifaddrs(interfaces);
	return own;
}

static bool may_lead_to(const struct addrinfo *found, GError **err)
{
	g_autoptr(GArray) own = own_addresses(err);
	struct in6_addr address;

	if (!own)
		return false;
	if (!address_from_socket(found->ai_addr, &address))
		return fail(err, ERR_FAILED, "its address is of an unknown kind");

	const enum address_kind kind =
		address_classify(&address, (const struct in6_addr *)own->data, own->len);
	if (kind != ADDRESS_ELSEWHERE)
		return fail(err, ERR_CONFLICT, "the name leads to %s", address_kind_name(kind));
	return true;
}

static bool check_private(const struct dial_request *request, const struct addrinfo *found,
			  struct dial_outcome *outcome, GError **err)
{
	char text[NI_MAXHOST];
	const struct host_entry address = { text, request->target->port, .is_address = true };

	if (getnameinfo(found->ai_addr, found->ai_addrlen, text, sizeof(text), NULL, 0,
			NI_NUMERICHOST) != 0)
		return fail(err, ERR_FAILED, "its address is of an unknown kind");
	if (address_suits_name(&address, request->target, request->private_hosts))
		return true;
	text_take(&outcome->private_address, host_entry_format(&address));
	return fail(err, ERR_CONFLICT, "the name leads to %s in your private network",
		    outcome->private_address);
}

/* The name is looked up once, so the address that is dialled is the one that was checked. */
static int dial_directly(const struct dial_request *request, struct dial_outcome *outcome,
			 GError **err)
{
	const struct host_entry *target = request->target;
	const struct addrinfo hints = { .ai_socktype = SOCK_STREAM,
					.ai_flags = target->is_address ? AI_NUMERICHOST : 0 };
	g_autofree char *port = g_strdup_printf("%d", target->port);
	g_autoptr(GError) error = NULL;
	struct addrinfo *all;
	int fd = -1, tries = 0;
	const int cause = getaddrinfo(target->host, port, &hints, &all);

	if (cause != 0) {
		error_set(err, ERR_FAILED, "%s", gai_strerror(cause));
		return -1;
	}
	for (const struct addrinfo *found = all; found && fd < 0 && tries < MOST_ADDRESSES;
	     found = found->ai_next, tries++) {
		g_clear_error(&error);
		if (!target->is_address && !may_lead_to(found, &error))
			continue;
		if (!target->is_address && !check_private(request, found, outcome, &error))
			continue;

		GSocketAddress *address =
			gio.socket_address_new_from_native(found->ai_addr, found->ai_addrlen);
		fd = connect_to((GSocketConnectable *)address, NULL, ADDRESS_SECONDS, &error);
	}
	freeaddrinfo(all);
	if (fd < 0)
		g_propagate_error(err, g_steal_pointer(&error));
	return fd;
}

/* Returns the proxy's URL as GIO takes it, or NULL. No error quotes it, as it may hold a login. */
static GUri *parse_proxy(const char *given, GError **err)
{
	static const char *const schemes[] = { "http", "socks4", "socks4a", "socks5", NULL };
	g_autoptr(GString) text = g_string_new(given);

	if (!strstr(given, "://"))
		g_string_prepend(text, "http://");
	/* GIO always lets a SOCKS 5 proxy look the name up. */
	g_string_replace(text, "socks5h://", "socks5://", 1);

	g_autoptr(GUri) url = g_uri_parse(text->str, G_URI_FLAGS_ENCODED, NULL);
	if (!url || text_empty(g_uri_get_host(url)) ||
	    text_index(g_uri_get_scheme(url), schemes) < 0)
		return fail_null(err, ERR_FAILED,
				 "the proxy's address must start with http:// or socks5://");

	const int port = g_uri_get_port(url) > 0 ? g_uri_get_port(url) : USUAL_PROXY_PORT;
	return g_uri_build(G_URI_FLAGS_ENCODED, g_uri_get_scheme(url), g_uri_get_userinfo(url),
			   g_uri_get_host(url), port, "", NULL, NULL);
}

static bool is_exception(const struct host_entry *target, const char *exceptions)
{
	if (text_empty(exceptions))
		return false;
	if (text_is(exceptions, "*"))
		return true;

	g_auto(GStrv) hosts = text_split(exceptions, ", ");
	g_autofree char *url = g_uri_join(G_URI_FLAGS_NONE, "none", NULL, target->host,
					  target->port, "", NULL, NULL);
	GProxyResolver *resolver = gio.simple_proxy_resolver_new("http://proxy", hosts);
	g_auto(GStrv) ways = gio.proxy_resolver_lookup(resolver, url, NULL, NULL);
	gio.object_unref(resolver);
	return ways && text_is(*ways, "direct://");
}

static char *login_header(GUri *proxy)
{
	if (!g_uri_get_userinfo(proxy))
		return g_strdup("");

	g_autofree char *decoded = g_uri_unescape_string(g_uri_get_userinfo(proxy), NULL);
	const char *login = text_or(decoded, "");
	g_autofree char *encoded = g_base64_encode((const guchar *)login, strlen(login));
	return g_strdup_printf("Proxy-Authorization: Basic %s\r\n", encoded);
}

/* The name goes to the proxy as it is, since this machine may be unable to look it up. */
static int dial_through(GUri *proxy, const struct host_entry *target, enum dial_purpose purpose,
			char **proxy_headers, GError **err)
{
	if (purpose == DIAL_PLAIN_HTTP && text_is(g_uri_get_scheme(proxy), "http")) {
		*proxy_headers = login_header(proxy);
		return connect_to(gio.network_address_new(g_uri_get_host(proxy),
							  (guint16)g_uri_get_port(proxy)),
				  NULL, PROXY_SECONDS, err);
	}

	g_autofree char *url = g_uri_to_string(proxy);
	GProxyResolver *resolver = gio.simple_proxy_resolver_new(url, NULL);
	const int fd = connect_to(gio.network_address_new(target->host, (guint16)target->port),
				  resolver, PROXY_SECONDS, err);
	gio.object_unref(resolver);
	return fd;
}

int dial_host(const struct dial_request *request, struct dial_outcome *outcome, GError **err)
{
	const struct host_entry *target = request->target;
	const struct user_proxies *proxies = request->proxies;
	const enum dial_purpose purpose = request->purpose;
	const char *given = purpose == DIAL_TUNNEL ? proxies->https : proxies->http;
	const bool is_loopback = host_is_loopback(target->host);

	if (!library_load(&libgio, err))
		return -1;
	if (!target->is_address &&
	    (is_loopback || g_ascii_strcasecmp(target->host, g_get_host_name()) == 0)) {
		error_set(err, ERR_CONFLICT, "the name leads to this machine");
		return -1;
	}
	if (text_empty(given) || is_loopback || is_exception(target, proxies->exceptions))
		return dial_directly(request, outcome, err);

	g_autoptr(GUri) proxy = parse_proxy(given, err);
	const int fd =
		proxy ? dial_through(proxy, target, purpose, &outcome->proxy_headers, err) : -1;
	if (fd < 0)
		g_prefix_error(err, "through your own proxy: ");
	return fd;
}

static int dial_address(const char *address, int port, GError **err)
{
	const struct host_entry target = { (char *)address, port, .is_address = true };

	return dial_directly(&(struct dial_request){ &target }, &(struct dial_outcome){ 0 }, err);
}

int dial_loopback(int port, GError **err)
{
	if (!library_load(&libgio, err))
		return -1;

	/* A server that was told "localhost" may listen on either. */
	g_autoptr(GError) error = NULL;
	int fd = dial_address("127.0.0.1", port, &error);
	if (fd < 0)
		fd = dial_address("::1", port, NULL);
	if (fd < 0)
		g_propagate_error(err, g_steal_pointer(&error));
	return fd;
}
