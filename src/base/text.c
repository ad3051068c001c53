#include "base/text.h"

#include "base/simd.h"

#include <wchar.h>

#define REPLACEMENT "\xef\xbf\xbd"
#define LONGEST_ESCAPE 4096
#define ELLIPSIS "\xe2\x80\xa6"

/* What g_utf8_get_char_validated() returns in place of a character. */
#define INVALID_CHARACTER ((gunichar)-1)
#define INCOMPLETE_CHARACTER ((gunichar)-2)

/* An unfinished sequence ends with its line, so that it cannot hide the text after it. */
static const char *skip_escape(const char *p, const char *end)
{
	if (++p == end || *p == '\n')
		return p;
	if (*p == '[') {
		for (p++; p < end && *p >= 0x20 && *p <= 0x3f; p++)
			;
	} else if (*p && strchr("]PX^_", *p)) {
		for (const char *q = p; q < end && *q != '\n'; q++)
			if (*q == '\a' || (*q == '\\' && q[-1] == '\033'))
				return q + 1;
	} else {
		while (p < end && *p >= 0x20 && *p <= 0x2f)
			p++;
	}
	const bool has_final_byte = p < end && *p >= 0x30 && *p <= 0x7e;
	return has_final_byte ? p + 1 : p;
}

static bool is_hidden(gunichar c)
{
	return c < 0xa0 || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static const char *append_special(GString *out, const char *p, const char *end,
				  enum text_shape shape)
{
	if (*p == '\033')
		return skip_escape(p, end);
	if (*p == '\n' || *p == '\t')
		g_string_append_c(out, shape == TEXT_BLOCK ? *p : ' ');
	if (!(*p & 0x80))
		return p + 1;

	const gunichar c = g_utf8_get_char_validated(p, end - p);
	if (c == INVALID_CHARACTER || c == INCOMPLETE_CHARACTER) {
		g_string_append(out, REPLACEMENT);
		return p + 1;
	}
	const char *next = g_utf8_next_char(p);
	if (!is_hidden(c))
		g_string_append_len(out, p, next - p);
	return next;
}

static const char *skip_printable_ascii(const char *p, const char *end)
{
	for (; end - p >= (ptrdiff_t)sizeof(byte_block); p += sizeof(byte_block)) {
		const size_t stop = block_first((block_at(p) < 0x20) | (block_at(p) == 0x7f));
		if (stop < sizeof(byte_block))
			return p + stop;
	}
	while (p < end && *p >= 0x20 && *p < 0x7f)
		p++;
	return p;
}

void text_append_clean(GString *out, const char *text, size_t len, enum text_shape shape)
{
	const char *end = text + len;

	while (text < end) {
		const char *p = skip_printable_ascii(text, end);
		g_string_append_len(out, text, p - text);
		if (p == end)
			return;
		text = append_special(out, p, end, shape);
	}
}

static bool escape_may_go_on(const char *escape, const char *end)
{
	const char *after = skip_escape(escape, end);

	if (end - escape > LONGEST_ESCAPE)
		return false;
	if (after == end)
		return true;
	const bool string_lacks_end = after == escape + 2 && strchr("]PX^_", escape[1]);
	return string_lacks_end && !memchr(after, '\n', (size_t)(end - after));
}

static bool is_dropped_control(char c)
{
	return g_ascii_iscntrl(c) && c != '\n' && c != '\r' && c != '\t';
}

size_t text_append_unescaped(GString *out, const char *text, size_t len)
{
	const char *p = text, *end = text + len;

	while (p < end) {
		const char *plain = p;
		while (p < end && !is_dropped_control(*p))
			p++;
		g_string_append_len(out, plain, p - plain);
		if (p == end || (*p == '\033' && escape_may_go_on(p, end)))
			break;
		p = *p == '\033' ? skip_escape(p, end) : p + 1;
	}
	return (size_t)(p - text);
}

char *text_clean(const char *text, enum text_shape shape)
{
	const size_t len = strlen(text);
	GString *out = g_string_sized_new(len);

	text_append_clean(out, text, len, shape);
	return g_string_free(out, FALSE);
}

/* Cleaning keeps these, since some scripts and emoji need them, but they take no cell. */
static bool has_no_shape(gunichar c)
{
	const bool selects_variant = (c >= 0xfe00 && c <= 0xfe0f) || (c >= 0xe0100 && c <= 0xe01ef);
	const bool is_filler =
		c == 0x34f || c == 0x115f || c == 0x1160 || c == 0x3164 || c == 0xffa0;

	return g_unichar_type(c) == G_UNICODE_FORMAT || selects_variant || is_filler;
}

static void append_visible_character(GString *out, gunichar c)
{
	const bool plain = c == '\n' || c == '\t' || (c >= 0x20 && c < 0x7f);

	if (plain || (!is_hidden(c) && !has_no_shape(c)))
		g_string_append_unichar(out, c);
	else if (c <= 0xffff)
		g_string_append_printf(out, "\\u%04x", c);
	else
		g_string_append_printf(out, "\\U%08x", c);
}

static void append_visible(GString *out, const char *text)
{
	while (*text) {
		const gunichar c = g_utf8_get_char_validated(text, -1);
		if (c == INVALID_CHARACTER || c == INCOMPLETE_CHARACTER) {
			g_string_append_printf(out, "\\x%02x", (guchar)*text++);
			continue;
		}
		append_visible_character(out, c);
		text = g_utf8_next_char(text);
	}
}

char *text_visible(const char *text)
{
	GString *out = g_string_new(NULL);

	append_visible(out, text);
	return g_string_free(out, FALSE);
}

void text_append_visible(GString *out, const char *bytes, size_t len)
{
	g_autoptr(GString) text = g_string_sized_new(len);

	for (size_t i = 0; i < len; i++) {
		const bool ends_line = i + 1 == len || bytes[i + 1] == '\n';
		if (bytes[i] == '\0')
			g_string_append(text, "\\u0000");
		else if (bytes[i] != '\r' || !ends_line)
			g_string_append_c(text, bytes[i]);
	}
	append_visible(out, text->str);
}

void text_escape_hidden(GString *json)
{
	g_autoptr(GString) out = g_string_sized_new(json->len);
	const char *plain = json->str;

	for (const char *p = plain; (p = strpbrk(p, "\x7f\xc2\xe2")); p = g_utf8_next_char(p)) {
		if (!is_hidden(g_utf8_get_char(p)))
			continue;
		g_string_append_len(out, plain, p - plain);
		g_string_append_printf(out, "\\u%04x", g_utf8_get_char(p));
		plain = g_utf8_next_char(p);
	}
	if (out->len)
		g_string_assign(json, g_string_append(out, plain)->str);
}

size_t text_prefix(const char *text, size_t len, size_t max)
{
	if (len <= max)
		return len;
	for (int back = 0; back < 3 && max > 0 && (text[max] & 0xc0) == 0x80; back++)
		max--;
	return max;
}

size_t text_whole(const char *text, size_t len)
{
	if (!len)
		return 0;

	const size_t last = text_prefix(text, len, len - 1);
	const gunichar c = g_utf8_get_char_validated(text + last, (gssize)(len - last));
	/* GLib also calls a NUL incomplete. */
	if (c == INCOMPLETE_CHARACTER && text[last])
		return last;
	return len;
}

char *text_with_line_feeds(const char *text, size_t len)
{
	if (len > 0 && !memchr(text, '\r', len) && !memchr(text, '\0', len))
		return g_strndup(text, len);

	char *plain = g_malloc(len + 1), *to = plain;
	for (size_t i = 0; i < len; i++) {
		const bool ends_crlf = text[i] == '\n' && i > 0 && text[i - 1] == '\r';
		if (text[i] == '\r')
			*to++ = '\n';
		else if (text[i] && !ends_crlf)
			*to++ = text[i];
	}
	*to = '\0';
	return plain;
}

char *text_cut(const char *text, size_t max)
{
	const size_t len = strlen(text), mark = strlen(ELLIPSIS);

	if (len <= max || max < mark)
		return g_strndup(text, text_prefix(text, len, max));
	return g_strdup_printf("%.*s" ELLIPSIS, (int)text_prefix(text, len, max - mark), text);
}

int text_char_width(gunichar c)
{
	if (c < 0x7f)
		return 1;

	const int width = wcwidth((wchar_t)c);
	return width < 0 ? 1 : width;
}

int text_width(const char *clean)
{
	int width = 0;

	for (; *clean; clean = g_utf8_next_char(clean))
		width += text_char_width(g_utf8_get_char(clean));
	return width;
}

size_t text_fit(const char *clean, int cells)
{
	const char *p = clean;

	for (; *p; p = g_utf8_next_char(p)) {
		cells -= text_char_width(g_utf8_get_char(p));
		if (cells < 0)
			break;
	}
	return (size_t)(p - clean);
}

/* A search folds the whole board, so this takes many bytes at a time. NULL if it is not ASCII. */
static char *lower_ascii(const char *text)
{
	const size_t len = strlen(text);
	char *lower = g_malloc(len + sizeof(byte_block));
	byte_block seen = { 0 };

	memcpy(lower, text, len + 1);
	memset(lower + len, 0, sizeof(byte_block));
	for (size_t i = 0; i < len; i += sizeof(byte_block)) {
		byte_block bytes = block_at(lower + i);
		seen |= bytes;
		bytes |= (bytes >= 'A') & (bytes <= 'Z') & 0x20;
		memcpy(lower + i, &bytes, sizeof(bytes));
	}
	if (block_first(seen < 0) < sizeof(seen))
		g_clear_pointer(&lower, g_free);
	return lower;
}

char *text_fold(const char *text)
{
	char *lower = lower_ascii(text);

	if (lower)
		return lower;
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	g_autofree char *folded = g_utf8_casefold(valid, -1);
	return g_utf8_normalize(folded, -1, G_NORMALIZE_ALL_COMPOSE);
}

/* For speed, it skips blocks that lack the word's first and last letters at the right distance. */
const char *text_find_ascii(const char *text, size_t len, const char *word)
{
	const size_t size = strlen(word);
	const signed char first = (signed char)(*word | 0x20),
			  last = (signed char)(word[size - 1] | 0x20);

	for (size_t at = 0; at + size <= len; at++) {
		if (at + size + sizeof(byte_block) <= len) {
			const size_t skip =
				block_first(((block_at(text + at) | 0x20) == first) &
					    ((block_at(text + at + size - 1) | 0x20) == last));
			at += MIN(skip, sizeof(byte_block) - 1);
			if (skip == sizeof(byte_block))
				continue;
		}
		if ((signed char)(text[at] | 0x20) == first &&
		    g_ascii_strncasecmp(text + at, word, size) == 0)
			return text + at;
	}
	return NULL;
}

bool text_same_folded(const char *a, const char *b)
{
	g_autofree char *x = text_fold(a);
	g_autofree char *y = text_fold(b);

	return text_is(x, y);
}

static size_t edit_distance(const char *a, const char *b)
{
	const size_t n = strlen(b);
	g_autofree size_t *row = g_new0(size_t, n + 1);

	for (size_t j = 0; j <= n; j++)
		row[j] = j;
	for (; *a; a++) {
		size_t diagonal = row[0]++;
		for (size_t j = 1; j <= n; j++) {
			size_t substitution = diagonal;
			if (g_ascii_tolower(*a) != g_ascii_tolower(b[j - 1]))
				substitution++;
			diagonal = row[j];
			row[j] = MIN(substitution, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[n];
}

const char *text_nearest(const char *word, const char *const *names)
{
	const char *best = NULL;
	size_t least = strlen(word) / 2 + 2;

	for (; *names; names++) {
		const size_t distance = edit_distance(word, *names);
		if (distance < least) {
			least = distance;
			best = *names;
		}
	}
	return best;
}

int text_index(const char *word, const char *const *names)
{
	/* Most names differ from the word in their first letter, which spares the call. */
	for (int i = 0; word && names[i]; i++)
		if ((*word | 0x20) == (*names[i] | 0x20) && g_ascii_strcasecmp(word, names[i]) == 0)
			return i;
	return -1;
}

char *text_join(const char *const *list, const char *separator)
{
	return g_strjoinv(separator, (char **)list);
}

int text_order(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

char **text_split(const char *text, const char *separators)
{
	char **pieces = g_strsplit_set(text, separators, -1);
	char **kept = pieces;

	for (char **piece = pieces; *piece; piece++) {
		if (*g_strstrip(*piece))
			*kept++ = *piece;
		else
			g_free(*piece);
	}
	*kept = NULL;
	return pieces;
}

char *text_count(gint64 count)
{
	const double n = (double)count;

	if (count < 1000)
		return g_strdup_printf("%d", (int)count);
	if (count < 9950)
		return g_strdup_printf("%.1fk", n / 1e3);
	if (count < 999500)
		return g_strdup_printf("%.0fk", n / 1e3);
	return g_strdup_printf("%.1fM", n / 1e6);
}

static guint64 mix(guint64 hash, guint64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15U;
	return hash ^ hash >> 29;
}

guint64 text_hash(const char *bytes, size_t len)
{
	guint64 hash = mix(0, len), word;

	for (; len >= sizeof(word); bytes += sizeof(word), len -= sizeof(word)) {
		memcpy(&word, bytes, sizeof(word));
		hash = mix(hash, word);
	}
	word = 0;
	memcpy(&word, bytes, len);
	return mix(mix(hash, word), 0);
}
