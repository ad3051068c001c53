/*
 * Curses can decode keys too, but only those in the terminal's description, which often lacks
 * shifted arrows, pastes and dragging. Terminals agree on those sequences, so we decode them here.
 */
#include "tui/term/input.h"

#include "base/text.h"

#define ESC '\033'
#define PASTE_END "\033[201~"

enum key_modifier {
	MODIFIER_SHIFT = 1,
	MODIFIER_ALT = 2,
	MODIFIER_CTRL = 4,
};

static const struct named_key {
	const char *name, *alias;
	char final;    /* of "ESC [ A" or "ESC O A" */
	int number[2]; /* of "ESC [ 1 ~" */
	char plain[2];
} named_keys[] = {
	{ "Up", .final = 'A' },
	{ "Down", .final = 'B' },
	{ "Right", .final = 'C' },
	{ "Left", .final = 'D' },
	{ "Home", .final = 'H', .number = { 1, 7 } },
	{ "End", .final = 'F', .number = { 4, 8 } },
	{ "Delete", "Del", .number = { 3 } },
	{ "PgUp", "PageUp", .number = { 5 } },
	{ "PgDn", "PageDown", .number = { 6 } },
	{ "F1", .final = 'P', .number = { 11 } },
	{ "F2", .final = 'Q', .number = { 12 } },
	{ "F3", .final = 'R', .number = { 13 } },
	{ "F4", .final = 'S', .number = { 14 } },
	{ "Enter", "Return", .final = 'M', .plain = { '\r', '\n' } },
	{ "Tab", .plain = { '\t' } },
	{ "Space", .plain = { ' ' } },
	{ "Backspace", "BSpace", .plain = { 0x7f, '\b' } },
	{ "Esc", "Escape", .plain = { ESC } },
};

void input_clear(struct input *input)
{
	g_free(input->text);
	*input = (struct input){ 0 };
}

static char *key_with_modifiers(unsigned modifiers, const char *name)
{
	GString *key = g_string_new(NULL);

	if (modifiers & MODIFIER_CTRL)
		g_string_append(key, "C-");
	if (modifiers & MODIFIER_ALT)
		g_string_append(key, "M-");
	if (modifiers & MODIFIER_SHIFT)
		g_string_append(key, "S-");
	g_string_append(key, name);
	return g_string_free(key, FALSE);
}

/*
 * The functions that read an event return how many bytes they used, or 0 if they need more. For
 * bytes that mean nothing to us they leave `input` as a key without a name.
 */

static size_t read_character(const char *p, size_t len, unsigned modifiers, struct input *input)
{
	for (size_t i = 0; *p && i < COUNT(named_keys); i++) {
		if (memchr(named_keys[i].plain, *p, sizeof(named_keys[i].plain))) {
			input->text = key_with_modifiers(modifiers, named_keys[i].name);
			return 1;
		}
	}
	if ((unsigned char)*p < ' ') {
		input->text = key_with_modifiers(modifiers | MODIFIER_CTRL,
						 (char[]){ g_ascii_tolower((char)(*p + '@')), 0 });
		return 1;
	}
	const gunichar c = g_utf8_get_char_validated(p, (gssize)len);
	const bool is_incomplete = c == (gunichar)-2 && len < 4;
	if (is_incomplete)
		return 0;
	if (c >= (gunichar)-2)
		return 1;

	char name[8] = { 0 };
	const int used = g_unichar_to_utf8(c, name);
	input->text = key_with_modifiers(modifiers, name);
	return (size_t)used;
}

static void read_mouse(const int *numbers, char final, struct input *input)
{
	/* These three bits are Shift, Alt and Ctrl, which make no difference to the mouse. */
	const int button = numbers[0] & ~(4 | 8 | 16);

	*input = (struct input){ .x = numbers[1] - 1, .y = numbers[2] - 1 };
	if (button == 0)
		input->kind = final == 'm' ? INPUT_RELEASE : INPUT_PRESS;
	if (button == 32)
		input->kind = INPUT_DRAG;
	if (button == 64 || button == 65) {
		input->kind = INPUT_WHEEL;
		input->turn = button == 64 ? -1 : 1;
	}
}

static bool is_sequence_of(const struct named_key *key, int number, char final)
{
	if (final == key->final)
		return true;
	return final == '~' && number && (number == key->number[0] || number == key->number[1]);
}

static char *sequence_key(const int *numbers, char final)
{
	if (final == 'Z')
		return key_with_modifiers(MODIFIER_SHIFT, "Tab");
	for (size_t i = 0; i < COUNT(named_keys); i++) {
		const struct named_key *key = &named_keys[i];
		if (is_sequence_of(key, numbers[0], final))
			return key_with_modifiers((unsigned)MAX(numbers[1] - 1, 0), key->name);
	}
	return NULL;
}

