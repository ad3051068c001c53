#include "worker/builtin/files/matcher.h"

#include "base/clock.h"
#include "base/text.h"

#define TIME_LIMIT_MS 30000
#define BLOCK_BYTES 4096
#define MOST_BLOCK_BYTES 65536 /* a longer line is searched in blocks that overlap */
#define OVERLAP_BYTES 8192
#define FLAGS (G_REGEX_OPTIMIZE | G_REGEX_MULTILINE | G_REGEX_NEWLINE_ANYCRLF)

/* grep has \< and \> for the edges of a word, and models also write them for the brackets. */
static char *with_word_edges(const char *pattern)
{
	GString *out = g_string_new(NULL);

	for (const char *at = pattern; *at; at++) {
		if (*at != '\\' || !at[1]) {
			g_string_append_c(out, *at);
			continue;
		}
		at++;
		if (*at == '<' || *at == '>')
			g_string_append_printf(out, "(?:%c|\\b)", *at);
		else
			g_string_append_printf(out, "\\%c", *at);
	}
	return g_string_free(out, FALSE);
}

static bool compile(struct matcher *matcher, const char *expression)
{
	matcher->for_text = g_regex_new(expression, FLAGS, 0, NULL);
	if (!matcher->for_text)
		return false;
	/* This one stays NULL for an expression that only has a meaning in Unicode. */
	matcher->for_bytes = g_regex_new(expression, FLAGS | G_REGEX_RAW, 0, NULL);
	return true;
}

bool matcher_init(struct matcher *matcher, const char *pattern, const struct event *cancel,
		  GError **err)
{
	g_autofree char *expression = with_word_edges(pattern);
	g_autofree char *literal = g_regex_escape_string(pattern, -1);

	*matcher = (struct matcher){ .cancel = cancel, .deadline = clock_ticks() + TIME_LIMIT_MS };
	if (compile(matcher, expression))
		return true;
	matcher->is_literal = true;
	if (!compile(matcher, literal))
		return fail(err, ERR_USAGE, "the pattern is too long; search for a part of it");
	return true;
}

void matcher_clear(struct matcher *matcher)
{
	g_clear_pointer(&matcher->for_text, g_regex_unref);
	g_clear_pointer(&matcher->for_bytes, g_regex_unref);
}

bool matcher_must_end(const struct matcher *matcher)
{
	return event_raised(matcher->cancel) || clock_ticks() > matcher->deadline;
}

static enum matcher_outcome find_in_block(const struct matcher *matcher, struct span text,
					  GRegexMatchFlags flags, size_t *offset)
{
	const bool is_utf8 = g_utf8_validate_len(text.start, text.len, NULL);
	const GRegex *regex = is_utf8 ? matcher->for_text : matcher->for_bytes;
	g_autoptr(GMatchInfo) info = NULL;
	g_autoptr(GError) error = NULL;
	int start = 0;

	if (!regex || matcher_must_end(matcher))
		return MATCHER_GAVE_UP;
	if (!g_regex_match_full(regex, text.start, (gssize)text.len, 0, flags, &info, &error))
		return error ? MATCHER_GAVE_UP : MATCHER_ABSENT;
	g_match_info_fetch_pos(info, 0, &start, NULL);
	*offset = (size_t)start;
	return MATCHER_FOUND;
}

/* Some whole lines from the start of `rest`, or a part of a very long one. */
static struct span next_block(struct span rest)
{
	const size_t most = text_prefix(rest.start, rest.len, MOST_BLOCK_BYTES);

	if (most <= BLOCK_BYTES)
		return rest;

	const char *feed = memchr(rest.start + BLOCK_BYTES, '\n', most - BLOCK_BYTES);
	return (struct span){ rest.start, feed ? (size_t)(feed + 1 - rest.start) : most };
}

/* The time for a block can grow with its square and cannot be cut short, so blocks are small. */
enum matcher_outcome matcher_find(const struct matcher *matcher, struct span text, size_t *offset)
{
	for (size_t start = 0;;) {
		const struct span block =
			next_block((struct span){ text.start + start, text.len - start });
		const bool is_last = start + block.len == text.len;
		const bool ends_in_line = !is_last && block.start[block.len - 1] != '\n';
		GRegexMatchFlags flags = ends_in_line ? G_REGEX_MATCH_NOTEOL : 0;
		if (start > 0 && block.start[-1] != '\n')
			flags |= G_REGEX_MATCH_NOTBOL;

		const enum matcher_outcome outcome = find_in_block(matcher, block, flags, offset);
		if (outcome == MATCHER_FOUND)
			*offset += start;
		if (outcome != MATCHER_ABSENT || is_last)
			return outcome;
		start += text_prefix(block.start, block.len,
				     block.len - (ends_in_line ? OVERLAP_BYTES : 0));
	}
}
