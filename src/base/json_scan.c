#include "base/json_scan.h"

#include "base/json.h"
#include "base/simd.h"

#include <float.h>

/* Keeps the first problem of a scan. It returns false, for the caller to pass on. */
static bool set_problem(struct scan *s, const char *problem)
{
	if (!s->problem)
		s->problem = s->at >= s->end ? "the text ends too early" : problem;
	return false;
}

struct scan scan_of(struct span text)
{
	struct scan scan = { .at = text.start, .end = span_end(text) };

	if (text.len >= 3 && memcmp(text.start, "\xef\xbb\xbf", 3) == 0)
		scan.at += 3;
	return scan;
}

static inline bool is_space(char c)
{
	return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t');
}

static inline char peek(struct scan *s)
{
	const char *p = s->at;

	if (s->problem)
		return '\0';
	while (is_space(*p)) {
		/* Indentation is most of the white space, so it is skipped in larger steps. */
		const bool indent_follows = s->end - p > 4 && memcmp(p + 1, "    ", 4) == 0;
		p += indent_follows ? 5 : 1;
	}
	s->at = MIN(p, s->end);
	return (char)(p < s->end ? *p : '\0');
}

char scan_peek(struct scan *scan)
{
	return peek(scan);
}

static bool skip_escape(struct scan *s)
{
	const char *p = s->at + 1;

	s->escapes++;
	if (*p == 'u' || *p == '/')
		s->non_ascii++;
	if (*p == 'u' && g_ascii_isxdigit(p[1]) && g_ascii_isxdigit(p[2]) &&
	    g_ascii_isxdigit(p[3]) && g_ascii_isxdigit(p[4]))
		p += 4;
	else if (!*p || !strchr("\"\\/bfnrt", *p))
		return set_problem(
			s, "a backslash starts no known escape; write \\\\ for a backslash");
	s->at = MIN(p + 1, s->end);
	return true;
}

static bool skip_multibyte(struct scan *s)
{
	const char *p = s->at;

	s->non_ascii++;
	while (p < s->end && (*p & 0x80))
		p++;
	if (!g_utf8_validate_len(s->at, (size_t)(p - s->at), &s->at))
		return set_problem(s, "the text is not UTF-8; save it as UTF-8");
	return true;
}

static bool skip_rest_of_string(struct scan *s)
{
	for (;;) {
		s->at = block_skip_plain(s->at, s->end, '"');
		if (s->at < s->end && *s->at == '"') {
			s->at++;
			return true;
		}
		if (s->at >= s->end || (unsigned char)*s->at < 0x20)
			return set_problem(
				s, "a string is not closed, or holds a raw line break or tab");
		if (*s->at == '\\') {
			if (!skip_escape(s))
				return false;
		} else if (!skip_multibyte(s)) {
			return false;
		}
	}
}

static inline bool skip_string(struct scan *s)
{
	const char *p = block_skip_plain(s->at + 1, s->end, '"');

	if (p < s->end && *p == '"') {
		s->at = p + 1;
		return true;
	}
	s->at = p;
	return skip_rest_of_string(s);
}

static bool skip_digits(struct scan *s)
{
	const char *start = s->at, *p = start;

	while (p < s->end && *p >= '0' && *p <= '9')
		p++;
	s->at = p;
	if (p == start)
		return set_problem(s, "expected a value");
	return true;
}

static bool skip_byte(struct scan *s, char one, char other)
{
	if (s->at >= s->end || (*s->at != one && *s->at != other))
		return false;
	s->at++;
	return true;
}

static bool skip_number(struct scan *s)
{
	skip_byte(s, '-', '-');
	if (!skip_byte(s, '0', '0') && !skip_digits(s))
		return false;
	if (skip_byte(s, '.', '.') && !skip_digits(s))
		return false;
	if (!skip_byte(s, 'e', 'E'))
		return true;
	skip_byte(s, '+', '-');
	return skip_digits(s);
}

static inline bool skip_word(struct scan *s, const char *word)
{
	const size_t len = strlen(word);

	if ((size_t)(s->end - s->at) < len || memcmp(s->at, word, len) != 0)
		return set_problem(s, "expected a value");
	s->at += len;
	return true;
}

bool scan_enter(struct scan *scan, char bracket)
{
	if (peek(scan) != bracket)
		return set_problem(scan, bracket == '{' ? "expected an object, {...}"
							: "expected a list");
	if (++scan->depth > JSON_MAX_DEPTH)
		return set_problem(scan, "nested more than " G_STRINGIFY(JSON_MAX_DEPTH) " deep");
	scan->at++;
	scan->first = true;
	return true;
}

