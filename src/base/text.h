/* Text that is safe to show, and measuring, cutting and comparing it. Results are the caller's. */
#pragma once

#include "base/error.h"

enum text_shape {
	TEXT_LINE,  /* line breaks and tabs become spaces */
	TEXT_BLOCK, /* LF and tabs stay */
};

/*
 * Appends untrusted bytes as valid UTF-8 that a terminal only prints: escape sequences, controls
 * and bidirectional overrides are dropped, and invalid bytes become U+FFFD.
 */
void text_append_clean(GString *out, const char *text, size_t len, enum text_shape shape);
char *text_clean(const char *text, enum text_shape shape);
/*
 * Appends the bytes of a stream without its escape sequences, and without controls other than LF,
 * CR and tabs. Returns how many it has dealt with; the rest is a sequence that may go on.
 */
size_t text_append_unescaped(GString *out, const char *text, size_t len);
/*
 * For text that a person must see whole: what cleaning would drop, an invalid byte and a character
 * that has no shape are written as escapes.
 */
char *text_visible(const char *text);
/*
 * Appends the lines of a diff as text_visible() writes them, NULs included. A carriage return that
 * only ends a line, before a line feed or at the end of `bytes`, is left out.
 */
void text_append_visible(GString *out, const char *bytes, size_t len);
/* Writes the characters that cleaning would drop from valid JSON as escapes, so that none is. */
void text_escape_hidden(GString *json);

/* The length of the longest prefix of at most `max` bytes that ends between characters. */
size_t text_prefix(const char *text, size_t len, size_t max);
/* The length without a last character that is not complete yet. */
size_t text_whole(const char *text, size_t len);
/* At most `max` bytes; a cut is marked with an ellipsis. */
char *text_cut(const char *text, size_t max);

/* Cells as curses counts them, by wcwidth() in the current LC_CTYPE. */
int text_char_width(gunichar c);
int text_width(const char *clean);
/* The length in bytes of the longest prefix that fits in `cells`. */
size_t text_fit(const char *clean, int cells);

/* The form in which texts are compared when letter case must not count. */
char *text_fold(const char *text);
bool text_same_folded(const char *a, const char *b);
/* Where `len` bytes first hold `word`, which is not empty, whatever its ASCII case; or NULL. */
const char *text_find_ascii(const char *text, size_t len, const char *word);

/* The name most like `word` in a NULL-terminated list, or NULL when none is close. */
const char *text_nearest(const char *word, const char *const *names);
/* The position of `word` in a NULL-terminated list, whatever its ASCII case, or -1. */
int text_index(const char *word, const char *const *names);
char *text_join(const char *const *list, const char *separator);
/* Splits at any of `separators`, trims the pieces and drops empty ones. */
char **text_split(const char *text, const char *separators);
/* Compares two pointers to strings by their bytes, as g_ptr_array_sort() and qsort() need. */
int text_order(const void *a, const void *b);

/* "812", "9.1k", "41k", "2.0M" */
char *text_count(gint64 count);

/* A quick hash for noticing change. It is no defence against forgery. */
guint64 text_hash(const char *bytes, size_t len);

static inline bool text_empty(const char *text)
{
	return !text || !*text;
}

static inline bool text_is(const char *a, const char *b)
{
	if (!a || !b)
		return a == b;
	/* Most texts that are compared differ in their first letter, which spares the call. */
	return *a == *b && strcmp(a, b) == 0;
}

static inline const char *text_or(const char *text, const char *fallback)
{
	return text_empty(text) ? fallback : text;
}

/* Stores `value`, which it takes, and frees what was there. */
static inline void text_take(char **slot, char *value)
{
	g_free(*slot);
	*slot = value;
}

/* C does not add the inner const by itself. */
static inline const char *const *text_list(char **list)
{
	return (const char *const *)list;
}

/* With CRLF and a lone CR as a line feed, and without NULs. The caller frees. */
char *text_with_line_feeds(const char *text, size_t len);

/* Takes the text out of a g_autoptr(GString). */
static inline char *text_steal(GString **string)
{
	return g_string_free(g_steal_pointer(string), FALSE);
}
