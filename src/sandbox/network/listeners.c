#include "sandbox/network/listeners.h"

#include "base/file.h"
#include "base/rpc/local_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/nsfs.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

union socket_address {
	struct sockaddr any;
	struct sockaddr_in ipv4;
	struct sockaddr_in6 ipv6;
};

static int listen_on_loopback(int family, int port)
{
	union socket_address address = { .ipv6 = { AF_INET6, htons((uint16_t)port),
						   .sin6_addr = IN6ADDR_LOOPBACK_INIT } };
	autofd int fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (family == AF_INET)
		address.ipv4 = (struct sockaddr_in){ AF_INET,
						     htons((uint16_t)port),
						     { htonl(INADDR_LOOPBACK) } };
	if (fd < 0)
		return -1;
	/* Bubblewrap may not have given the loopback its addresses yet. */
	setsockopt(fd, IPPROTO_IP, IP_FREEBIND, &(int){ 1 }, sizeof(int));
	setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	if (bind(fd, &address.any, sizeof(address)) != 0 || listen(fd, SOMAXCONN) != 0)
		return -1;
	return g_steal_fd(&fd);
}

int listener_open(int port, GError **err)
{
	const int fd = listen_on_loopback(AF_INET, port);

	if (fd < 0)
		error_set_errno(err, "cannot listen on port %d", port);
	return fd;
}

/* Whoever made a user namespace may enter it, and there has every right over its network. */
static bool enter_network(int network)
{
	autofd int owner = ioctl(network, NS_GET_USERNS);

	/* This fails if it is our own already, as it may be for root. */
	if (owner >= 0)
		setns(owner, CLONE_NEWUSER);
	return setns(network, CLONE_NEWNET) == 0;
}

/* This runs in a child, since no process can leave a user namespace. It returns errno, or 0. */
static int send_listeners(int network, const GArray *ports, int channel)
{
	if (!enter_network(network))
		return errno;
	for (guint i = 0; i < ports->len; i++) {
		const int ipv4 = listen_on_loopback(AF_INET, g_array_index(ports, int, i));
		if (ipv4 < 0 || !local_socket_send_fds(channel, &ipv4, 1))
			return errno;

		const int ipv6 = listen_on_loopback(AF_INET6, g_array_index(ports, int, i));
		if (ipv6 >= 0 && !local_socket_send_fds(channel, &ipv6, 1))
			return errno;
	}
	return 0;
}

static int port_of(int fd)
{
	union socket_address address = { .ipv6 = { 0 } };
	socklen_t size = sizeof(address);

	getsockname(fd, &address.any, &size);
	/* The port is at the same place for both families. */
	return ntohs(address.ipv4.sin_port);
}

bool listeners_open_in(pid_t pid, const GArray *ports, GArray *listeners, GError **err)
{
	g_autofree char *path = g_strdup_printf("/proc/%d/ns/net", (int)pid);
	autofd int network = open(path, O_RDONLY | O_CLOEXEC);
	int ends[2], status = 0;

	if (network < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
		return fail_errno(err, "cannot reach the sandbox's network");

	autofd int channel = ends[0];
	const pid_t child = fork();
	if (child == 0)
		_exit(send_listeners(network, ports, ends[1]));
	close(ends[1]);
	if (child < 0)
		return fail_errno(err, "cannot reach the sandbox's network");
	for (int fd; local_socket_receive_fds(channel, &fd, 1);)
		g_array_append_vals(listeners, &(struct listener){ fd, port_of(fd) }, 1);
	TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	if (status == 0)
		return true;
	errno = WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
	return fail_errno(err, "cannot listen in the sandbox's network");
}
