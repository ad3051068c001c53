#include "sandbox/network/gateway.h"

#include "base/file.h"
#include "base/text.h"
#include "base/thread.h"
#include "sandbox/bwrap.h"
#include "sandbox/network/listeners.h"
#include "sandbox/network/proxy.h"
#include "sandbox/network/step.h"
#include "sandbox/network/tunnel.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define MOST_CONNECTIONS 512 /* open at once on one port; each costs a thread */
#define PAUSE_MS 100	     /* while no descriptor is free */

struct gateway {
	struct gateway_order order;
	pid_t child;
	/* Our ends of the child's pipes; each is -1 if it has none. */
	int info, block; /* as in bwrap.h */
	int input, output;
	GArray *listeners; /* of struct listener */
	int tunnel_listener;
};

/* What the threads of one listener share. It lasts as long as the process. */
struct served_port {
	struct gateway_order order;
	struct listener listener;
	atomic_int connections;
};

struct connection {
	struct served_port *port;
	int client;
};

/* Serving */

static bool start_detached(thread_function *function, void *data)
{
	pthread_t thread;

	if (thread_start(&thread, function, data) != 0)
		return false;
	pthread_detach(thread);
	return true;
}

static bool is_proxy(const struct served_port *port)
{
	return port->listener.port == port->order.proxy_port;
}

static void end_connection(struct connection *connection)
{
	close(connection->client);
	connection->port->connections--;
	g_free(connection);
}

static void *serve_connection(void *data)
{
	struct connection *connection = data;

	if (is_proxy(connection->port))
		proxy_serve(&connection->port->order, connection->client);
	else
		proxy_serve_service(connection->port->listener.port, connection->client);
	end_connection(connection);
	return NULL;
}

static void take_connection(struct served_port *port, int client)
{
	struct connection *connection = g_new(struct connection, 1);

	*connection = (struct connection){ port, client };
	if (++port->connections <= MOST_CONNECTIONS && start_detached(serve_connection, connection))
		return;
	proxy_report("the sandbox refused a connection: at most %d may be open on one port",
		     MOST_CONNECTIONS);
	if (is_proxy(port))
		proxy_turn_away(client);
	end_connection(connection);
}

static void *accept_connections(void *data)
{
	struct served_port *port = data;

	dial_prepare();
	for (;;) {
		poll(&(struct pollfd){ port->listener.fd, POLLIN, 0 }, 1, -1);

		const int client = accept4(port->listener.fd, NULL, NULL, SOCK_CLOEXEC);
		if (client >= 0)
			take_connection(port, client);
		else
			poll(NULL, 0, PAUSE_MS);
	}
	return NULL;
}

/* The command keeps the limit that it would have had, since it has been started by now. */
static void allow_more_descriptors(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
		return;
	limit.rlim_cur = limit.rlim_max;
	setrlimit(RLIMIT_NOFILE, &limit);
}

static void start_serving(const struct gateway *gateway)
{
	allow_more_descriptors();
	for (guint i = 0; i < gateway->listeners->len; i++) {
		struct served_port *port = g_new(struct served_port, 1);
		*port = (struct served_port){ gateway->order, g_array_index(gateway->listeners,
									    struct listener, i) };
		if (start_detached(accept_connections, port))
			continue;
		proxy_report("cannot start a thread to serve port %d", port->listener.port);
		close(port->listener.fd);
		g_free(port);
	}
}

/* Setting up */

static bool has_tunnel(const struct gateway_order *order)
{
	return order->has_launcher && order->scheduler_port;
}

static void add_port(GArray *ports, int port)
{
	for (guint i = 0; i < ports->len; i++)
		if (g_array_index(ports, int, i) == port)
			return;
	if (port)
		g_array_append_val(ports, port);
}

static GArray *ports_to_serve(const struct gateway_order *order)
{
	GArray *ports = g_array_new(FALSE, FALSE, sizeof(int));
	g_auto(GStrv) services = network_items(order->network.services);
	g_auto(GStrv) hosts = network_items(order->network.hosts);
	int port;

	add_port(ports, order->proxy_port);
	add_port(ports, order->scheduler_port);
	for (char **service = services; *service; service++)
		if (host_port_parse(*service, &port))
			add_port(ports, port);
	/* Programs reach a loopback address without the proxy, so a listed one is a service too. */
	for (char **host = hosts; *host; host++) {
		g_auto(HostEntry) entry = { 0 };
		if (host_entry_parse(&entry, *host, HTTPS_PORT) &&
		    (text_is(entry.host, "127.0.0.1") || text_is(entry.host, "::1")))
			add_port(ports, entry.port);
	}
	return ports;
}

