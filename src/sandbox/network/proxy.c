#include "sandbox/network/proxy.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/network/gateway_order.h"
#include "sandbox/network/address_rule.h"
#include "sandbox/network/allowed_hosts.h"
#include "sandbox/network/proxy_request.h"
#include "sandbox/network/socket_copy.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define HEAD_MS 30000	/* for the whole head of a request */
#define LINGER_MS 1000	/* for a refused client to finish sending */
#define MOST_REPORTS 60 /* they must fit in a pipe that is read only after the command */
#define HOW_TO_ALLOW "; the user can allow it with 'dshboard allow'"
#define CONNECTED "HTTP/1.1 200 Connection established\r\n\r\n"

void proxy_report(const char *format, ...)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static GHashTable *reported;
	va_list args;

	va_start(args, format);
	g_autofree char *message = g_strdup_vprintf(format, args);
	va_end(args);

	g_autofree char *line = g_strdup_printf(GATEWAY_REPORT "%s\n", message);
	pthread_mutex_lock(&lock);
	if (!reported)
		reported = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	if (g_hash_table_size(reported) < MOST_REPORTS &&
	    g_hash_table_add(reported, g_strdup(line)))
		file_write_all(STDERR_FILENO, span_of(line));
	pthread_mutex_unlock(&lock);
}

static ssize_t receive_before(int client, char *buffer, size_t size, gint64 deadline)
{
	struct pollfd readable = { client, POLLIN, 0 };

	if (clock_until(deadline) == 0 || poll(&readable, 1, clock_until(deadline)) <= 0)
		return -1;
	return recv(client, buffer, size, MSG_DONTWAIT);
}

/* Many clients show only the status line of an answer to CONNECT, so it has the reason too. */
static void send_answer(int client, int status, const char *reason)
{
	g_autofree char *clean = text_clean(reason, TEXT_LINE);
	g_autofree char *answer =
		g_strdup_printf("HTTP/1.1 %d %s\r\nContent-Type: text/plain\r\n"
				"Content-Length: %zu\r\nConnection: close\r\n\r\n%s\n",
				status, clean, strlen(clean) + 1, clean);

	send(client, answer, strlen(answer), MSG_DONTWAIT | MSG_NOSIGNAL);
	shutdown(client, SHUT_WR);
}

/* Closing a socket with unread bytes would reset it, and the client might miss the answer. */
static void refuse(int client, int status, const char *reason)
{
	const gint64 deadline = clock_ticks() + LINGER_MS;
	char dropped[4096];

	send_answer(client, status, reason);
	while (receive_before(client, dropped, sizeof(dropped), deadline) > 0)
		continue;
}

void proxy_turn_away(int client)
{
	send_answer(client, 503, "the sandbox has too many open connections");
}

/* Returns the length of the head, which `received` starts with, or 0 if there is none. */
static size_t receive_head(int client, GString *received)
{
	const gint64 deadline = clock_ticks() + HEAD_MS;
	char block[4096];

	while (received->len < PROXY_LONGEST_HEAD) {
		const ssize_t got = receive_before(client, block, sizeof(block), deadline);
		if (got <= 0) {
			refuse(client, 408, "the request did not end");
			return 0;
		}
		g_string_append_len(received, block, got);

		const size_t length = proxy_request_head_length(span_of_string(received));
		if (length > 0)
			return length;
	}
	refuse(client, 431, "the head of the request is too long");
	return 0;
}

static bool is_in(const struct host_entry *target, const char *list)
{
	g_auto(GStrv) hosts = network_items(list);

	return host_entry_is_listed(target, text_list(hosts));
}

/* The files are read for each request, so what a person allows holds at once. */
static bool is_allowed(const struct gateway_order *order, const struct host_entry *target)
{
	if (is_in(target, order->network.hosts))
		return true;

	g_auto(GStrv) allowed = allowed_hosts_of(order->hosts_folder, order->network);
	return host_entry_is_listed(target, text_list(allowed));
}

/* One key should not be enough to open this machine or its metadata service. */
static bool is_offered_to_person(const struct gateway_order *order, const struct host_entry *target)
{
	struct in6_addr address;

	if (!order->network.job || is_in(target, order->network.unneeded))
		return false;
	if (!address_from_text(target->host, &address))
		return true;
	return address_classify(&address, NULL, 0) == ADDRESS_ELSEWHERE;
}