static inline bool next_in(struct scan *s, char close)
{
	const char c = peek(s);
	const bool first = s->first;

	s->first = false;
	if (c == close) {
		s->at++;
		s->depth--;
		return false;
	}
	if (first)
		return !s->problem;
	if (c != ',')
		return set_problem(s, close == '}' ? "expected ',' or '}'" : "expected ',' or ']'");
	s->at++;
	if (peek(s) == close)
		return set_problem(s, "a comma stands before the closing bracket");
	return true;
}

bool scan_item(struct scan *scan)
{
	return next_in(scan, ']');
}

bool scan_member(struct scan *scan, struct span *key)
{
	if (!next_in(scan, '}'))
		return false;
	if (peek(scan) != '"')
		return set_problem(scan, "expected a key in double quotes");
	key->start = scan->at + 1;
	if (!skip_string(scan))
		return false;
	key->len = (size_t)(scan->at - key->start) - 1;
	if (peek(scan) != ':')
		return set_problem(scan, "expected ':'");
	scan->at++;
	return true;
}

bool scan_named_member(struct scan *scan, struct span *name, char **copy)
{
	const size_t escapes_before = scan->escapes;

	if (!scan_member(scan, name))
		return false;
	if (scan->escapes > escapes_before) {
		g_free(*copy);
		*copy = json_key_text(*name);
		*name = span_of(*copy);
	}
	return true;
}

static void skip_container(struct scan *s, char bracket)
{
	struct span key;

	scan_enter(s, bracket);
	if (bracket == '{') {
		while (scan_member(s, &key))
			scan_value(s);
	} else {
		while (scan_item(s))
			scan_value(s);
	}
}

struct span scan_value(struct scan *scan)
{
	const char c = peek(scan), *start = scan->at;

	scan->values++;
	if (c == '"')
		skip_string(scan);
	else if (c == '{' || c == '[')
		skip_container(scan, c);
	else if (c == 'n')
		skip_word(scan, "null");
	else if (c == 't')
		skip_word(scan, "true");
	else if (c == 'f')
		skip_word(scan, "false");
	else if (!scan->problem)
		skip_number(scan);
	if (scan->problem)
		return (struct span){ 0 };
	return (struct span){ start, (size_t)(scan->at - start) };
}

/* A quicker scan_value() for a scan without a problem. It reads strings and null without a call. */
static inline struct span quick_value(struct scan *s)
{
	const char *start = s->at;

	if (start >= s->end || (*start != '"' && *start != 'n'))
		return scan_value(s);
	s->values++;
	if (*start == '"') {
		if (!skip_string(s))
			return (struct span){ 0 };
	} else if (!skip_word(s, "null")) {
		return (struct span){ 0 };
	}
	return (struct span){ start, (size_t)(s->at - start) };
}

static inline bool skip_cached_key(struct scan *s, struct span text)
{
	if (!text.len || (size_t)(s->end - s->at) < text.len ||
	    !block_same_bytes(s->at, text.start, text.len))
		return false;
	s->at += text.len;
	s->first = false;
	return true;
}

static bool read_and_cache_key(struct scan *s, const char *const *names, struct cached_key *cached)
{
	const char *start = s->at;
	g_autofree char *copy = NULL;
	struct span key;

	if (!scan_named_member(s, &key, &copy))
		return false;
	peek(s);
	*cached = (struct cached_key){ { start, (size_t)(s->at - start) }, -1, false };
	for (int i = 0; names[i]; i++) {
		if (span_names(key, names[i])) {
			cached->name = i;
			cached->exact = span_same(key, span_of(names[i]));
		}
	}
	return true;
}

void scan_pick(struct scan *scan, struct key_cache *cache, struct span *values)
{
	const struct cached_key *last = &cache->keys[COUNT(cache->keys) - 1];
	struct cached_key *cached = cache->keys;

	for (scan_enter(scan, '{'); !scan->problem;) {
		if (!skip_cached_key(scan, cached->text) &&
		    !read_and_cache_key(scan, cache->names, cached))
			return;
		const struct span value = quick_value(scan);
		if (cached->name >= 0 && values[cached->name].start)
			cache->was_repeated = true;
		if (cached->name >= 0 && (cached->exact || !values[cached->name].start))
			values[cached->name] = value;
		/* The members of a very large object share the last entry. */
		if (cached < last)
			cached++;
	}
}

