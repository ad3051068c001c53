#include "sandbox/network/socket_copy.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

#define BUFFER_BYTES ((size_t)128 << 10)
#define HALF_CLOSED_MS 300000 /* of silence, once one side has finished sending */

struct byte_stream {
	int from, to;
	char *buffer;
	struct span unsent;
	gint64 allowance; /* the bytes that may still be read */
	bool has_ended;
};

static bool would_block(void)
{
	return errno == EAGAIN || errno == EINTR;
}

static bool wants_to_read(const struct byte_stream *stream)
{
	return !stream->has_ended && stream->unsent.len == 0;
}

/* These two return false if the connection has failed. */
static bool receive(struct byte_stream *stream)
{
	const ssize_t got = recv(stream->from, stream->buffer, BUFFER_BYTES, MSG_DONTWAIT);

	if (got < 0)
		return would_block();
	if (got == 0) {
		stream->has_ended = true;
		shutdown(stream->to, SHUT_WR);
	}

	/* What is beyond the allowance is dropped. */
	const gint64 kept = MIN(got, stream->allowance);
	stream->allowance -= kept;
	stream->unsent = (struct span){ stream->buffer, (size_t)kept };
	return true;
}

static bool send_unsent(struct byte_stream *stream)
{
	struct span *unsent = &stream->unsent;
	const ssize_t put =
		send(stream->to, unsent->start, unsent->len, MSG_DONTWAIT | MSG_NOSIGNAL);

	if (put < 0)
		return would_block();
	*unsent = (struct span){ unsent->start + put, unsent->len - (size_t)put };
	return true;
}

static struct pollfd awaited(const struct byte_stream *stream)
{
	if (stream->unsent.len > 0)
		return (struct pollfd){ stream->to, POLLOUT, 0 };
	if (stream->has_ended)
		return (struct pollfd){ -1, 0, 0 };
	return (struct pollfd){ stream->from, POLLIN, 0 };
}

static bool advance(struct byte_stream *stream)
{
	if (wants_to_read(stream) && !receive(stream))
		return false;
	return stream->unsent.len == 0 || send_unsent(stream);
}

void socket_copy_both_ways(int client, int server, struct span first, gint64 upload_limit)
{
	g_autofree char *buffers = g_malloc(2 * BUFFER_BYTES);
	struct byte_stream up = { client, server, buffers, first, upload_limit };
	struct byte_stream down = { server, client, buffers + BUFFER_BYTES,
				    .allowance = SOCKET_COPY_NO_LIMIT };

	/* The two ends have already decided how to batch their writes. */
	setsockopt(client, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	setsockopt(server, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	while (!up.has_ended || !down.has_ended) {
		struct pollfd fds[] = { awaited(&up), awaited(&down) };
		const int patience = up.has_ended || down.has_ended ? HALF_CLOSED_MS : -1;
		if (poll(fds, COUNT(fds), patience) == 0)
			return;
		/* A server that refuses an upload may still have sent its reason. */
		if (fds[0].revents && !advance(&up)) {
			up.has_ended = true;
			up.unsent.len = 0;
			shutdown(server, SHUT_WR);
		}
		if (fds[1].revents && !advance(&down))
			return;
	}
}
