#include "tui/term/theme.h"

#include "base/text.h"
#include "base/yamltree.h"

#include <curses.h>
#include <langinfo.h>

/* The dark styles use the terminal's own palette. mid_tone() must know each colour in them. */
const struct role_row role_rows[ROLE_COUNT] = {
	[ROLE_TEXT] = { "text", "", NULL, "" },
	[ROLE_FAINT] = { "faint", "244", "242", "dim", "Labels, counts and hints" },
	[ROLE_STRONG] = { "strong", "bold", NULL, "bold", "The selected title, and strong text" },
	[ROLE_BORDER] = { "border", "240", "249", "dim" },
	[ROLE_FOCUS] = { "focus", "bold cyan", "bold 25", "bold", "The box that has the keys" },
	[ROLE_SELECTED] = { "selected", "reverse cyan", "reverse 25", "reverse",
			    "The selected line and the current view" },
	[ROLE_MARKED] = { "marked", "bold magenta", NULL, "bold" },
	[ROLE_BRAND] = { "brand", "bold cyan", "bold 25", "bold", "The name in the header" },
	[ROLE_KEY] = { "key", "cyan", "25", "bold", "Keys in the footer and in help" },
	[ROLE_ID] = { "id", "244", "242", "" },
	[ROLE_TAG] = { "tag", "cyan", "30", "" },
	[ROLE_ASSIGNEE] = { "assignee", "magenta", "90", "" },
	[ROLE_DUE] = { "due", "bright-blue", "26", "", "Due dates that are not close" },
	[ROLE_TODO] = { "todo", "bold", NULL, "bold" },
	[ROLE_IN_PROGRESS] = { "in-progress", "bold yellow", "bold 130", "bold" },
	[ROLE_BLOCKED] = { "blocked", "bold red", NULL, "bold" },
	[ROLE_DONE] = { "done", "bold green", "bold 28", "bold" },
	[ROLE_P0] = { "p0", "bold red", NULL, "bold" },
	[ROLE_P1] = { "p1", "yellow", "130", "bold" },
	[ROLE_P2] = { "p2", "", NULL, "" },
	[ROLE_P3] = { "p3", "244", "242", "dim" },
	[ROLE_SUCCESS] = { "success", "green", "28", "" },
	[ROLE_WARNING] = { "warning", "yellow", "130", "bold", "Waiting, drafts and notices" },
	[ROLE_ERROR] = { "error", "bold red", NULL, "bold" },
	[ROLE_HEADING] = { "heading", "bold cyan", "bold 25", "bold underline" },
	[ROLE_EMPHASIS] = { "emphasis", "italic", NULL, "underline" },
	[ROLE_CODE] = { "code", "bright-blue", "26", "", "Commands, and code in Markdown" },
	[ROLE_LINK] = { "link", "underline", NULL, "underline" },
	[ROLE_ACTIVE] = { "active", "cyan", "25", "bold", "Running workers, and their calls" },
	[ROLE_ATTENTION] = { "attention", "bold yellow", "bold 130", "bold", "What needs you" },
	[ROLE_REASONING] = { "reasoning", "italic 244", "italic 242", "dim" },
	[ROLE_ADDED] = { "added", "green", "28", "bold" },
	[ROLE_REMOVED] = { "removed", "red", NULL, "dim" },
	[ROLE_ADDED_WORDS] = { "added-words", "194 on 22", "22 on 157", "bold reverse",
			       "The words that are new in an added line" },
	[ROLE_REMOVED_WORDS] = { "removed-words", "224 on 88", "88 on 224", "reverse",
				 "The words that are gone from a removed line" },
};

