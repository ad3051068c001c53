#include "worker/builtin/files/file_text.h"

#include "base/file.h"
#include "base/text_search.h"

#define RAW_OPEN "⟨"
#define RAW_CLOSE "⟩"
#define SAMPLE_BYTES 8000 /* the start of a file says whether it is binary */
#define FEW_CONTROLS 4

static const struct {
	const char *bom;
	const char *charset; /* NULL for UTF-8 */
} encodings[] = {
	[ENCODING_PLAIN] = { "", NULL },
	[ENCODING_UTF8_WITH_BOM] = { "\xef\xbb\xbf", NULL },
	[ENCODING_UTF16_LE] = { "\xff\xfe", "UTF-16LE" },
	[ENCODING_UTF16_BE] = { "\xfe\xff", "UTF-16BE" },
};

/* Leaves the file as it is unless it is whole in that encoding. */
static void try_encoding(struct file_text *file, enum file_encoding encoding)
{
	const size_t bom = strlen(encodings[encoding].bom);
	gsize length;

	if (!span_has_prefix(file->text, encodings[encoding].bom))
		return;

	struct span text = { file->text.start + bom, file->text.len - bom };
	if (encodings[encoding].charset) {
		char *converted = g_convert(text.start, (gssize)text.len, "UTF-8",
					    encodings[encoding].charset, NULL, &length, NULL);
		if (!converted)
			return;
		g_bytes_unref(file->storage);
		file->storage = g_bytes_new_take(converted, length);
		text = span_of_bytes(file->storage);
	}
	file->text = text;
	file->encoding = encoding;
}

void file_text_init(struct file_text *file, GBytes *bytes)
{
	*file = (struct file_text){ span_of_bytes(bytes), ENCODING_PLAIN, bytes };
	for (size_t i = 1; i < COUNT(encodings) && file->encoding == ENCODING_PLAIN; i++)
		try_encoding(file, (enum file_encoding)i);
}

void file_text_clear(struct file_text *file)
{
	g_bytes_unref(file->storage);
	*file = (struct file_text){ 0 };
}

GString *file_text_encode(const struct file_text *file, struct span text, GError **err)
{
	const char *charset = encodings[file->encoding].charset;
	const char *utf8_bom = encodings[ENCODING_UTF8_WITH_BOM].bom;
	g_autofree char *converted = NULL;
	gsize length;

	/* A model that saw the BOM in a command's output may have written it too. */
	if (file->encoding != ENCODING_PLAIN && span_has_prefix(text, utf8_bom) &&
	    !span_has_prefix(file->text, utf8_bom))
		text = (struct span){ text.start + strlen(utf8_bom), text.len - strlen(utf8_bom) };
	if (charset) {
		converted = g_convert(text.start, (gssize)text.len, charset, "UTF-8", NULL, &length,
				      NULL);
		if (!converted)
			return fail_null(err, ERR_FAILED,
					 "the file is in %s, which cannot hold this text", charset);
		text = (struct span){ converted, length };
	}
	return g_string_append_len(g_string_new(encodings[file->encoding].bom), text.start,
				   (gssize)text.len);
}

bool file_text_is_binary(const struct file_text *file)
{
	const size_t sample = MIN(file->text.len, SAMPLE_BYTES);
	size_t controls = 0;

	if (!memchr(file->text.start, '\0', sample))
		return false;
	for (size_t i = 0; i < sample; i++)
		if (g_ascii_iscntrl(file->text.start[i]) && !g_ascii_isspace(file->text.start[i]))
			controls++;
	return controls > FEW_CONTROLS + sample / 50;
}

/* The first raw byte from `at` on, or `end`. */
static const char *next_raw_byte(const char *at, const char *end)
{
	const char *stop;

	g_utf8_validate_len(at, (gsize)(end - at), &stop);
	return stop;
}

size_t raw_bytes_count(struct span text)
{
	const char *end = span_end(text);
	size_t count = 0;

	for (const char *at = text.start; at < end && (at = next_raw_byte(at, end)) < end; at++)
		count++;
	return count;
}

void raw_bytes_append_shown(GString *out, struct span text)
{
	const char *end = span_end(text);

	for (const char *at = text.start; at < end;) {
		const char *raw = next_raw_byte(at, end);
		g_string_append_len(out, at, raw - at);
		if (raw == end)
			return;
		g_string_append_printf(out, RAW_OPEN "%02X" RAW_CLOSE, (unsigned char)*raw);
		at = raw + 1;
	}
}

/* The byte whose shown form starts at `at`, or -1. */
static int shown_byte_at(const char *at)
{
	if (!g_str_has_prefix(at, RAW_OPEN))
		return -1;

	const char *digits = at + strlen(RAW_OPEN);
	if (!g_ascii_isxdigit(digits[0]) || !g_ascii_isxdigit(digits[1]) ||
	    !g_str_has_prefix(digits + 2, RAW_CLOSE))
		return -1;
	return g_ascii_xdigit_value(digits[0]) * 16 + g_ascii_xdigit_value(digits[1]);
}

void raw_bytes_restore(GString *text)
{
	size_t kept = 0;

	for (size_t at = 0; at < text->len; kept++) {
		const int byte = text->str[at] == RAW_OPEN[0] ? shown_byte_at(text->str + at) : -1;
		if (byte == 0 || byte > 0x7f) {
			text->str[kept] = (char)byte;
			at += strlen(RAW_BYTE_EXAMPLE);
		} else {
			text->str[kept] = text->str[at++];
		}
	}
	g_string_truncate(text, kept);
}
