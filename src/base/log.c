#include "base/log.h"

#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define LONGEST_LINE (LOG_LINE + 8) /* with its letter, line feed and the end of a character */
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
	const char *tag = strstr(line, "<orchestra-");

	if (!tag)
		return NULL;
	const char *end = strchr(tag, '>');
	if (!end)
		return NULL;
	/* JSON or the end of the line follows a real tag. Prose that only mentions it goes on. */
	const char next = end[1 + strspn(end + 1, " \t\r\n`json")];
	if (next != '{' && next != '\0')
		return NULL;
	return tag;
}

struct job_log {
	int fd, failure;
	const char *const *secrets;
	enum log_kind kind;
	size_t column; /* bytes in the open line with its letter; 0 if none is open */
	GString *raw;  /* an escape sequence that may go on */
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
				 .raw = g_string_new(NULL),
				 .held = g_string_new(NULL),
				 .line = g_string_new(NULL),
				 .out = g_string_new(cut ? "\n" : "") };
	return log;
}

/* The letter for a new line. It depends on whether the line before opened a fence or a block. */
static char next_letter(struct job_log *log)
{
	const char *line = log->line->str;

	if (log->block || log_block_in(line))
		log->block += log->line->len + 1;
	else if (log_is_fence(line))
		log->fenced = !log->fenced;
	if (log->block > LOG_BLOCK_BYTES || (log->block && strstr(line, "</orchestra-")))
		log->block = 0;
	g_string_truncate(log->line, 0);
	if (log->block)
		return LOG_BLOCK;
	if (log->fenced)
		return LOG_FENCED;
	return (char)log->kind;
}

/* Adds bytes to the output, with a letter before each line, and breaks lines that are too long. */
static void format_lines(struct job_log *log, const char *bytes, size_t len)
{
	while (len) {
		const bool inside_character =
			(*bytes & 0xc0) == 0x80 && log->column <= LOG_LINE + 3;
		if (log->column > LOG_LINE && *bytes != '\n' && !inside_character) {
			g_string_append_c(log->out, '\n');
			g_string_append_c(log->out, g_ascii_toupper(next_letter(log)));
			log->column = 1;
		} else if (!log->column) {
			g_string_append_c(log->out, next_letter(log));
			log->column = 1;
		}
		const size_t room =
			log->column > LOG_LINE ? 1 : MIN(len, LOG_LINE + 1 - log->column);
		const char *newline = memchr(bytes, '\n', room);
		const size_t taken = newline ? (size_t)(newline - bytes) + 1 : room;
		g_string_append_len(log->out, bytes, (gssize)taken);
		if (log->kind == LOG_TEXT)
			g_string_append_len(log->line, bytes, (gssize)taken);
		log->column = newline ? 0 : log->column + taken;
		bytes += taken;
		len -= taken;
	}
}

static void end_line(struct job_log *log)
{
	text_append_clean(log->held, log->raw->str, log->raw->len, TEXT_BLOCK);
	g_string_truncate(log->raw, 0);
	mask_for_person(log->secrets, log->held);
	format_lines(log, log->held->str, log->held->len);
	g_string_truncate(log->held, 0);
	if (log->column)
		format_lines(log, "\n", 1);
}

static bool flush(struct job_log *log)
{
	if (!log->failure && !file_write_all(log->fd, span_of_string(log->out)))
		log->failure = errno;
	g_string_truncate(log->out, 0);
	return !log->failure;
}

static void add_bytes(struct job_log *log, enum log_kind kind, struct span bytes)
{
	if (kind != log->kind) {
		end_line(log);
		g_string_truncate(log->line, 0);
		log->fenced = false;
		log->block = 0;
	}
	log->kind = kind;
	/* Readers drop colour codes, so those inside a secret must not hide it from the mask. */
	g_string_append_len(log->raw, bytes.start, (gssize)bytes.len);
	const size_t taken = text_append_unescaped(log->held, log->raw->str, log->raw->len);
	g_string_erase(log->raw, 0, (gssize)taken);

	const size_t ready = mask_settled_for_person(log->secrets, log->held);
	format_lines(log, log->held->str, ready);
	g_string_erase(log->held, 0, (gssize)ready);
}

bool log_write(struct job_log *log, enum log_kind kind, struct span bytes)
{
	if (bytes.len)
		add_bytes(log, kind, bytes);
	return flush(log);
}

void log_print(struct job_log *log, enum log_kind kind, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	end_line(log);
	add_bytes(log, kind, span_of(text));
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
	g_string_free(log->raw, TRUE);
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
static const char *read_window(struct log_reader *reader, off_t from, off_t to)
{
	if (from < reader->from || to > reader->to) {
		const bool reads_backward = from < reader->from;
		reader->from = reads_backward ? MAX(to + LONGEST_LINE - WINDOW, 0) : from;
		const ssize_t got = pread(reader->fd, reader->window, WINDOW, reader->from);
		reader->to = reader->from + MAX(got, 0);
	}
	if (to > reader->to)
		return NULL;
	return reader->window + (from - reader->from);
}

bool log_line_at(struct log_reader *reader, off_t offset, struct log_line *line)
{
	const off_t limit = MIN(offset + LONGEST_LINE, reader->size);

	if (offset >= limit)
		return false;
	const char *bytes = read_window(reader, offset, limit);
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
		.end = offset + len,
	};
	if (newline)
		line->end++;
	return true;
}

bool log_line_before(struct log_reader *reader, off_t offset, struct log_line *line)
{
	off_t from = MAX(offset - LONGEST_LINE, 0);

	if (offset <= 0)
		return false;
	const char *bytes = read_window(reader, from, offset);
	if (!bytes)
		return false;
	const char *newline = memrchr(bytes, '\n', (size_t)(offset - from - 1));
	if (newline)
		from += newline - bytes + 1;
	return log_line_at(reader, from, line);
}

off_t log_tail(struct log_reader *reader, off_t bytes)
{
	struct log_line line;

	if (reader->size <= bytes || !log_line_before(reader, reader->size - bytes, &line))
		return 0;
	return line.end;
}
