#include "sandbox/network/tunnel.h"

#include "base/file.h"
#include "base/net/host_entry.h"
#include "sandbox/network/dial.h"
#include "sandbox/network/step.h"
#include "sandbox/network/tunnel_frame.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define STREAMS_CHANNEL 0 /* the command's own input and output; the others are connections */
#define MOST_CHANNELS 256
/* A channel sends no more frames until some are taken, so a slow reader holds up no other. */
#define MOST_UNTAKEN 16

struct channel {
	guint number;
	int source, sink; /* each is -1 once it has ended */
	int untaken;	  /* frames of ours */
	GQueue unwritten; /* of GBytes, for the sink */
	size_t written;	  /* of the first of those */
	bool sink_ends;	  /* after those */
};

struct tunnel {
	int link_in, link_out; /* each is -1 once it has ended */
	GString *received, *unsent;
	GPtrArray *channels; /* the first is that of the streams, and stays */
	int listener;	     /* on the node; otherwise -1 */
	guint last_number;
	int port; /* before the launcher; otherwise 0 */
};

static bool would_block(void)
{
	return errno == EAGAIN || errno == EINTR;
}

static int without_blocking(int fd)
{
	fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
	return fd;
}

static void send_signal(struct tunnel *tunnel, enum frame_kind kind, guint number)
{
	frame_append(tunnel->unsent, kind, number, span_of(""));
}

/* Channels */

static void add_channel(struct tunnel *tunnel, guint number, int source, int sink)
{
	struct channel *channel = g_new(struct channel, 1);

	*channel = (struct channel){ number, without_blocking(source), without_blocking(sink) };
	g_ptr_array_add(tunnel->channels, channel);
}

/* This takes `socket`. Returns false if there is no room for it. */
static bool add_connection(struct tunnel *tunnel, guint number, int socket)
{
	const int second = fcntl(socket, F_DUPFD_CLOEXEC, 0);

	if (second < 0 || tunnel->channels->len > MOST_CHANNELS) {
		close(socket);
		close(second);
		return false;
	}
	setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	add_channel(tunnel, number, socket, second);
	return true;
}

static void close_sink(struct channel *channel)
{
	if (channel->sink >= 0 && channel->number != STREAMS_CHANNEL)
		shutdown(channel->sink, SHUT_WR);
	file_close(&channel->sink);
	g_queue_clear_full(&channel->unwritten, (GDestroyNotify)g_bytes_unref);
}

static void channel_free(void *data)
{
	struct channel *channel = data;

	close_sink(channel);
	file_close(&channel->source);
	g_free(channel);
}

static struct channel *find_channel(const struct tunnel *tunnel, guint number)
{
	for (guint i = 0; i < tunnel->channels->len; i++) {
		struct channel *channel = tunnel->channels->pdata[i];
		if (channel->number == number)
			return channel;
	}
	return NULL;
}

static void read_source(struct tunnel *tunnel, struct channel *channel)
{
	char block[FRAME_MOST_BYTES];
	const ssize_t got = read(channel->source, block, sizeof(block));

	if (got > 0) {
		frame_append(tunnel->unsent, FRAME_DATA, channel->number,
			     (struct span){ block, (size_t)got });
		channel->untaken++;
	} else if (got == 0 || !would_block()) {
		send_signal(tunnel, FRAME_END, channel->number);
		file_close(&channel->source);
	}
}

static void write_sink(struct tunnel *tunnel, struct channel *channel)
{
	const struct span bytes = span_of_bytes(g_queue_peek_head(&channel->unwritten));
	const ssize_t put =
		write(channel->sink, bytes.start + channel->written, bytes.len - channel->written);

	if (put < 0) {
		if (would_block())
			return;
		send_signal(tunnel, FRAME_CLOSE, channel->number);
		close_sink(channel);
		return;
	}
	channel->written += (size_t)put;
	if (channel->written < bytes.len)
		return;
	g_bytes_unref(g_queue_pop_head(&channel->unwritten));
	channel->written = 0;
	send_signal(tunnel, FRAME_TAKEN, channel->number);
}

