/*
 * `dshboard mcp` as Chat's agent starts it, in the sandbox. It opens no workspace. It only passes
 * bytes between its streams and the socket of worker/agent/tool_server.h.
 */
#include "mcp/mcp.h"

#include "base/file.h"
#include "base/rpc/local_socket.h"
#include "base/thread.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static void pass_on(int from, int to)
{
	char block[65536];

	for (;;) {
		const ssize_t count = read(from, block, sizeof(block));
		if (count < 0 && errno == EINTR)
			continue;
		if (count <= 0 || !file_write_all(to, (struct span){ block, (size_t)count }))
			return;
	}
}

/* The server closes the connection once it has answered all that came before the end. */
static void *pass_requests(void *data)
{
	const int connection = GPOINTER_TO_INT(data);

	pass_on(STDIN_FILENO, connection);
	shutdown(connection, SHUT_WR);
	return NULL;
}

bool mcp_relay(const char *socket_path, GError **err)
{
	const int connection = local_socket_connect(socket_path, err);
	pthread_t thread;

	if (connection < 0)
		return false;
	/* The thread may wait for input until the process ends, so the connection stays open. */
	thread_start_or_abort(&thread, pass_requests, GINT_TO_POINTER(connection));
	pthread_detach(thread);
	pass_on(connection, STDOUT_FILENO);
	return true;
}
