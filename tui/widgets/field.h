/* Text being typed: one line, or many. It is always clean, valid UTF-8. */
#pragma once

#include "base/text.h"
#include "tui/term/draw.h"

struct field {
	GString *text;
	enum text_shape shape;
	size_t cursor;
	size_t top;	  /* where the first row on screen starts */
	struct rect rect; /* where it was last drawn */
	GPtrArray *past;  /* earlier texts, for undo */
	/* The last change typed one letter, so the next letter joins its undo step. */
	bool typing;
};

enum field_motion {
	MOTION_LEFT,
	MOTION_RIGHT,
	MOTION_WORD_LEFT,
	MOTION_WORD_RIGHT,
	MOTION_LINE_START,
	MOTION_LINE_END,
	MOTION_UP,
	MOTION_DOWN,
	MOTION_PAGE_UP,
	MOTION_PAGE_DOWN,
};

/* The cursor starts at the end. */
struct field *field_new(const char *text, enum text_shape shape);
void field_free(struct field *field);
AUTOPTR(Field, field, field_free)

void field_set(struct field *field, const char *text);
void field_insert(struct field *field, const char *text);
void field_move(struct field *field, enum field_motion motion);
/* Removes the text that the motion passes, and returns it; the caller frees. */
char *field_cut(struct field *field, enum field_motion motion);
void field_undo(struct field *field);
/* Puts the cursor at a cell of the screen. */
void field_point(struct field *field, int x, int y);

/* The rows that it needs at this width, up to `most`. */
int field_height(const struct field *field, int width, int most);
/* Draws the text and the cursor. Text wraps, except that a one-row field scrolls sideways. */
void field_draw(struct field *field, struct rect rect);