static size_t read_sequence(struct input_decoder *decoder, struct input *input)
{
	const char *p = decoder->bytes->str;
	int numbers[3] = { 0 };
	size_t end = 2, n = 0;

	for (; p[end] >= ' ' && p[end] < '@'; end++) {
		if (p[end] == ';')
			n++;
		if (g_ascii_isdigit(p[end]) && n < COUNT(numbers) && numbers[n] < 100000)
			numbers[n] = numbers[n] * 10 + p[end] - '0';
	}
	if (end == decoder->bytes->len)
		return 0;
	if ((unsigned char)p[end] < '@')
		return end;
	if (p[2] == '<')
		read_mouse(numbers, p[end], input);
	else if (p[end] == '~' && numbers[0] == 200)
		decoder->pasting = true;
	else
		input->text = sequence_key(numbers, p[end]);
	return end + 1;
}

static size_t read_paste(struct input_decoder *decoder, enum input_wait patience,
			 struct input *input)
{
	GString *bytes = decoder->bytes;
	const size_t mark = strlen(PASTE_END);
	const char *end = memmem(bytes->str + decoder->searched, bytes->len - decoder->searched,
				 PASTE_END, mark);

	if (!end && patience == INPUT_MORE_MAY_COME) {
		if (bytes->len > INPUT_MAX_PASTE + mark) {
			decoder->overflowed = true;
			g_string_erase(bytes, 0, (gssize)(bytes->len - mark));
		}
		decoder->searched = bytes->len - MIN(bytes->len, mark);
		return 0;
	}
	size_t len = bytes->len, used = bytes->len;
	if (end) {
		len = (size_t)(end - bytes->str);
		used = len + mark;
	}
	input->kind = decoder->overflowed ? INPUT_LONG_PASTE : INPUT_PASTE;
	input->text = text_with_line_feeds(bytes->str, len);
	*decoder = (struct input_decoder){ .bytes = bytes };
	return used;
}

static bool is_escape_key(const GString *bytes, enum input_wait patience)
{
	if (bytes->len == 1)
		return patience == INPUT_NO_MORE;
	return bytes->str[1] == ESC;
}

static size_t read_event(struct input_decoder *decoder, enum input_wait patience,
			 struct input *input)
{
	const char *p = decoder->bytes->str;
	const size_t len = decoder->bytes->len;
	size_t used = 0;

	if (decoder->pasting)
		return read_paste(decoder, patience, input);
	if (*p != ESC || is_escape_key(decoder->bytes, patience))
		return read_character(p, len, 0, input);
	if (p[1] == '[' || p[1] == 'O') {
		used = read_sequence(decoder, input);
	} else if (len > 1) {
		/*
		 * Alt and a key sends the same bytes as Esc quickly followed by that key. The
		 * latter is far more common, so only these keys count as Alt.
		 */
		if (!p[1] || !strchr("bfd\x7f", p[1]))
			return read_character(p, len, 0, input);
		used = 1 + read_character(p + 1, len - 1, MODIFIER_ALT, input);
	}
	/* A sequence that will never be finished is dropped. */
	if (!used && patience == INPUT_NO_MORE)
		return len;
	return used;
}

bool input_next(struct input_decoder *decoder, enum input_wait patience, struct input *input)
{
	input_clear(input);
	while (decoder->bytes->len) {
		const size_t used = read_event(decoder, patience, input);
		if (!used)
			return false;
		g_string_erase(decoder->bytes, 0, (gssize)used);
		if (input->kind != INPUT_KEY || input->text)
			return true;
	}
	return false;
}

const char *input_typed(const char *key)
{
	if (text_is(key, "Space"))
		return " ";
	const bool is_one_character = *key && !*g_utf8_next_char(key);
	return is_one_character ? key : NULL;
}

static unsigned take_modifiers(const char **written)
{
	static const char *const words[] = { "s", "shift", "m", "alt", "c", "ctrl", NULL };
	unsigned modifiers = 0;

	for (;;) {
		const size_t len = strcspn(*written, "-+");
		g_autofree char *word = g_strndup(*written, len);
		const int index = text_index(word, words);
		if (index < 0 || !(*written)[len] || !(*written)[len + 1])
			return modifiers;
		modifiers |= 1U << index / 2;
		*written += len + 1;
	}
}

char *input_key_name(const char *written)
{
	const unsigned modifiers = take_modifiers(&written);

	for (size_t i = 0; i < COUNT(named_keys); i++) {
		const struct named_key *key = &named_keys[i];
		if (text_index(written, (const char *[]){ key->name, key->alias, NULL }) >= 0)
			return key_with_modifiers(modifiers, key->name);
	}
	if (!input_typed(written) || (modifiers & MODIFIER_ALT && !strchr("bfd", *written)))
		return NULL;
	g_autofree char *letter = NULL;
	if (modifiers & MODIFIER_CTRL)
		letter = g_ascii_strdown(written, -1);
	else if (modifiers & MODIFIER_SHIFT)
		letter = g_ascii_strup(written, -1);
	else
		letter = g_strdup(written);
	return key_with_modifiers(modifiers & ~(unsigned)MODIFIER_SHIFT, letter);
}
