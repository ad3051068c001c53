#include "base/terminal_filter.h"

#include <string.h>

#define ESCAPE '\033'
#define DELETE 0x7f

/* These move the cursor, erase, scroll, set colours, and switch the keypad and the screen. */
static const char drawing_sequence[] = "^\033([78=>DEM]|\\([B0]|"
				       "\\[[0-9;:]*[@A-HJKLMPSTXZ`bdfmr]|\\[[su]|\\[4[hl]|"
				       "\\[\\?((1|7|12|25|47|104[789]|2004);?\\b)+[hl])$";

static bool is_drawing(const char *sequence)
{
	static GRegex *regex;

	if (g_once_init_enter(&regex))
		g_once_init_leave(&regex, g_regex_new(drawing_sequence, G_REGEX_RAW, 0, NULL));
	return g_regex_match(regex, sequence, 0, NULL);
}

static void keep(struct terminal_filter *filter, char byte)
{
	if (filter->length < sizeof(filter->pending))
		filter->pending[filter->length] = byte;
	filter->length++;
}

static void begin(struct terminal_filter *filter, enum terminal_filter_state state, char byte)
{
	filter->state = state;
	filter->length = 0;
	keep(filter, byte);
}

static void end_sequence(struct terminal_filter *filter, GString *out)
{
	filter->state = FILTER_IN_TEXT;
	if (filter->length >= sizeof(filter->pending))
		return;
	filter->pending[filter->length] = '\0';
	if (is_drawing(filter->pending))
		g_string_append(out, filter->pending);
}

static bool is_one_of(char byte, const char *set)
{
	return byte != '\0' && strchr(set, byte);
}

static void take_text(struct terminal_filter *filter, GString *out, char byte)
{
	filter->state = FILTER_IN_TEXT;
	if ((guchar)byte > DELETE)
		begin(filter, FILTER_IN_CHARACTER, byte);
	else if (g_ascii_isprint(byte) || is_one_of(byte, "\a\b\t\n\r"))
		g_string_append_c(out, byte);
}

/* Some terminals take the controls above DELETE for escape sequences. */
static void take_character(struct terminal_filter *filter, GString *out, char byte)
{
	keep(filter, byte);

	const gunichar character =
		g_utf8_get_char_validated(filter->pending, (gssize)filter->length);
	const bool is_incomplete = character == (gunichar)-2 && filter->length < 4;
	if (is_incomplete)
		return;
	if (!g_unichar_validate(character)) {
		take_text(filter, out, byte);
		return;
	}
	filter->state = FILTER_IN_TEXT;
	if (!g_unichar_iscntrl(character))
		g_string_append_len(out, filter->pending, (gssize)filter->length);
}

static void take_escape(struct terminal_filter *filter, GString *out, char byte)
{
	const bool follows_escape = filter->length == 1;
	const bool is_intermediate = byte >= ' ' && byte <= '/';

	keep(filter, byte);
	if (follows_escape && byte == '[')
		filter->state = FILTER_IN_CONTROL_SEQUENCE;
	else if (follows_escape && is_one_of(byte, "]PX^_k"))
		filter->state = FILTER_IN_STRING;
	else if (!is_intermediate)
		end_sequence(filter, out);
}

static void take_control_sequence(struct terminal_filter *filter, GString *out, char byte)
{
	const bool is_parameter = byte >= ' ' && byte <= '?';

	keep(filter, byte);
	if (!is_parameter)
		end_sequence(filter, out);
}

static void take(struct terminal_filter *filter, GString *out, char byte)
{
	if (byte == ESCAPE) {
		begin(filter, FILTER_IN_ESCAPE, byte);
		return;
	}
	switch (filter->state) {
	case FILTER_IN_TEXT:
		take_text(filter, out, byte);
		break;
	case FILTER_IN_CHARACTER:
		take_character(filter, out, byte);
		break;
	case FILTER_IN_ESCAPE:
		take_escape(filter, out, byte);
		break;
	case FILTER_IN_CONTROL_SEQUENCE:
		take_control_sequence(filter, out, byte);
		break;
	case FILTER_IN_STRING:
		/* A line feed ends it too, so that a binary file does not hide the prompt. */
		if (byte == '\a' || byte == '\n')
			filter->state = FILTER_IN_TEXT;
		break;
	}
}

void terminal_filter_append(struct terminal_filter *filter, GString *out, struct span bytes)
{
	for (size_t i = 0; i < bytes.len; i++)
		take(filter, out, bytes.start[i]);
}
