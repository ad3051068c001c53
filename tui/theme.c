#include "tui/theme.h"

#include "base/text.h"
#include "base/yamltree.h"

#include <curses.h>
#include <langinfo.h>

/* The dark looks use the terminal's own palette; mid_tone() must know each colour in them. */
const struct role_row role_rows[ROLE_COUNT] = {
	[ROLE_TEXT] = { "text", "", NULL, "", "Ordinary text" },
	[ROLE_FAINT] = { "faint", "244", "242", "dim", "Labels, counts and hints" },
	[ROLE_STRONG] = { "strong", "bold", NULL, "bold", "The selected title, and strong text" },
	[ROLE_BORDER] = { "border", "240", "249", "dim", "Boxes and rules" },
	[ROLE_FOCUS] = { "focus", "bold cyan", "bold 25", "bold", "The box that has the keys" },
	[ROLE_SELECTED] = { "selected", "reverse cyan", "reverse 25", "reverse",
			    "The selected line and the current view" },
	[ROLE_MARKED] = { "marked", "bold magenta", NULL, "bold", "Marked cards" },
	[ROLE_BRAND] = { "brand", "bold cyan", "bold 25", "bold", "The name in the header" },
	[ROLE_KEY] = { "key", "cyan", "25", "bold", "Keys in the footer and in help" },
	[ROLE_ID] = { "id", "244", "242", "", "Task ids" },
	[ROLE_TAG] = { "tag", "cyan", "30", "", "Tags" },
	[ROLE_ASSIGNEE] = { "assignee", "magenta", "90", "", "Assignees" },
	[ROLE_TODO] = { "todo", "bold", NULL, "bold", "To Do" },
	[ROLE_IN_PROGRESS] = { "in-progress", "bold yellow", "bold 130", "bold", "In Progress" },
	[ROLE_BLOCKED] = { "blocked", "bold red", NULL, "bold", "Blocked" },
	[ROLE_DONE] = { "done", "bold green", "bold 28", "bold", "Done" },
	[ROLE_P0] = { "p0", "bold red", NULL, "bold", "Priority P0" },
	[ROLE_P1] = { "p1", "yellow", "130", "bold", "Priority P1" },
	[ROLE_P2] = { "p2", "", NULL, "", "Priority P2" },
	[ROLE_P3] = { "p3", "244", "242", "dim", "Priority P3" },
	[ROLE_SUCCESS] = { "success", "green", "28", "", "What went well" },
	[ROLE_WARNING] = { "warning", "yellow", "130", "bold", "Waiting, drafts and notices" },
	[ROLE_ERROR] = { "error", "bold red", NULL, "bold", "Failures" },
	[ROLE_HEADING] = { "heading", "bold cyan", "bold 25", "bold underline", "Headings" },
	[ROLE_EMPHASIS] = { "emphasis", "italic", NULL, "underline", "Emphasis in Markdown" },
	[ROLE_CODE] = { "code", "bright-blue", "26", "", "Commands, and code in Markdown" },
	[ROLE_LINK] = { "link", "underline", NULL, "underline", "Links in Markdown" },
	[ROLE_ACTIVE] = { "active", "cyan", "25", "bold", "Running workers, and their calls" },
	[ROLE_ATTENTION] = { "attention", "bold yellow", "bold 130", "bold", "What needs you" },
	[ROLE_REASONING] = { "reasoning", "italic 244", "italic 242", "dim",
			     "A model's reasoning" },
	[ROLE_ADDED] = { "added", "green", "28", "bold", "Added lines" },
	[ROLE_REMOVED] = { "removed", "red", NULL, "dim", "Removed lines" },
};

