#include "base/rpc/http_server.h"

#include "base/file.h"
#include "base/library.h"
#include "base/thread.h"

#include <arpa/inet.h>
#include <errno.h>
#include <microhttpd.h>
#include <poll.h>
#include <unistd.h>

#define IDLE_SECONDS 120U
#define MAX_HEAD ((size_t)128 << 10)
#define BLOCK ((size_t)64 << 10)

/* clang-format off */
#define MHD_CALLS(X) \
	X(start_daemon) X(stop_daemon) X(get_connection_values) X(get_connection_info) \
	X(set_connection_option) X(create_response_from_callback) X(create_response_from_buffer) \
	X(add_response_header) X(queue_response) X(destroy_response)
/* clang-format on */

static struct {
#define DECLARE(name) __typeof__(MHD_##name) *(name);
	MHD_CALLS(DECLARE)
} mhd;

#define FIND(name) { "MHD_" #name, (void **)&mhd.name },
static const struct library_function mhd_functions[] = { MHD_CALLS(FIND){ 0 } };
static struct library libmicrohttpd = { "libmicrohttpd.so.12", "libmicrohttpd12", mhd_functions };

struct http_server {
	struct http_handler *handler;
	struct MHD_Daemon *daemon;
	int port;
	atomic_size_t body_bytes; /* of all open requests */
};

/*
 * The library asks for an answer's bytes, while a handler wants to write them. So the handler has
 * its own thread, and writes to a socket that the connection's thread reads: first one byte to say
 * that the head is ready, and then the body.
 */
struct open_request {
	struct http_exchange exchange; /* first, so that an exchange is its request */
	struct http_server *server;
	int client;
	int reading_end, writing_end;
	pthread_t thread;
	bool has_thread;
	_Atomic(struct MHD_Response *) response;
	atomic_uint status;
	atomic_bool broken_off;
};

/* Waits for what the handler writes. Returns 0 at its end, and -1 if the client has gone. */
static ssize_t read_answer(const struct open_request *request, char *into, size_t size)
{
	struct pollfd fds[] = { { request->reading_end, POLLIN, 0 },
				{ request->client, POLLRDHUP, 0 } };

	TEMP_FAILURE_RETRY(poll(fds, COUNT(fds), -1));
	if (!fds[0].revents)
		return -1;
	return TEMP_FAILURE_RETRY(read(request->reading_end, into, size));
}

static ssize_t on_body_wanted(void *data, uint64_t position, char *into, size_t size)
{
	const struct open_request *request = data;
	const ssize_t got = read_answer(request, into, size);

	(void)position;
	if (got > 0)
		return got;
	if (got < 0 || request->broken_off)
		return MHD_CONTENT_READER_END_WITH_ERROR;
	return MHD_CONTENT_READER_END_OF_STREAM;
}

bool http_exchange_write(struct http_exchange *exchange, struct span bytes)
{
	const struct open_request *request = (struct open_request *)exchange;

	while (bytes.len > 0) {
		const ssize_t put = TEMP_FAILURE_RETRY(
			send(request->writing_end, bytes.start, bytes.len, MSG_NOSIGNAL));
		if (put <= 0)
			return false;
		bytes = (struct span){ bytes.start + put, bytes.len - (size_t)put };
	}
	return true;
}

void http_exchange_begin(struct http_exchange *exchange, long status, GHashTable *headers)
{
	struct open_request *request = (struct open_request *)exchange;
	struct MHD_Response *response = mhd.create_response_from_callback(
		MHD_SIZE_UNKNOWN, BLOCK, on_body_wanted, request, NULL);
	GHashTableIter each;
	void *name, *value;

	g_hash_table_iter_init(&each, headers);
	while (g_hash_table_iter_next(&each, &name, &value))
		mhd.add_response_header(response, name, value);
	request->status = (unsigned)status;
	request->response = response;
	http_exchange_write(exchange, span_of("."));
}

void http_exchange_break_off(struct http_exchange *exchange)
{
	((struct open_request *)exchange)->broken_off = true;
}

static void *serve(void *data)
{
	struct open_request *request = data;

	request->server->handler->serve(request->server->handler, &request->exchange);
	shutdown(request->writing_end, SHUT_WR);
	return NULL;
}

static bool start_serving(struct open_request *request)
{
	const struct timeval patience = { .tv_sec = IDLE_SECONDS };
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return false;
	request->reading_end = ends[0];
	request->writing_end = ends[1];
	setsockopt(request->writing_end, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	event_init(&request->exchange.abandoned);
	request->has_thread = thread_start(&request->thread, serve, request) == 0;
	return request->has_thread;
}

static enum MHD_Result answer(struct open_request *request, struct MHD_Connection *connection)
{
	char mark;

	request->client =
		mhd.get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
	/* The client is not idle while it waits for the handler. */
	mhd.set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, 0U);
	if (!start_serving(request) || read_answer(request, &mark, 1) != 1)
		return MHD_NO;
	return mhd.queue_response(connection, request->status, request->response);
}

static enum MHD_Result on_header(void *data, enum MHD_ValueKind kind, const char *name,
				 const char *value)
{
	(void)kind;
	g_hash_table_insert(data, g_ascii_strdown(name, -1), g_strdup(value ? value : ""));
	return MHD_YES;
}