static const struct {
	const char *ascii, *unicode;
} glyphs[] = {
	[GLYPH_ELLIPSIS] = { "~", "…" },  [GLYPH_POINTER] = { ">", "▸" },
	[GLYPH_MARK] = { "*", "●" },	  [GLYPH_CHECK] = { "v", "✓" },
	[GLYPH_BULLET] = { "*", "•" },	  [GLYPH_DOT] = { "-", "·" },
	[GLYPH_UP] = { "^", "↑" },	  [GLYPH_DOWN] = { "v", "↓" },
	[GLYPH_LEFT] = { "<", "‹" },	  [GLYPH_RIGHT] = { ">", "›" },
	[GLYPH_ENTER] = { "Enter", "⏎" }, [GLYPH_RULE] = { "-", "─" },
	[GLYPH_BAR] = { "|", "│" },	  [GLYPH_GUTTER] = { ">", "▌" },
	[GLYPH_RING] = { "o", "○" },	  [GLYPH_DIAMOND] = { "?", "◆" },
	[GLYPH_SQUARE] = { "=", "■" },	  [GLYPH_CROSS] = { "F", "✗" },
	[GLYPH_ALERT] = { "!", "!" },	  [GLYPH_SHELL] = { "$", "$" },
	[GLYPH_NONE] = { "", "" },
};

struct role_style {
	attr_t attributes;
	short foreground, background; /* -1 is the terminal's own colour */
};

/* These are global because there is one terminal, as curses' colour pairs are. */
static struct role_style styles[ROLE_COUNT];
static bool unicode, colored;

static bool read_color(const char *word, short *color)
{
	static const char *const names[] = { "default", "black", "red",	  "green", "yellow", "blue",
					     "magenta", "cyan",	 "white", "gray",  NULL };
	const char *name = word;
	gint64 first = 0;

	if (g_str_has_prefix(word, "bright-")) {
		name += strlen("bright-");
		first = 8;
	}
	const int index = text_index(name, names);
	gint64 number = first + index - 1;

	if (index < 0 && !g_ascii_string_to_signed(word, 10, 0, 255, &number, NULL))
		return false;
	*color = (short)number;
	return true;
}

static bool read_style(const char *spec, struct role_style *style)
{
	static const char *const names[] = {
		"bold", "dim", "italic", "underline", "reverse", NULL
	};
	static const attr_t attributes[] = { A_BOLD, A_DIM, A_ITALIC, A_UNDERLINE, A_REVERSE };
	g_auto(GStrv) words = text_split(spec, " ");
	struct role_style parsed = { A_NORMAL, -1, -1 };
	short *color = &parsed.foreground;

	for (char **word = words; *word; word++) {
		const int attribute = text_index(*word, names);
		if (attribute >= 0)
			parsed.attributes |= attributes[attribute];
		else if (text_is(*word, "on"))
			color = &parsed.background;
		else if (!read_color(*word, color))
			return false;
	}
	*style = parsed;
	return true;
}

void warn_setting(GPtrArray *warnings, const char *section, const cJSON *entry, const char *what,
		  const char *word, const char *const *names)
{
	const char *nearest = NULL;
	g_autofree char *advice = NULL;

	if (names)
		nearest = text_nearest(word, names);
	if (nearest)
		advice = g_strdup_printf("did you mean '%s'?", nearest);

	g_ptr_array_add(warnings, g_strdup_printf("config line %d: %s: unknown %s '%s'; %s",
						  yaml_line(entry), section, what, word,
						  text_or(advice, "see dshboard-keys(7)")));
}

static void read_setting(const cJSON *colors, GPtrArray *warnings)
{
	const char *names[ROLE_COUNT + 1] = { NULL };
	const cJSON *entry;

	for (size_t i = 0; i < ROLE_COUNT; i++)
		names[i] = role_rows[i].name;
	cJSON_ArrayForEach(entry, colors) {
		const int role = text_index(entry->string, names);
		g_auto(GStrv) words = json_texts(entry);
		g_autofree char *spec = g_strjoinv(" ", words);
		if (role < 0)
			warn_setting(warnings, "colors", entry, "role", entry->string, names);
		else if (!read_style(spec, &styles[role]))
			warn_setting(warnings, "colors", entry, "colour", spec, NULL);
	}
}

enum background {
	BACKGROUND_UNKNOWN,
	BACKGROUND_DARK,
	BACKGROUND_LIGHT,
};