/* The tunnel takes the first listener on its port, which is that of 127.0.0.1. */
static void take_tunnel_listener(struct gateway *gateway)
{
	for (guint i = gateway->listeners->len; i-- > 0;) {
		const struct listener listener =
			g_array_index(gateway->listeners, struct listener, i);
		if (listener.port != gateway->order.scheduler_port)
			continue;
		file_close(&gateway->tunnel_listener);
		gateway->tunnel_listener = listener.fd;
		g_array_remove_index(gateway->listeners, i);
	}
}

/* If bubblewrap has failed by itself, this succeeds, so that its own words and status count. */
static bool listen_in_sandbox(struct gateway *gateway, GError **err)
{
	const pid_t sandbox = bwrap_read_first_process(gateway->info);
	g_autoptr(GArray) ports = ports_to_serve(&gateway->order);

	if (sandbox <= 0)
		return true;
	if (!listeners_open_in(sandbox, ports, gateway->listeners, err)) {
		kill(sandbox, SIGKILL);
		return false;
	}
	if (has_tunnel(&gateway->order))
		take_tunnel_listener(gateway);
	file_write_all(gateway->block, span_of("."));
	return true;
}

/* A launcher may choose the scheduler's own machine, where the port is served already. */
static bool listen_on_node(struct gateway *gateway, GError **err)
{
	const struct gateway_order *order = &gateway->order;

	if (!has_tunnel(order) || text_is(order->scheduler_network, gateway_order_this_network()))
		return true;
	gateway->tunnel_listener = listener_open(order->scheduler_port, err);
	return gateway->tunnel_listener >= 0;
}

static bool start_child(struct gateway *gateway, char **argv, GError **err)
{
	autofd int info = -1;
	autofd int block = -1;
	autofd int input = -1;
	autofd int output = -1;
	struct passed_descriptor passed[4];
	size_t count = 0;

	if (gateway->order.has_own_network) {
		if (!step_open_pipe(&gateway->info, &info, err) ||
		    !step_open_pipe(&block, &gateway->block, err))
			return false;
		passed[count++] = (struct passed_descriptor){ info, BWRAP_INFO_FD };
		passed[count++] = (struct passed_descriptor){ block, BWRAP_BLOCK_FD };
	}
	if (has_tunnel(&gateway->order)) {
		if (!step_open_pipe(&input, &gateway->input, err) ||
		    !step_open_pipe(&gateway->output, &output, err))
			return false;
		passed[count++] = (struct passed_descriptor){ input, STDIN_FILENO };
		passed[count++] = (struct passed_descriptor){ output, STDOUT_FILENO };
	}
	gateway->child = step_start(argv, passed, count, err);
	return gateway->child > 0;
}

static bool start(struct gateway *gateway, char **argv, GError **err)
{
	if (!*argv)
		return fail(err, ERR_USAGE, GATEWAY_OPTION " is only for dshboard's own use");
	if (!gateway_order_decode(&gateway->order, g_getenv(GATEWAY_VARIABLE), err))
		return false;
	g_unsetenv(GATEWAY_VARIABLE);
	/* Bubblewrap ends with its parent, which is this process, so this must end with its own. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (!gateway->order.has_own_network)
		return listen_on_node(gateway, err) && start_child(gateway, argv, err);
	if (!start_child(gateway, argv, err))
		return false;
	if (listen_in_sandbox(gateway, err))
		return true;
	step_wait(gateway->child);
	return false;
}

int gateway_run(char **args, GError **err)
{
	g_autoptr(GArray) listeners = g_array_new(FALSE, FALSE, sizeof(struct listener));
	struct gateway gateway = { .info = -1,
				   .block = -1,
				   .input = -1,
				   .output = -1,
				   .listeners = listeners,
				   .tunnel_listener = -1 };

	if (!start(&gateway, args, err))
		return -1;
	start_serving(&gateway);
	if (has_tunnel(&gateway.order))
		tunnel_run_on_node(gateway.input, gateway.output, gateway.tunnel_listener);
	return step_wait(gateway.child);
}
