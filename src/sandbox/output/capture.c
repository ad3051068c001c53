#include "sandbox/output/capture.h"

#include "base/file.h"
#include "base/mask.h"
#include "base/text.h"
#include "sandbox/output/excerpt.h"

#include <errno.h>

struct capture {
	const char *const *secrets;
	struct excerpt *excerpt; /* NULL once it is taken */
	int file, failure;
	gint64 size;
	bool line_is_open;

	/* A block can end anywhere, so each step holds back what the next block may change. */
	GString *raw;	    /* an escape sequence */
	GString *unescaped; /* a character, or the CR of a CRLF */
	GString *clean;	    /* a secret */
};

struct capture *capture_new(const char *const *secrets, size_t limit, int file)
{
	struct capture *capture = g_new(struct capture, 1);

	*capture = (struct capture){ .secrets = secrets,
				     .excerpt = excerpt_new(limit),
				     .file = file,
				     .raw = g_string_new(NULL),
				     .unescaped = g_string_new(NULL),
				     .clean = g_string_new(NULL) };
	return capture;
}

void capture_free(struct capture *capture)
{
	if (!capture)
		return;
	excerpt_free(capture->excerpt);
	file_close(&capture->file);
	g_string_free(capture->raw, TRUE);
	g_string_free(capture->unescaped, TRUE);
	g_string_free(capture->clean, TRUE);
	g_free(capture);
}

static void pass_on(struct capture *capture, struct span text)
{
	if (!text.len)
		return;
	capture->line_is_open = text.start[text.len - 1] != '\n';
	if (capture->excerpt)
		excerpt_add(capture->excerpt, text);
	if (capture->file >= 0 && !capture->failure && !file_write_all(capture->file, text))
		capture->failure = errno;
}

static void clean_unescaped(struct capture *capture, size_t len)
{
	g_autofree char *lines = text_with_line_feeds(capture->unescaped->str, len);

	text_append_clean(capture->clean, lines, strlen(lines), TEXT_BLOCK);
	g_string_erase(capture->unescaped, 0, (gssize)len);
}

void capture_add(struct capture *capture, struct span bytes)
{
	GString *raw = capture->raw, *unescaped = capture->unescaped, *clean = capture->clean;

	capture->size += (gint64)bytes.len;
	g_string_append_len(raw, bytes.start, (gssize)bytes.len);
	g_string_erase(raw, 0, (gssize)text_append_unescaped(unescaped, raw->str, raw->len));

	size_t settled = text_whole(unescaped->str, unescaped->len);
	if (settled && unescaped->str[settled - 1] == '\r')
		settled--;
	clean_unescaped(capture, settled);

	const size_t masked = mask_settled_for_model(capture->secrets, clean);
	pass_on(capture, (struct span){ clean->str, masked });
	g_string_erase(clean, 0, (gssize)masked);
}

void capture_end(struct capture *capture)
{
	g_string_append_len(capture->unescaped, capture->raw->str, (gssize)capture->raw->len);
	g_string_truncate(capture->raw, 0);
	clean_unescaped(capture, capture->unescaped->len);
	mask_for_model(capture->secrets, capture->clean);
	pass_on(capture, span_of_string(capture->clean));
	g_string_truncate(capture->clean, 0);
}

void capture_remark(struct capture *capture, const char *line)
{
	if (capture->line_is_open)
		pass_on(capture, span_of("\n"));
	pass_on(capture, span_of(line));
	pass_on(capture, span_of("\n"));
}

gint64 capture_size(const struct capture *capture)
{
	return capture->size;
}

int capture_failure(const struct capture *capture)
{
	return capture->failure;
}

struct captured capture_take(struct capture *capture)
{
	g_autoptr(Excerpt) excerpt = g_steal_pointer(&capture->excerpt);

	return (struct captured){ excerpt_finish(excerpt), excerpt_is_whole(excerpt) };
}
