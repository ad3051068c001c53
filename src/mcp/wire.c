#include "mcp/wire.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#define BLOCK 65536
#define MAX_ERROR 1000

bool wire_open(struct wire *wire, GError **err)
{
	const int out = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	if (out < 0)
		return fail_errno(err, "cannot use standard output");
	dup2(STDERR_FILENO, STDOUT_FILENO);
	*wire = (struct wire){ STDIN_FILENO, out, PTHREAD_MUTEX_INITIALIZER, g_string_new(NULL) };
	return true;
}

bool wire_close(struct wire *wire, GError **err)
{
	file_close(&wire->out);
	g_string_free(wire->buffer, TRUE);
	errno = wire->failure;
	return !errno || errno == EPIPE || fail_errno(err, "cannot write to the client");
}

/* A client may hand us descriptors that do not block. */
static bool should_retry(int fd, short event)
{
	return errno == EINTR ||
	       (errno == EAGAIN && poll(&(struct pollfd){ fd, event }, 1, -1) > 0);
}

static bool fill(struct wire *wire)
{
	char block[BLOCK];
	ssize_t got;

	g_string_erase(wire->buffer, 0, (gssize)wire->start);
	wire->start = 0;
	wire->scanned = wire->buffer->len;
	while ((got = read(wire->in, block, sizeof(block))) < 0 && should_retry(wire->in, POLLIN))
		;
	g_string_append_len(wire->buffer, block, MAX(got, 0));
	return got > 0;
}

enum wire_read wire_read(struct wire *wire, struct span *line)
{
	GString *buffer = wire->buffer;
	bool dropped = false;
	char *end;

	while (!(end = memchr(buffer->str + wire->scanned, '\n', buffer->len - wire->scanned))) {
		if (buffer->len - wire->start > WIRE_MAX_MESSAGE) {
			dropped = true;
			wire->start = buffer->len;
		}
		if (fill(wire))
			continue;
		if (!buffer->len && !dropped)
			return WIRE_END;
		g_string_append_c(buffer, '\n');
	}
	*end = '\0';
	*line = (struct span){ buffer->str + wire->start,
			       (size_t)(end - buffer->str) - wire->start };
	wire->start = wire->scanned = (size_t)(end - buffer->str) + 1;
	return dropped || line->len > WIRE_MAX_MESSAGE ? WIRE_TOO_LONG : WIRE_LINE;
}

void wire_send(struct wire *wire, cJSON *message)
{
	g_autoptr(cJSON) owned = message;
	g_autoptr(GString) line = g_string_new(NULL);

	if (!owned)
		return;
	json_append(line, owned);
	text_escape_hidden(line);
	g_string_append_c(line, '\n');
	pthread_mutex_lock(&wire->mutex);
	for (size_t sent = 0; sent < line->len && !wire->failure;) {
		const ssize_t put = write(wire->out, line->str + sent, line->len - sent);
		if (put >= 0)
			sent += (size_t)put;
		else if (!should_retry(wire->out, POLLOUT))
			wire->failure = errno;
	}
	pthread_mutex_unlock(&wire->mutex);
}

static cJSON *envelope(const char *id, const char *name, cJSON *content)
{
	cJSON *message = json_object("jsonrpc", "2.0", NULL);

	if (id)
		json_set(message, "id", cJSON_CreateRaw(id));
	json_set(message, name, content);
	return message;
}

cJSON *rpc_result(const char *id, cJSON *result)
{
	return envelope(id, "result", result);
}

cJSON *rpc_error(const char *id, enum rpc_error code, const char *message, cJSON *data)
{
	g_autofree char *cut = text_cut(message, MAX_ERROR);
	cJSON *error = cJSON_CreateObject();

	json_set_int(error, "code", code);
	json_set_string(error, "message", cut);
	json_set(error, "data", data);
	return envelope(id, "error", error);
}