static const char *const glyphs[][2] = {
	[GLYPH_ELLIPSIS] = { "~", "…" },  [GLYPH_POINTER] = { ">", "▸" },
	[GLYPH_MARK] = { "*", "●" },	  [GLYPH_CHECK] = { "x", "✓" },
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

struct look {
	attr_t attributes;
	short colors[2]; /* text and background; -1 is the terminal's own */
};

/* Like curses' colour pairs, these belong to the one terminal. */
static struct look looks[ROLE_COUNT];
static bool unicode, colored;

static bool read_color(const char *word, short *color)
{
	static const char *const names[] = { "default", "black", "red",	  "green", "yellow", "blue",
					     "magenta", "cyan",	 "white", "gray",  NULL };
	const bool bright = g_str_has_prefix(word, "bright-");
	const int index = text_index(word + (bright ? strlen("bright-") : 0), names);
	gint64 number = index - 1 + (bright ? 8 : 0);

	if (index < 0 && !g_ascii_string_to_signed(word, 10, 0, 255, &number, NULL))
		return false;
	*color = (short)number;
	return true;
}

static bool read_look(const char *spec, struct look *look)
{
	static const char *const names[] = {
		"bold", "dim", "italic", "underline", "reverse", NULL
	};
	static const attr_t attributes[] = { A_BOLD, A_DIM, A_ITALIC, A_UNDERLINE, A_REVERSE };
	g_auto(GStrv) words = text_split(spec, " ");
	struct look read = { A_NORMAL, { -1, -1 } };
	bool background = false;

	for (char **word = words; *word; word++) {
		const int attribute = text_index(*word, names);
		if (attribute >= 0)
			read.attributes |= attributes[attribute];
		else if (text_is(*word, "on"))
			background = true;
		else if (!read_color(*word, &read.colors[background]))
			return false;
	}
	*look = read;
	return true;
}

void warn_setting(GPtrArray *warnings, const char *section, const cJSON *entry, const char *what,
		  const char *word, const char *const *names)
{
	const char *near = names ? text_nearest(word, names) : NULL;
	g_autofree char *advice = near ? g_strdup_printf("did you mean '%s'?", near) : NULL;

	g_ptr_array_add(warnings, g_strdup_printf("config line %d: %s: unknown %s '%s'; %s",
						  yaml_line(entry), section, what, word,
						  text_or(advice, "see dshboard-keys(7)")));
}

static void read_setting(const cJSON *colors, GPtrArray *warnings)
{
	const char *names[ROLE_COUNT + 1] = { NULL };

	for (size_t i = 0; i < ROLE_COUNT; i++)
		names[i] = role_rows[i].name;
	for (const cJSON *entry = colors ? colors->child : NULL; entry; entry = entry->next) {
		const int role = text_index(entry->string, names);
		g_auto(GStrv) words = json_texts(entry);
		g_autofree char *spec = g_strjoinv(" ", words);
		if (role < 0)
			warn_setting(warnings, "colors", entry, "role", entry->string, names);
		else if (!read_look(spec, &looks[role]))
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

	if (text_is(theme, "dark") || text_is(theme, "light"))
		return text_is(theme, "dark") ? BACKGROUND_DARK : BACKGROUND_LIGHT;
	if (!last || !g_ascii_string_to_signed(last + 1, 10, 0, 15, &color, NULL))
		return BACKGROUND_UNKNOWN;
	if (color == 7 || color == 15)
		return BACKGROUND_LIGHT;
	return color <= 8 ? BACKGROUND_DARK : BACKGROUND_UNKNOWN;
}

/*
 * The like of a dark look's colour with a contrast of 3:1 on both black and white. Of eight
 * colours, yellow and cyan vanish on white, so there they give way to the mono look.
 */
static short mid_tone(short color)
{
	switch (color) {
	case COLOR_RED:
		return COLORS < 256 ? COLOR_RED : 167;
	case COLOR_GREEN:
		return COLORS < 256 ? COLOR_GREEN : 28;
	case COLOR_MAGENTA:
		return COLORS < 256 ? COLOR_MAGENTA : 133;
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
		read_look(background == BACKGROUND_LIGHT && row->light ? row->light : row->dark,
			  &looks[i]);
		if (background == BACKGROUND_UNKNOWN)
			looks[i].colors[0] = mid_tone(looks[i].colors[0]);
	}
	read_setting(config->colors, warnings);
	for (int i = 0; i < ROLE_COUNT; i++) {
		if (!colored || MAX(looks[i].colors[0], looks[i].colors[1]) >= COLORS)
			read_look(role_rows[i].mono, &looks[i]);
		if (colored)
			init_pair((short)(i + 1), looks[i].colors[0], looks[i].colors[1]);
	}
}

void theme_use(enum role role)
{
	const struct look *look = &looks[role];
	const bool plain = look->colors[0] < 0 && look->colors[1] < 0;

	wattr_set(stdscr, look->attributes, (short)(plain ? 0 : role + 1), NULL);
}

bool theme_is_unicode(void)
{
	return unicode;
}

const char *glyph(enum glyph which)
{
	return glyphs[which][unicode];
}
