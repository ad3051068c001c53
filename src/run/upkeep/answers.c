#include "run/upkeep/answers.h"

#include "base/file.h"
#include "base/log.h"

#include <unistd.h>

#define PRUNED_NOTICE "only the answers are kept after keepDays"

static bool is_text(enum log_kind kind)
{
	return kind == LOG_TEXT || kind == LOG_FENCED || kind == LOG_BLOCK;
}

static void append_line(GString *out, const struct log_line *line)
{
	const char letter = (char)line->kind;

	g_string_append_c(out, line->continues ? g_ascii_toupper(letter) : letter);
	g_string_append_len(out, line->text.start, (gssize)line->text.len);
	g_string_append_c(out, '\n');
}

/* Text that is followed by a tool call only leads up to that call. */
static GString *read_answers(struct log_reader *reader)
{
	GString *answers = g_string_new(NULL);
	g_autoptr(GString) passage = g_string_new(NULL);
	bool led_to_call = false;
	struct log_line line = { 0 };

	while (!line.open && log_line_at(reader, line.end, &line)) {
		if (is_text(line.kind)) {
			if (led_to_call)
				g_string_truncate(passage, 0);
			led_to_call = false;
			append_line(passage, &line);
		} else if (line.kind == LOG_CALL || line.kind == LOG_COMMAND) {
			led_to_call = true;
		} else if (line.kind != LOG_REASONING && !led_to_call) {
			g_string_append_len(answers, passage->str, (gssize)passage->len);
			g_string_truncate(passage, 0);
		}
	}
	return g_string_append_len(answers, passage->str, (gssize)passage->len);
}

bool answers_keep_only(const char *log)
{
	g_autoptr(LogReader) reader = log_reader_new(log);
	const off_t size = log_reader_update(reader);
	g_autoptr(GString) kept = read_answers(reader);

	if (!kept->len)
		return unlink(log) == 0;
	g_string_prepend(kept, PRUNED_NOTICE "\n");
	g_string_prepend_c(kept, LOG_NOTICE);
	if ((off_t)kept->len == size)
		return false;
	return file_save(log, span_of_string(kept), FILE_DURABLE, NULL);
}
