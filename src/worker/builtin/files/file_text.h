/*
 * A file's bytes as the text that a model works with, and back. A model reads and writes only
 * UTF-8 without a BOM, so the rest of a file's form is kept here.
 */
#pragma once

#include "base/json_scan.h"

enum file_encoding {
	ENCODING_PLAIN,
	ENCODING_UTF8_WITH_BOM,
	ENCODING_UTF16_LE, /* these two have a BOM too */
	ENCODING_UTF16_BE,
};

struct file_text {
	struct span text; /* it may hold raw bytes: NULs, and those that are not UTF-8 */
	enum file_encoding encoding;
	GBytes *storage; /* of `text` */
};

/* Takes `bytes`. */
void file_text_init(struct file_text *file, GBytes *bytes);
void file_text_clear(struct file_text *file);
AUTOCLEAR(FileText, file_text, file_text_clear)

/* The bytes to store for a new text of that file. */
GString *file_text_encode(const struct file_text *file, struct span text, GError **err);
/* A NUL alone does not make a file binary, since source code may have one in a string. */
bool file_text_is_binary(const struct file_text *file);

/* Raw bytes are shown in this form, which a model can copy. */
#define RAW_BYTE_EXAMPLE "⟨E9⟩"
size_t raw_bytes_count(struct span text);
void raw_bytes_append_shown(GString *out, struct span text);
/* Turns that form back into the bytes. */
void raw_bytes_restore(GString *text);
