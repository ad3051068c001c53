/* Colour roles and glyphs. Code names a role; one table and the `colors` setting give its style. */
#pragma once

#include "board/task.h"
#include "config/config.h"

enum role {
	ROLE_TEXT,
	ROLE_FAINT,
	ROLE_STRONG,
	ROLE_BORDER,
	ROLE_FOCUS,
	ROLE_SELECTED,
	ROLE_MARKED,
	ROLE_BRAND,
	ROLE_KEY,
	ROLE_ID,
	ROLE_TAG,
	ROLE_ASSIGNEE,
	ROLE_DUE,
	ROLE_TODO, /* the roles of the statuses */
	ROLE_IN_PROGRESS,
	ROLE_BLOCKED,
	ROLE_DONE,
	ROLE_P0, /* the roles of the priorities */
	ROLE_P1,
	ROLE_P2,
	ROLE_P3,
	ROLE_SUCCESS,
	ROLE_WARNING,
	ROLE_ERROR,
	ROLE_HEADING,
	ROLE_EMPHASIS,
	ROLE_CODE,
	ROLE_LINK,
	ROLE_ACTIVE,
	ROLE_ATTENTION,
	ROLE_REASONING,
	ROLE_ADDED,
	ROLE_REMOVED,
	ROLE_ADDED_WORDS,
	ROLE_REMOVED_WORDS,
	ROLE_COUNT,
};

/* Returns the role for a part of a line. A highlighted line has its own role throughout. */
static inline enum role role_in(enum role line, enum role own)
{
	return line == ROLE_TEXT ? own : line;
}

enum role role_of_status(enum status status);
enum role role_of_priority(enum priority priority);

struct role_row {
	const char *name;
	const char *dark, *light, *mono; /* if `light` is NULL, `dark` is used */
	const char *help;
};
extern const struct role_row role_rows[ROLE_COUNT];

enum glyph {
	GLYPH_ELLIPSIS,
	GLYPH_POINTER,
	GLYPH_MARK,
	GLYPH_CHECK,
	GLYPH_BULLET,
	GLYPH_DOT,
	GLYPH_UP,
	GLYPH_DOWN,
	GLYPH_LEFT,
	GLYPH_RIGHT,
	GLYPH_ENTER,
	GLYPH_RULE,
	GLYPH_BAR,
	GLYPH_GUTTER,
	GLYPH_RING,
	GLYPH_DIAMOND,
	GLYPH_SQUARE,
	GLYPH_CROSS,
	GLYPH_ALERT,
	GLYPH_SHELL,
	GLYPH_NONE,
};

/* Call this after the terminal is open. Faults in `colors` are added to `warnings`. */
void theme_load(const struct config *config, GPtrArray *warnings);
/* Sets the style of what is drawn next. */
void theme_use(enum role role);
bool theme_is_unicode(void);
/* Returns an ASCII substitute if the locale is not UTF-8. */
const char *glyph(enum glyph which);

/* Adds a warning about an entry of the setting `section`, with the nearest of `names`, if given. */
void warn_setting(GPtrArray *warnings, const char *section, const cJSON *entry, const char *what,
		  const char *word, const char *const *names);