static void remove_finished_channels(struct tunnel *tunnel)
{
	for (guint i = tunnel->channels->len; i-- > 0;) {
		struct channel *channel = tunnel->channels->pdata[i];
		if (channel->sink_ends && g_queue_is_empty(&channel->unwritten))
			close_sink(channel);
		if (i > 0 && channel->source < 0 && channel->sink < 0)
			g_ptr_array_remove_index(tunnel->channels, i);
	}
}

/* The link to the other end */

static void open_channel(struct tunnel *tunnel, guint number)
{
	const int socket = tunnel->port ? dial_loopback(tunnel->port, NULL) : -1;

	if (socket >= 0 && add_connection(tunnel, number, socket))
		return;
	send_signal(tunnel, FRAME_END, number);
	send_signal(tunnel, FRAME_CLOSE, number);
}

static void take_frame(struct tunnel *tunnel, const struct frame *frame)
{
	struct channel *channel = find_channel(tunnel, frame->channel);

	if (!channel) {
		if (frame->kind == FRAME_OPEN)
			open_channel(tunnel, frame->channel);
		return;
	}
	if (frame->kind == FRAME_DATA && channel->sink >= 0)
		g_queue_push_tail(&channel->unwritten, g_bytes_ref(frame->data));
	else if (frame->kind == FRAME_TAKEN && channel->untaken > 0)
		channel->untaken--;
	else if (frame->kind == FRAME_END)
		channel->sink_ends = true;
	else if (frame->kind == FRAME_CLOSE)
		file_close(&channel->source);
}

/* What the launcher itself prints, such as PROCESS_MARK, is passed on as output. */
static void take_other_text(struct tunnel *tunnel, struct span text)
{
	g_autoptr(GBytes) data = g_bytes_new(text.start, text.len);

	if (tunnel->port && text.len > 0)
		take_frame(tunnel, &(struct frame){ FRAME_DATA, STREAMS_CHANNEL, data });
}

static void take_lines(struct tunnel *tunnel)
{
	struct span rest = span_of_string(tunnel->received);

	for (const char *end; (end = memchr(rest.start, '\n', rest.len));) {
		const size_t length = (size_t)(end - rest.start);
		struct frame frame = { 0 };
		if (frame_parse(&frame, (struct span){ rest.start, length }))
			take_frame(tunnel, &frame);
		else
			take_other_text(tunnel, (struct span){ rest.start, length + 1 });
		g_bytes_unref(frame.data);
		rest = (struct span){ end + 1, rest.len - length - 1 };
	}
	if (rest.len > FRAME_LONGEST_LINE || tunnel->link_in < 0) {
		take_other_text(tunnel, rest);
		rest.len = 0;
	}
	g_string_erase(tunnel->received, 0, (gssize)(tunnel->received->len - rest.len));
}

static void read_link(struct tunnel *tunnel)
{
	char block[65536];
	const ssize_t got = read(tunnel->link_in, block, sizeof(block));

	if (got > 0)
		g_string_append_len(tunnel->received, block, got);
	else if (got == 0 || !would_block())
		file_close(&tunnel->link_in);
	take_lines(tunnel);
	if (tunnel->link_in >= 0)
		return;
	for (guint i = 0; i < tunnel->channels->len; i++)
		((struct channel *)tunnel->channels->pdata[i])->sink_ends = true;
}

static void write_link(struct tunnel *tunnel)
{
	const ssize_t put = write(tunnel->link_out, tunnel->unsent->str, tunnel->unsent->len);

	if (put >= 0)
		g_string_erase(tunnel->unsent, 0, put);
	else if (!would_block())
		file_close(&tunnel->link_out);
}

/* The loop */

static void accept_connection(struct tunnel *tunnel)
{
	const int socket = accept4(tunnel->listener, NULL, NULL, SOCK_CLOEXEC);

	if (socket >= 0 && add_connection(tunnel, ++tunnel->last_number, socket))
		send_signal(tunnel, FRAME_OPEN, tunnel->last_number);
}

static struct pollfd await_if(bool is_wanted, int fd, short event)
{
	return (struct pollfd){ is_wanted ? fd : -1, event, 0 };
}