static enum background background_of(const char *theme)
{
	const char *last = strrchr(text_or(g_getenv("COLORFGBG"), ""), ';');
	gint64 color;

	if (text_is(theme, "dark"))
		return BACKGROUND_DARK;
	if (text_is(theme, "light"))
		return BACKGROUND_LIGHT;
	if (!last || !g_ascii_string_to_signed(last + 1, 10, 0, 15, &color, NULL))
		return BACKGROUND_UNKNOWN;
	if (color == 7 || color == 15)
		return BACKGROUND_LIGHT;
	return color <= 8 ? BACKGROUND_DARK : BACKGROUND_UNKNOWN;
}

/*
 * Returns a colour like `color` that has a contrast of 3:1 on both black and white, for an unknown
 * background. On a terminal with eight colours, yellow and cyan cannot be read on white. They get
 * numbers that such a terminal lacks, so theme_load() uses the monochrome style for them.
 */
static short mid_tone(short color)
{
	const bool is_basic = color == COLOR_RED || color == COLOR_GREEN || color == COLOR_MAGENTA;

	if (is_basic && COLORS < 256)
		return color;
	switch (color) {
	case COLOR_RED:
		return 167;
	case COLOR_GREEN:
		return 28;
	case COLOR_MAGENTA:
		return 133;
	case COLOR_YELLOW:
		return 136;
	case COLOR_CYAN:
		return 31;
	case COLOR_BLUE + 8:
		return 68;
	case 240:
		return 242;
	default:
		return color;
	}
}

void theme_load(const struct config *config, GPtrArray *warnings)
{
	const char *theme = json_string(config->tree, "theme");
	const enum background background = background_of(theme);

	unicode = text_is(nl_langinfo(CODESET), "UTF-8");
	colored = text_empty(g_getenv("NO_COLOR")) && !text_is(theme, "mono") && has_colors() &&
		  start_color() == OK && use_default_colors() == OK;
	for (size_t i = 0; i < ROLE_COUNT; i++) {
		const struct role_row *row = &role_rows[i];
		const bool use_light = background == BACKGROUND_LIGHT && row->light;
		read_style(use_light ? row->light : row->dark, &styles[i]);
		if (background == BACKGROUND_UNKNOWN)
			styles[i].foreground = mid_tone(styles[i].foreground);
	}
	read_setting(config->colors, warnings);
	for (int i = 0; i < ROLE_COUNT; i++) {
		if (!colored || MAX(styles[i].foreground, styles[i].background) >= COLORS)
			read_style(role_rows[i].mono, &styles[i]);
		if (colored)
			init_pair((short)(i + 1), styles[i].foreground, styles[i].background);
	}
}

void theme_use(enum role role)
{
	const struct role_style *style = &styles[role];
	const bool plain = style->foreground < 0 && style->background < 0;

	if (plain)
		wattr_set(stdscr, style->attributes, 0, NULL);
	else
		wattr_set(stdscr, style->attributes, (short)(role + 1), NULL);
}

bool theme_is_unicode(void)
{
	return unicode;
}

const char *glyph(enum glyph which)
{
	return unicode ? glyphs[which].unicode : glyphs[which].ascii;
}

enum role role_of_status(enum status status)
{
	static const enum role roles[STATUS_COUNT] = {
		[STATUS_TODO] = ROLE_TODO,
		[STATUS_IN_PROGRESS] = ROLE_IN_PROGRESS,
		[STATUS_BLOCKED] = ROLE_BLOCKED,
		[STATUS_DONE] = ROLE_DONE,
	};

	return roles[status];
}

enum role role_of_priority(enum priority priority)
{
	static const enum role roles[PRIORITY_COUNT] = {
		[PRIORITY_P0] = ROLE_P0,
		[PRIORITY_P1] = ROLE_P1,
		[PRIORITY_P2] = ROLE_P2,
		[PRIORITY_P3] = ROLE_P3,
	};

	return roles[priority];
}
