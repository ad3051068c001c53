/*
 * Curses can decode keys too, but only those in the terminal's description, which often lacks
 * shifted arrows, pastes and dragging. Terminals agree on these sequences.
 */
#include "tui/input.h"

#include "base/text.h"

#define ESC '\033'
#define PASTE_END "\033[201~"

enum modifier {
	SHIFT = 1,
	ALT = 2,
	CTRL = 4,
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

static char *modified(unsigned modifiers, const char *name)
{
	return g_strconcat(modifiers & CTRL ? "C-" : "", modifiers & ALT ? "M-" : "",
			   modifiers & SHIFT ? "S-" : "", name, NULL);
}

/* The readers return the bytes used, or 0 for too few. No event leaves a key without a name. */

static size_t read_character(const char *p, size_t len, unsigned modifiers, struct input *input)
{
	for (size_t i = 0; *p && i < COUNT(named_keys); i++) {
		if (memchr(named_keys[i].plain, *p, sizeof(named_keys[i].plain))) {
			input->text = modified(modifiers, named_keys[i].name);
			return 1;
		}
	}
	if ((unsigned char)*p < ' ') {
		input->text = modified(modifiers | CTRL,
				       (char[]){ g_ascii_tolower((char)(*p + '@')), 0 });
		return 1;
	}
	const gunichar c = g_utf8_get_char_validated(p, (gssize)len);
	if (c >= (gunichar)-2)
		return c == (gunichar)-2 && len < 4 ? 0 : 1;

	char name[8] = { 0 };
	const int used = g_unichar_to_utf8(c, name);
	input->text = modified(modifiers, name);
	return (size_t)used;
}

static void read_mouse(const int *numbers, char final, struct input *input)
{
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

static char *sequence_key(const int *numbers, char final)
{
	if (final == 'Z')
		return modified(SHIFT, "Tab");
	for (size_t i = 0; i < COUNT(named_keys); i++) {
		const struct named_key *key = &named_keys[i];
		if (final == key->final ||
		    (final == '~' && numbers[0] &&
		     (numbers[0] == key->number[0] || numbers[0] == key->number[1])))
			return modified((unsigned)MAX(numbers[1] - 1, 0), key->name);
	}
	return NULL;
}

static size_t read_sequence(struct decoder *decoder, struct input *input)
{
	const char *p = decoder->bytes->str;
	int numbers[3] = { 0 };
	size_t end = 2, n = 0;

	for (; p[end] >= ' ' && p[end] < '@'; end++) {
		n += p[end] == ';';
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

static size_t read_paste(struct decoder *decoder, enum patience patience, struct input *input)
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
		decoder->searched = bytes->len > mark ? bytes->len - mark : 0;
		return 0;
	}
	const size_t len = end ? (size_t)(end - bytes->str) : bytes->len;
	input->kind = decoder->overflowed ? INPUT_LONG_PASTE : INPUT_PASTE;
	input->text = text_with_line_feeds(bytes->str, len);
	*decoder = (struct decoder){ .bytes = bytes };
	return end ? len + mark : len;
}

static size_t read_event(struct decoder *decoder, enum patience patience, struct input *input)
{
	const char *p = decoder->bytes->str;
	const size_t len = decoder->bytes->len;
	size_t used = 0;

	if (decoder->pasting)
		return read_paste(decoder, patience, input);
	if (*p != ESC || (len == 1 ? patience == INPUT_NO_MORE : p[1] == ESC))
		return read_character(p, len, 0, input);
	if (p[1] == '[' || p[1] == 'O') {
		used = read_sequence(decoder, input);
	} else if (len > 1) {
		/* Esc and a quick next key are far more common than Alt, so only these are Alt. */
		if (!p[1] || !strchr("bfd\x7f", p[1]))
			return read_character(p, len, 0, input);
		used = 1 + read_character(p + 1, len - 1, ALT, input);
	}
	return used || patience == INPUT_MORE_MAY_COME ? used : len;
}

bool input_next(struct decoder *decoder, enum patience patience, struct input *input)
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
	return *key && !*g_utf8_next_char(key) ? key : NULL;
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
			return modified(modifiers, key->name);
	}
	if (!input_typed(written) || (modifiers & ALT && !strchr("bfd", *written)))
		return NULL;
	g_autofree char *letter = modifiers & CTRL    ? g_ascii_strdown(written, -1)
				  : modifiers & SHIFT ? g_ascii_strup(written, -1)
						      : g_strdup(written);
	return modified(modifiers & ~(unsigned)SHIFT, letter);
}
