/* Decodes the bytes from a terminal into keys, pastes and mouse events. It does no I/O. */
#pragma once

#include "base/error.h"

#define INPUT_MAX_PASTE ((size_t)8 << 20)

enum input_kind {
	INPUT_KEY,
	INPUT_PASTE,
	INPUT_LONG_PASTE, /* above INPUT_MAX_PASTE, and dropped */
	INPUT_PRESS,
	INPUT_DRAG,
	INPUT_RELEASE,
	INPUT_WHEEL,
};

struct input {
	enum input_kind kind;
	char *text; /* a key's name as tmux spells it ("a", "Enter", "C-w", "S-Left"), or a paste */
	int x, y;
	int turn; /* of the wheel: -1 is up */
};

void input_clear(struct input *input);
AUTOCLEAR(Input, input, input_clear)

/* The caller appends what it reads to `bytes`, and then calls input_next(). */
struct input_decoder {
	GString *bytes;
	bool pasting, overflowed;
	size_t searched; /* the end of the paste is not before this */
};

/*
 * The Esc key and the start of a sequence are the same byte. The caller says whether it has waited
 * long enough for more.
 */
enum input_wait {
	INPUT_MORE_MAY_COME,
	INPUT_NO_MORE,
};

/* Takes the next whole event, skipping sequences that mean nothing to us. */
bool input_next(struct input_decoder *decoder, enum input_wait patience, struct input *input);

/* The text that a key types, or NULL. */
const char *input_typed(const char *key);
/* Our name for a key as a person wrote it ("ctrl-n", "shift+tab"), or NULL. The caller frees. */
char *input_key_name(const char *written);
