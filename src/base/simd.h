/*
 * Compares sixteen bytes at a time, for the loops that read a whole board. The compiler chooses the
 * instructions.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* A comparison sets all bits of each byte for which it holds. Bytes above ASCII are negative. */
typedef signed char byte_block __attribute__((vector_size(16)));

static inline byte_block block_at(const char *bytes)
{
	byte_block block;

	memcpy(&block, bytes, sizeof(block));
	return block;
}

/* The position of the first byte for which a comparison held, or the size of a block. */
static inline size_t block_first(byte_block hits)
{
	guint64 halves[2];

	memcpy(halves, &hits, sizeof(halves));
	if (halves[0])
		return (size_t)__builtin_ctzll(GUINT64_FROM_LE(halves[0])) / 8;
	if (halves[1])
		return 8 + (size_t)__builtin_ctzll(GUINT64_FROM_LE(halves[1])) / 8;
	return sizeof(hits);
}

/* Says what memcmp() would. For 8 to 32 bytes it compares both ends, which spares the call. */
static inline bool block_same_bytes(const char *a, const char *b, size_t len)
{
	if (len < 8 || len > 32)
		return memcmp(a, b, len) == 0;
	if (len < 16)
		return memcmp(a, b, 8) == 0 && memcmp(a + len - 8, b + len - 8, 8) == 0;
	return memcmp(a, b, 16) == 0 && memcmp(a + len - 16, b + len - 16, 16) == 0;
}

/* Skips the ASCII characters that need no escape in a JSON string. It also stops at `also`. */
static inline const char *block_skip_plain(const char *p, const char *end, char also)
{
	for (; end - p >= (ptrdiff_t)sizeof(byte_block); p += sizeof(byte_block)) {
		const byte_block bytes = block_at(p);
		const size_t stop = block_first((bytes == '"') | (bytes == '\\') |
						(bytes == (signed char)also) | (bytes < ' '));
		if (stop < sizeof(bytes))
			return p + stop;
	}
	while (p < end && *p != '"' && *p != '\\' && *p != also && (signed char)*p >= ' ')
		p++;
	return p;
}