static const char *explain_problem(const struct scan *s, struct span text)
{
	const struct span rest = { s->at, (size_t)(s->end - s->at) };

	if (memchr(text.start, '\0', MIN(text.len, 4)))
		return "the text is not UTF-8; save it as UTF-8";
	if (rest.len >= 7 &&
	    (!memcmp(rest.start, "<<<<<<<", 7) || !memcmp(rest.start, "=======", 7)))
		return "an unresolved merge conflict";
	if (rest.len >= 2 && (!memcmp(rest.start, "//", 2) || !memcmp(rest.start, "/*", 2)))
		return "JSON has no comments";
	return s->problem;
}

bool scan_finish(struct scan *scan, struct span text, GError **err)
{
	size_t line = 1, column = 1;

	peek(scan);
	if (scan->at < scan->end)
		set_problem(scan, "more text follows the end of the JSON");
	if (!scan->problem)
		return true;
	for (const char *p = scan_of(text).at; p < scan->at; p++) {
		const bool continues_character = (*p & 0xc0) == 0x80;
		if (*p == '\n') {
			line++;
			column = 1;
		} else if (!continues_character) {
			column++;
		}
	}
	return fail(err, ERR_FAILED, "line %zu, column %zu: %s", line, column,
		    explain_problem(scan, text));
}

double span_number(struct span value)
{
	const struct span digits = span_unquoted(value);
	gint64 whole = 0;
	size_t at = 0;

	/* Most numbers are short and whole, and those need no call. */
	for (; at < MIN(digits.len, DBL_DIG) && digits.start[at] >= '0' && digits.start[at] <= '9';
	     at++)
		whole = whole * 10 + (digits.start[at] - '0');
	if (at == digits.len)
		return (double)whole;

	const double number = g_ascii_strtod(digits.start, NULL);
	return ABS(number) <= G_MAXDOUBLE ? number : 0;
}

/* Where a member stands in its object. */
struct member_location {
	struct span value;
	const char *before; /* the end of the value before it, or of the opening brace */
	const char *last;   /* the end of the last value, or of the opening brace */
	const char *open;   /* the end of the opening brace */
};

static struct member_location locate(struct span object, const char *name)
{
	struct scan s = scan_of(object);
	g_autofree char *copy = NULL;
	struct span key;
	bool exact = false;

	scan_enter(&s, '{');
	struct member_location location = { .open = s.at, .last = s.at };
	while (scan_named_member(&s, &key, &copy)) {
		const struct span value = scan_value(&s);
		const bool same = span_same(key, span_of(name));
		if (same || (!exact && span_names(key, name))) {
			location.value = value;
			location.before = location.last;
			exact = same;
		}
		location.last = s.at;
	}
	return location;
}

bool span_may_have_member(struct span text, const char *name)
{
	/* Any letter of the key may be written as an escape. */
	return memmem(text.start, text.len, name, strlen(name)) ||
	       memmem(text.start, text.len, "\\u00", strlen("\\u00"));
}

struct span span_get(struct span object, const char *name)
{
	if (!object.start)
		return object;
	return locate(object, name).value;
}

static void splice(GString *text, const char *from, const char *to, struct span with)
{
	const gssize at = from - text->str;

	g_string_erase(text, at, to - from);
	g_string_insert_len(text, at, with.start, (gssize)with.len);
}

void span_set(GString *object, const char *name, struct span value, const char *indent)
{
	const struct member_location at = locate((struct span){ object->str, object->len }, name);

	if (at.value.start && value.start) {
		splice(object, at.value.start, span_end(at.value), value);
	} else if (value.start) {
		g_autoptr(GString) member = g_string_new(at.last == at.open ? "" : ",");
		json_append_string(g_string_append(member, indent), name);
		g_string_append_len(g_string_append(member, ": "), value.start, (gssize)value.len);
		splice(object, at.last, at.last, span_of(member->str));
	} else if (at.value.start) {
		const char *end = span_end(at.value);
		if (at.before == at.open && end != at.last)
			end = strchr(end, ',') + 1;
		splice(object, at.before, end, span_of(""));
		/* An earlier member with the same name would now count, so it is removed too. */
		span_set(object, name, value, indent);
	}
}

void span_append_compact(GString *out, struct span value)
{
	for (struct scan s = scan_of(value); peek(&s);) {
		const char *start = s.at;
		if (*start == '"')
			skip_string(&s);
		else
			s.at++;
		g_string_append_len(out, start, s.at - start);
	}
}
