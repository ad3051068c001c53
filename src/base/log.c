#include "base/log.h"

#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define LONGEST (LOG_LINE + 8) /* with its letter, line feed and the end of a character */
#define WINDOW ((off_t)1 << 16)

const char *log_lead(enum log_kind kind)
{
	switch (kind) {
	case LOG_REASONING:
		return "~ ";
	case LOG_CALL:
		return "> ";
	case LOG_COMMAND:
		return "$ ";
	case LOG_NOTE:
		return ">> ";
	case LOG_NOTICE:
		return "-- ";
	case LOG_ERROR:
		return "!! ";
	default:
		return "";
	}
}

bool log_is_fence(const char *line)
{
	line += strspn(line, " \t");
	return g_str_has_prefix(line, "```") && !strchr(line + strspn(line, "`"), '`');
}

const char *log_block_in(const char *line)
{
	const char *tag = strstr(line, "<orchestra-"), *end = tag ? strchr(tag, '>') : NULL;

	/* Prose that only speaks of the tag goes on with something else. */
	return end && strchr("{", end[1 + strspn(end + 1, " \t\r\n`json")]) ? tag : NULL;
}

struct job_log {
	int fd, failure;
	const char *const *secrets;
	enum log_kind kind;
	size_t column; /* bytes in the open line with its letter; 0 if none is open */
	GString *held; /* not written yet, since a secret may start there */
	GString *out;
	GString *line; /* the open line, if it is text */
	bool fenced;
	size_t block; /* bytes so far of the block that is open, or 0 */
};

struct job_log *log_open(const char *path, const char *const *secrets, GError **err)
{
	const int fd = file_open_log(path, err);
	char last = '\n';

	if (fd < 0)
		return NULL;
	const off_t size = lseek(fd, 0, SEEK_END);
	const bool cut = size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n';
	struct job_log *log = g_new(struct job_log, 1);
	*log = (struct job_log){ .fd = fd,
				 .secrets = secrets,
				 .held = g_string_new(NULL),
				 .line = g_string_new(NULL),
				 .out = g_string_new(cut ? "\n" : "") };
	return log;
}

/* Takes account of the line before. */
static char next_letter(struct job_log *s)
{
	const char *line = s->line->str;

	if (s->block || log_block_in(line))
		s->block += s->line->len + 1;
	else
		s->fenced ^= log_is_fence(line);
	if (s->block > LOG_BLOCK_BYTES || (s->block && strstr(line, "</orchestra-")))
		s->block = 0;
	g_string_truncate(s->line, 0);
	return (char)(s->block ? LOG_BLOCK : s->fenced ? LOG_FENCED : s->kind);
}

static void frame(struct job_log *s, const char *bytes, size_t len)
{
	while (len) {
		const bool inside = (*bytes & 0xc0) == 0x80 && s->column <= LOG_LINE + 3;
		if (s->column > LOG_LINE && *bytes != '\n' && !inside) {
			g_string_append_c(g_string_append_c(s->out, '\n'),
					  g_ascii_toupper(next_letter(s)));
			s->column = 1;
		} else if (!s->column) {
			g_string_append_c(s->out, next_letter(s));
			s->column = 1;
		}
		const size_t room = s->column > LOG_LINE ? 1 : MIN(len, LOG_LINE + 1 - s->column);
		const char *newline = memchr(bytes, '\n', room);
		const size_t taken = newline ? (size_t)(newline - bytes) + 1 : room;
		g_string_append_len(s->out, bytes, (gssize)taken);
		if (s->kind == LOG_TEXT)
			g_string_append_len(s->line, bytes, (gssize)taken);
		s->column = newline ? 0 : s->column + taken;
		bytes += taken;
		len -= taken;
	}
}

static void end_line(struct job_log *s)
{
	secrets_redact(s->secrets, s->held);
	frame(s, s->held->str, s->held->len);
	g_string_truncate(s->held, 0);
	if (s->column)
		frame(s, "\n", 1);
}

static bool flush(struct job_log *s)
{
	if (!s->failure && !file_write_all(s->fd, span_of_string(s->out)))
		s->failure = errno;
	g_string_truncate(s->out, 0);
	return !s->failure;
}

