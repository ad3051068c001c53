/*
 * JSON as spans of its own text: strict checking, walking and splicing without a tree.
 *
 * This is what lets a save leave other rows, unknown keys and large integers byte for byte as
 * they were. The text must be followed by a NUL somewhere at or after its end.
 *
 *	struct scan s = scan_of(text);
 *	for (scan_enter(&s, '{'); scan_member(&s, &key);)
 *		value = scan_value(&s);
 *
 * After a fault every call fails, `problem` says why and `at` says where.
 */
#pragma once

#include "base/error.h"

#include <string.h>

#define JSON_MAX_DEPTH 200

struct span {
	const char *start; /* NULL when there is no such value */
	size_t len;
};

struct scan {
	const char *at, *end;
	const char *problem;
	size_t values; /* how many were read so far, at any depth */
	/* Counts the characters so far that are not ASCII, or are escaped without need. */
	size_t non_ascii;
	size_t escapes; /* how many were read so far */
	int depth;
	bool first; /* nothing was read yet in the innermost container */
};

static inline struct span span_of(const char *text)
{
	return (struct span){ text, text ? strlen(text) : 0 };
}

static inline const char *span_end(struct span span)
{
	return span.len ? span.start + span.len : span.start;
}

static inline bool span_same(struct span a, struct span b)
{
	return a.len == b.len && (!a.len || memcmp(a.start, b.start, a.len) == 0);
}

/* Whether a key is `name`, whatever its ASCII case. */
static inline bool span_names(struct span key, const char *name)
{
	return key.len == strlen(name) && (*key.start | 0x20) == (*name | 0x20) &&
	       (memcmp(key.start, name, key.len) == 0 ||
		g_ascii_strncasecmp(key.start, name, key.len) == 0);
}

/* Returns a string without its quotes and with its escapes unchanged, and any other value whole. */
static inline struct span span_unquoted(struct span value)
{
	if (value.len < 2 || *value.start != '"')
		return value;
	return (struct span){ value.start + 1, value.len - 2 };
}

/* Returns the value as a number, whether or not it is quoted, or 0 if it is none. */
double span_number(struct span value);

/* Skips a byte order mark. */
struct scan scan_of(struct span text);
/* The first byte of the next value, or NUL. */
char scan_peek(struct scan *scan);
bool scan_enter(struct scan *scan, char bracket);
/* Moves to the next member's value; `key` is without its quotes. False at the closing brace. */
bool scan_member(struct scan *scan, struct span *key);
bool scan_item(struct scan *scan);
/*
 * The same, but `name` is the key without its escapes. Where that needs a copy, it replaces the
 * text in `*copy`, which the caller sets to NULL at first and frees at last.
 */
bool scan_named_member(struct scan *scan, struct span *name, char **copy);
struct span scan_value(struct scan *scan);

/*
 * Speeds up scan_pick() over many objects of one text. They mostly have the same keys in the same
 * layout, so the bytes between two values are remembered and compared instead of parsed again.
 */
struct key_cache {
	const char *const *names; /* NULL-terminated */
	struct cached_key {
		struct span text; /* from the end of one value to the start of the next */
		int name;	  /* the position of its key in `names`, or -1 */
		bool exact;	  /* whether the letter case matches too */
	} keys[32];
	bool was_repeated; /* an object had one of the names twice; the caller resets it */
};
/*
 * Reads an object, and puts the member `cache->names[i]` in `values[i]`. A key in another letter
 * case counts only if no key matches exactly.
 */
void scan_pick(struct scan *scan, struct key_cache *cache, struct span *values);

/* Checks that `text`, which `scan` has walked, ended there; else reports line, column and cause. */
bool scan_finish(struct scan *scan, struct span text, GError **err);

/* A quick test that is false only if no object in the text has a member of this ASCII name. */
bool span_may_have_member(struct span text, const char *name);
/* A member of a checked object. As in JavaScript, the last of that name counts. */
struct span span_get(struct span object, const char *name);
/*
 * Replaces, adds or (with no `value`) removes one member of a checked object, and leaves every
 * other byte alone. `indent` is the line break and spaces that go before a new member.
 */
void span_set(GString *object, const char *name, struct span value, const char *indent);
/* Appends a checked value without the white space between its tokens. */
void span_append_compact(GString *out, struct span value);