static enum MHD_Result take_head(struct http_exchange *exchange, struct MHD_Connection *connection,
				 const char *method)
{
	exchange->method = g_strdup(method);
	mhd.get_connection_values(connection, MHD_HEADER_KIND, on_header, exchange->headers);

	const char *length = g_hash_table_lookup(exchange->headers, "content-length");
	if (!length || g_ascii_strtoull(length, NULL, 10) <= HTTP_SERVER_MAX_BODY)
		return MHD_YES;

	struct MHD_Response *empty =
		mhd.create_response_from_buffer(0, NULL, MHD_RESPMEM_PERSISTENT);
	const enum MHD_Result result =
		mhd.queue_response(connection, MHD_HTTP_CONTENT_TOO_LARGE, empty);
	mhd.destroy_response(empty);
	return result;
}

static enum MHD_Result take_body(struct open_request *request, struct span bytes)
{
	GString *body = request->exchange.body;
	const size_t of_all = atomic_fetch_add(&request->server->body_bytes, bytes.len) + bytes.len;

	g_string_append_len(body, bytes.start, (gssize)bytes.len);
	if (body->len > HTTP_SERVER_MAX_BODY || of_all > HTTP_SERVER_MAX_BODIES)
		return MHD_NO;
	return MHD_YES;
}

/* The library calls this for the head, for each piece of the body, and once more at the end. */
static enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *path,
				  const char *method, const char *version, const char *piece,
				  size_t *piece_size, void **data)
{
	struct open_request *request = *data;
	const struct span bytes = { piece, *piece_size };

	(void)server, (void)path, (void)version;
	*piece_size = 0;
	if (!request->exchange.method)
		return take_head(&request->exchange, connection, method);
	if (bytes.len > 0)
		return take_body(request, bytes);
	if (request->has_thread)
		return MHD_NO;
	return answer(request, connection);
}

/* Only this callback sees the target before the library decodes it. */
static void *on_request_begun(void *server, const char *target, struct MHD_Connection *connection)
{
	struct open_request *request = g_new(struct open_request, 1);

	(void)connection;
	*request = (struct open_request){
		.exchange = { .target = g_strdup(target),
			      .headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
							       g_free),
			      .body = g_string_new(NULL),
			      .abandoned = { .fd = -1 } },
		.server = server,
		.reading_end = -1,
		.writing_end = -1,
	};
	return request;
}

static void open_request_free(struct open_request *request)
{
	if (request->response)
		mhd.destroy_response(request->response);
	request->server->body_bytes -= request->exchange.body->len;
	file_close(&request->reading_end);
	file_close(&request->writing_end);
	event_clear(&request->exchange.abandoned);
	g_string_free(request->exchange.body, TRUE);
	g_hash_table_unref(request->exchange.headers);
	g_free(request->exchange.target);
	g_free(request->exchange.method);
	g_free(request);
}

static void on_request_ended(void *server, struct MHD_Connection *connection, void **data,
			     enum MHD_RequestTerminationCode how)
{
	struct open_request *request = g_steal_pointer(data);

	(void)server, (void)how;
	if (!request)
		return;
	if (request->has_thread) {
		event_raise(&request->exchange.abandoned);
		shutdown(request->reading_end, SHUT_RDWR);
		pthread_join(request->thread, NULL);
	}
	mhd.set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT, IDLE_SECONDS);
	open_request_free(request);
}

static int listen_on_loopback(int *port, GError **err)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr = { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(address);
	int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) != 0 ||
	    listen(fd, SOMAXCONN) != 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &size) != 0) {
		error_set_errno(err, "cannot listen on 127.0.0.1");
		file_close(&fd);
	}
	*port = ntohs(address.sin_port);
	return fd;
}

/* The daemon takes `listener`. */
static struct MHD_Daemon *start_daemon(struct http_server *server, int listener)
{
	const unsigned flags =
		MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;

	/* clang-format off */
	return mhd.start_daemon(flags, 0, NULL, NULL, on_request, server,
		MHD_OPTION_LISTEN_SOCKET, listener,
		MHD_OPTION_CONNECTION_LIMIT, (unsigned)HTTP_SERVER_MAX_CONNECTIONS,
		MHD_OPTION_CONNECTION_MEMORY_LIMIT, MAX_HEAD,
		MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS,
		MHD_OPTION_URI_LOG_CALLBACK, on_request_begun, server,
		MHD_OPTION_NOTIFY_COMPLETED, on_request_ended, server,
		MHD_OPTION_END);
	/* clang-format on */
}

struct http_server *http_server_start(struct http_handler *handler, GError **err)
{
	if (!library_load(&libmicrohttpd, err))
		return NULL;

	g_autofree struct http_server *server = g_new0(struct http_server, 1);
	const int listener = listen_on_loopback(&server->port, err);
	if (listener < 0)
		return NULL;
	server->handler = handler;
	server->daemon = start_daemon(server, listener);
	if (!server->daemon)
		return fail_null(err, ERR_FAILED, "cannot start an HTTP server: %s",
				 g_strerror(errno));
	return g_steal_pointer(&server);
}

int http_server_port(const struct http_server *server)
{
	return server->port;
}

void http_server_stop(struct http_server *server)
{
	if (!server)
		return;
	mhd.stop_daemon(server->daemon);
	g_free(server);
}