static void exchange_once(struct tunnel *tunnel)
{
	enum {
		LINK_IN,
		LINK_OUT,
		LISTENER,
		FIRST_CHANNEL
	};
	const guint count = tunnel->channels->len;
	g_autofree struct pollfd *fds = g_new(struct pollfd, FIRST_CHANNEL + 2 * count);
	struct pollfd *sources = fds + FIRST_CHANNEL, *sinks = sources + count;

	fds[LINK_IN] = await_if(true, tunnel->link_in, POLLIN);
	fds[LINK_OUT] = await_if(tunnel->unsent->len > 0, tunnel->link_out, POLLOUT);
	fds[LISTENER] = await_if(true, tunnel->listener, POLLIN);
	for (guint i = 0; i < count; i++) {
		struct channel *channel = tunnel->channels->pdata[i];
		/* Once the other end is gone, nothing more will be taken. */
		const bool may_send = channel->untaken < MOST_UNTAKEN || tunnel->link_in < 0;
		sources[i] = await_if(may_send, channel->source, POLLIN);
		sinks[i] = await_if(!g_queue_is_empty(&channel->unwritten), channel->sink, POLLOUT);
	}
	if (poll(fds, FIRST_CHANNEL + 2 * count, -1) < 0)
		return;
	for (guint i = 0; i < count; i++) {
		if (sources[i].revents)
			read_source(tunnel, tunnel->channels->pdata[i]);
		if (sinks[i].revents)
			write_sink(tunnel, tunnel->channels->pdata[i]);
	}
	if (fds[LINK_IN].revents)
		read_link(tunnel);
	if (fds[LINK_OUT].revents)
		write_link(tunnel);
	if (fds[LISTENER].revents)
		accept_connection(tunnel);
	if (tunnel->link_out < 0)
		g_string_truncate(tunnel->unsent, 0);
	remove_finished_channels(tunnel);
}

/* Each end is done when it has passed on all of the command's output. */
static bool is_done(const struct tunnel *tunnel)
{
	const struct channel *streams = tunnel->channels->pdata[0];

	if (tunnel->port)
		return tunnel->link_in < 0 && streams->sink < 0;
	return tunnel->link_out < 0 || (streams->source < 0 && tunnel->unsent->len == 0);
}

static void run(struct tunnel tunnel, int source, int sink)
{
	g_autoptr(GString) received = g_string_new(NULL);
	g_autoptr(GString) unsent = g_string_new(NULL);
	g_autoptr(GPtrArray) channels = g_ptr_array_new_with_free_func(channel_free);

	tunnel.received = received;
	tunnel.unsent = unsent;
	tunnel.channels = channels;
	without_blocking(tunnel.link_in);
	without_blocking(tunnel.link_out);
	add_channel(&tunnel, STREAMS_CHANNEL, source, sink);
	while (!is_done(&tunnel))
		exchange_once(&tunnel);
}

void tunnel_run_on_node(int command_input, int command_output, int listener)
{
	run((struct tunnel){ STDIN_FILENO, STDOUT_FILENO, .listener = listener }, command_output,
	    command_input);
}

int tunnel_run_launcher(char **args, GError **err)
{
	struct passed_descriptor streams[] = { { -1, STDIN_FILENO }, { -1, STDOUT_FILENO } };
	struct tunnel tunnel = { .listener = -1 };

	if (!args[0] || !args[1] || !host_port_parse(args[0], &tunnel.port)) {
		error_set(err, ERR_USAGE, TUNNEL_OPTION " is only for dshboard's own use");
		return -1;
	}
	if (!step_open_pipe(&streams[0].ours, &tunnel.link_out, err) ||
	    !step_open_pipe(&tunnel.link_in, &streams[1].ours, err))
		return -1;

	const pid_t launcher = step_start(args + 1, streams, COUNT(streams), err);
	if (launcher < 0)
		return -1;
	close(streams[0].ours);
	close(streams[1].ours);
	run(tunnel, STDIN_FILENO, STDOUT_FILENO);
	return step_wait(launcher);
}
