#include "base/rpc/jsonrpc.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#define READ_SIZE 65536
#define MAX_ERROR_MESSAGE 1000

static cJSON *message_new(const char *id, const char *method, const char *member, cJSON *content)
{
	cJSON *message = json_object("jsonrpc", "2.0", NULL);

	if (id)
		json_set(message, "id", cJSON_CreateRaw(id));
	if (method)
		json_set_string(message, "method", method);
	json_set(message, member, content);
	return message;
}

cJSON *rpc_request(const char *id, const char *method, cJSON *params)
{
	return message_new(id, method, "params", params);
}

cJSON *rpc_notification(const char *method, cJSON *params)
{
	return message_new(NULL, method, "params", params);
}

cJSON *rpc_result(const char *id, cJSON *result)
{
	return message_new(id, NULL, "result", result);
}

cJSON *rpc_error(const char *id, enum rpc_error code, const char *message, cJSON *data)
{
	g_autofree char *cut = text_cut(message, MAX_ERROR_MESSAGE);
	cJSON *error = cJSON_CreateObject();

	json_set_int(error, "code", code);
	json_set_string(error, "message", cut);
	json_set(error, "data", data);
	return message_new(id, NULL, "error", error);
}

char *rpc_read_id(struct span value)
{
	if (!value.start)
		return NULL;
	if (strspn(value.start, "-0123456789") == value.len)
		return g_strndup(value.start, value.len);
	if (*value.start != '"')
		return NULL;

	/* The string is printed anew, so that two spellings of one id compare equal. */
	g_autoptr(cJSON) text = json_parse(value, NULL);
	if (!text)
		return NULL;
	return json_print(text);
}

char *rpc_format(const cJSON *message)
{
	GString *line = g_string_new(NULL);

	json_append(line, message);
	text_escape_hidden(line);
	g_string_append_c(line, '\n');
	return g_string_free(line, FALSE);
}

bool rpc_lines_next(struct rpc_lines *lines, struct span *line)
{
	GString *buffer = lines->buffer;
	char *end = memchr(buffer->str + lines->scanned, '\n', buffer->len - lines->scanned);

	if (!end) {
		lines->scanned = buffer->len;
		return false;
	}
	*end = '\0';
	line->start = buffer->str + lines->start;
	line->len = (size_t)(end - line->start);
	lines->start += line->len + 1;
	lines->scanned = lines->start;
	return true;
}

void rpc_lines_discard(struct rpc_lines *lines)
{
	if (lines->start == 0)
		return;
	g_string_erase(lines->buffer, 0, (gssize)lines->start);
	lines->scanned -= lines->start;
	lines->start = 0;
}

bool rpc_stdio_open(struct rpc_stdio *stdio, GError **err)
{
	const int out = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	if (out < 0)
		return fail_errno(err, "cannot use standard output");
	dup2(STDERR_FILENO, STDOUT_FILENO);
	*stdio = (struct rpc_stdio){
		.in = STDIN_FILENO,
		.out = out,
		.lines = { .buffer = g_string_new(NULL) },
		.write_mutex = PTHREAD_MUTEX_INITIALIZER,
	};
	return true;
}

bool rpc_stdio_close(struct rpc_stdio *stdio, GError **err)
{
	file_close(&stdio->out);
	g_string_free(stdio->lines.buffer, TRUE);
	if (stdio->write_errno == 0 || stdio->write_errno == EPIPE)
		return true;
	errno = stdio->write_errno;
	return fail_errno(err, "cannot write to the client");
}

/* A client may give us descriptors that do not block, so this waits until `fd` is ready. */
static bool should_retry(int fd, short event)
{
	struct pollfd ready = { .fd = fd, .events = event };

	if (errno == EAGAIN)
		return poll(&ready, 1, -1) > 0;
	return errno == EINTR;
}

/* Returns false at the end of the input. */
static bool read_more(struct rpc_stdio *stdio)
{
	char block[READ_SIZE];
	ssize_t count;

	rpc_lines_discard(&stdio->lines);
	do {
		count = read(stdio->in, block, sizeof(block));
	} while (count < 0 && should_retry(stdio->in, POLLIN));
	if (count <= 0)
		return false;
	g_string_append_len(stdio->lines.buffer, block, count);
	return true;
}

enum rpc_input rpc_stdio_read(struct rpc_stdio *stdio, struct span *line)
{
	struct rpc_lines *lines = &stdio->lines;
	bool skipped = false;

	while (!rpc_lines_next(lines, line)) {
		if (lines->buffer->len - lines->start > RPC_MAX_MESSAGE) {
			skipped = true;
			lines->start = lines->buffer->len;
		}
		if (read_more(stdio))
			continue;
		if (lines->buffer->len == 0 && !skipped)
			return RPC_INPUT_END;
		/* The last line may lack its line feed. */
		g_string_append_c(lines->buffer, '\n');
	}
	if (skipped || line->len > RPC_MAX_MESSAGE)
		return RPC_INPUT_TOO_LONG;
	return RPC_INPUT_LINE;
}

void rpc_stdio_send(struct rpc_stdio *stdio, cJSON *message)
{
	if (!message)
		return;
	g_autofree char *line = rpc_format(message);
	const size_t length = strlen(line);
	size_t sent = 0;

	cJSON_Delete(message);
	pthread_mutex_lock(&stdio->write_mutex);
	while (sent < length && stdio->write_errno == 0) {
		const ssize_t count = write(stdio->out, line + sent, length - sent);
		if (count >= 0)
			sent += (size_t)count;
		else if (!should_retry(stdio->out, POLLOUT))
			stdio->write_errno = errno;
	}
	pthread_mutex_unlock(&stdio->write_mutex);
}