static void refuse_unlisted(const struct gateway_order *order, const struct host_entry *target,
			    int client)
{
	g_autofree char *host = host_entry_format(target);
	const bool is_offered = is_offered_to_person(order, target);
	g_autofree char *reason =
		g_strdup_printf("the sandbox refused %s, which 'network' does not list%s", host,
				is_offered ? HOW_TO_ALLOW : "");

	if (is_offered)
		allowed_hosts_note_refusal(order->hosts_folder, order->network, host);
	if (!is_in(target, order->network.unneeded))
		proxy_report("%s", reason);
	refuse(client, 403, reason);
}

/* A person is asked about the private address itself, so that they see where the name leads. */
static void refuse_unreachable(const struct gateway_order *order, const struct host_entry *target,
			       const char *private_address, const GError *error, int client)
{
	g_autofree char *host = host_entry_format(target);
	const bool is_forbidden = error_code(error) == ERR_CONFLICT;
	const bool is_offered = is_forbidden && private_address && order->network.job;
	g_autofree char *reason = g_strdup_printf("the sandbox %s %s: %s%s",
						  is_forbidden ? "refused" : "cannot reach", host,
						  error->message, is_offered ? HOW_TO_ALLOW : "");

	if (is_offered)
		allowed_hosts_note_refusal(order->hosts_folder, order->network, private_address);
	proxy_report("%s", reason);
	refuse(client, is_forbidden ? 403 : 502, reason);
}

static void add_addresses(GStrvBuilder *builder, char *const *hosts)
{
	for (; *hosts; hosts++) {
		g_auto(HostEntry) entry = { 0 };
		if (host_entry_parse(&entry, *hosts, HTTPS_PORT) && entry.is_address)
			g_strv_builder_add(builder, *hosts);
	}
}

/* A name that a plan lists is not among these, since the person saw only the name. */
static char **private_hosts(const struct gateway_order *order)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_auto(GStrv) own = network_items(order->network.own_hosts);
	g_auto(GStrv) registries = allowed_hosts_registries(order->hosts_folder);
	g_auto(GStrv) listed = network_items(order->network.hosts);
	g_auto(GStrv) allowed = allowed_hosts_of(order->hosts_folder, order->network);

	g_strv_builder_addv(builder, (const char **)own);
	g_strv_builder_addv(builder, (const char **)registries);
	add_addresses(builder, listed);
	add_addresses(builder, allowed);
	return g_strv_builder_end(builder);
}

/* `early` is what the client has sent after the head. */
static void pass_on(const struct gateway_order *order, const struct proxy_request *request,
		    struct span early, int client)
{
	const enum dial_purpose purpose = request->is_connect ? DIAL_TUNNEL : DIAL_PLAIN_HTTP;
	g_auto(GStrv) private = private_hosts(order);
	const struct dial_request dial = { &request->target, &order->proxies, purpose,
					   text_list(private) };
	struct dial_outcome outcome = { 0 };
	g_autoptr(GError) error = NULL;
	autofd int server = dial_host(&dial, &outcome, &error);
	g_autofree char *proxy_headers = outcome.proxy_headers;
	g_autofree char *private_address = outcome.private_address;

	if (server < 0) {
		refuse_unreachable(order, &request->target, private_address, error, client);
		return;
	}
	if (request->is_connect) {
		if (file_write_all(client, span_of(CONNECTED)))
			socket_copy_both_ways(client, server, early, SOCKET_COPY_NO_LIMIT);
		return;
	}

	g_autofree char *head = proxy_request_forwarded_head(request, proxy_headers);
	g_autoptr(GString) first = g_string_new(head);
	const gint64 early_body = MIN((gint64)early.len, request->body_length);
	g_string_append_len(first, early.start, early_body);
	socket_copy_both_ways(client, server, span_of_string(first),
			      request->body_length - early_body);
}

void proxy_serve(const struct gateway_order *order, int client)
{
	g_autoptr(GString) received = g_string_new(NULL);
	g_autoptr(GError) error = NULL;
	g_auto(ProxyRequest) request = { 0 };
	const size_t head_length = receive_head(client, received);

	if (head_length == 0)
		return;
	if (!proxy_request_parse(&request, (struct span){ received->str, head_length }, &error))
		refuse(client, 400, error->message);
	else if (!is_allowed(order, &request.target))
		refuse_unlisted(order, &request.target, client);
	else
		pass_on(order, &request,
			(struct span){ received->str + head_length, received->len - head_length },
			client);
}

void proxy_serve_service(int port, int client)
{
	g_autoptr(GError) error = NULL;
	autofd int server = dial_loopback(port, &error);

	if (server < 0)
		proxy_report("the sandbox cannot reach this machine's port %d: %s", port,
			     error->message);
	else
		socket_copy_both_ways(client, server, span_of(""), SOCKET_COPY_NO_LIMIT);
}