static void take(struct job_log *s, enum log_kind kind, struct span bytes)
{
	if (kind != s->kind) {
		end_line(s);
		g_string_truncate(s->line, 0);
		s->fenced = false;
		s->block = 0;
	}
	s->kind = kind;
	g_string_append_len(s->held, bytes.start, (gssize)bytes.len);
	const size_t ready = secrets_redact_settled(s->secrets, s->held);
	frame(s, s->held->str, ready);
	g_string_erase(s->held, 0, (gssize)ready);
}

bool log_write(struct job_log *log, enum log_kind kind, struct span bytes)
{
	if (bytes.len)
		take(log, kind, bytes);
	return flush(log);
}

void log_print(struct job_log *log, enum log_kind kind, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	end_line(log);
	take(log, kind, span_of(text));
	end_line(log);
	flush(log);
}

const char *const *log_secrets(const struct job_log *log)
{
	return log->secrets;
}

int log_failure(const struct job_log *log)
{
	return log->failure;
}

void log_close(struct job_log *log)
{
	if (!log)
		return;
	end_line(log);
	flush(log);
	file_close(&log->fd);
	g_string_free(log->held, TRUE);
	g_string_free(log->line, TRUE);
	g_string_free(log->out, TRUE);
	g_free(log);
}

struct log_reader {
	char *path;
	int fd;
	off_t size, from, to; /* the window holds the bytes from `from` to `to` */
	char window[WINDOW];
};

struct log_reader *log_reader_new(const char *path)
{
	struct log_reader *reader = g_new0(struct log_reader, 1);

	reader->path = g_strdup(path);
	reader->fd = -1;
	log_reader_update(reader);
	return reader;
}

void log_reader_free(struct log_reader *reader)
{
	if (!reader)
		return;
	file_close(&reader->fd);
	g_free(reader->path);
	g_free(reader);
}

off_t log_reader_update(struct log_reader *reader)
{
	if (reader->fd < 0)
		reader->fd = open(reader->path, O_RDONLY | O_CLOEXEC);
	if (reader->fd >= 0)
		reader->size = lseek(reader->fd, 0, SEEK_END);
	return reader->size;
}

/* The bytes from `from` to `to`, which are at most a line's worth. */
static const char *view(struct log_reader *r, off_t from, off_t to)
{
	if (from < r->from || to > r->to) {
		r->from = from < r->from ? MAX(to + LONGEST - WINDOW, 0) : from;
		const ssize_t got = pread(r->fd, r->window, WINDOW, r->from);
		r->to = r->from + MAX(got, 0);
	}
	return to <= r->to ? r->window + (from - r->from) : NULL;
}

bool log_line_at(struct log_reader *reader, off_t offset, struct log_line *line)
{
	const off_t limit = MIN(offset + LONGEST, reader->size);
	const char *bytes = offset < limit ? view(reader, offset, limit) : NULL;

	if (!bytes)
		return false;
	const char *newline = memchr(bytes, '\n', (size_t)(limit - offset));
	const off_t len = newline ? newline - bytes : limit - offset;
	*line = (struct log_line){
		.kind = (enum log_kind)g_ascii_tolower(*bytes),
		.continues = g_ascii_isupper(*bytes),
		.open = !newline && limit == reader->size,
		.text = { bytes + 1, (size_t)MAX(len - 1, 0) },
		.start = offset,
		.end = offset + len + (newline != NULL),
	};
	return true;
}

bool log_line_before(struct log_reader *reader, off_t offset, struct log_line *line)
{
	const off_t from = MAX(offset - LONGEST, 0);
	const char *bytes = offset > 0 ? view(reader, from, offset) : NULL;
	const char *newline = bytes ? memrchr(bytes, '\n', (size_t)(offset - from - 1)) : NULL;

	return bytes && log_line_at(reader, newline ? from + (newline - bytes) + 1 : from, line);
}

off_t log_tail(struct log_reader *reader, off_t bytes)
{
	struct log_line line;

	return reader->size > bytes && log_line_before(reader, reader->size - bytes, &line)
		       ? line.end
		       : 0;
}
