/* The parts of the interface that need no terminal. */
#include "tests/harness.h"

#include "tui/keys.h"

#include <curses.h>
#include <locale.h>

#define MANUAL_MARK "by tests/tui/widgets.c.\n"

static const char *const pieces[] = { "a",	"word", " ",  " ",	 "\n",	     "修复", "🚀",
				      "⚠️", "날짜", "\t", "e\u0301", "\033[31m", "\xff" };

static char *random_text(GRand *rand, int most)
{
	GString *text = g_string_new(NULL);

	for (int n = g_rand_int_range(rand, 0, most); n > 0; n--)
		g_string_append(text, pieces[g_rand_int_range(rand, 0, COUNT(pieces))]);
	return g_string_free(text, FALSE);
}

static struct {
	FILE *nowhere;
	SCREEN *screen;
} blind;

static void open_screen(void)
{
	g_autoptr(GPtrArray) warnings = g_ptr_array_new();

	ck_assert(setlocale(LC_CTYPE, "C.UTF-8"));
	blind.nowhere = fopen("/dev/null", "r+");
	blind.screen = newterm("xterm-256color", blind.nowhere, blind.nowhere);
	ck_assert(blind.screen);
	resize_term(30, 130);
	theme_load(&(struct config){ 0 }, warnings);
}

static void close_screen(void)
{
	endwin();
	delscreen(blind.screen);
	fclose(blind.nowhere);
}

/* The events in `bytes`, when they arrive `chunk` at a time. */
static char *decode(const char *bytes, size_t chunk)
{
	g_autoptr(GString) pending = g_string_new(NULL);
	struct input_decoder decoder = { pending };
	g_auto(Input) input = { 0 };
	GString *out = g_string_new(NULL);

	for (const char *end = bytes + strlen(bytes); bytes < end;) {
		const size_t len = MIN(chunk, (size_t)(end - bytes));
		g_string_append_len(pending, bytes, (gssize)len);
		bytes += len;
		while (input_next(&decoder, bytes < end ? INPUT_MORE_MAY_COME : INPUT_NO_MORE,
				  &input)) {
			if (input.kind == INPUT_KEY)
				g_string_append_printf(out, "%s ", input.text);
			else if (input.kind == INPUT_PASTE)
				g_string_append_printf(out, "paste(%s) ", input.text);
			else
				g_string_append_printf(out, "%d(%d,%d,%d) ", (int)input.kind,
						       input.x, input.y, input.turn);
		}
	}
	return g_strchomp(g_string_free(out, FALSE));
}

static const char *const sequences[][2] = {
	{ "\r\n\033OM", "Enter Enter Enter" },
	{ "a修🚀 \t\x7f\x17\x1f", "a 修 🚀 Space Tab Backspace C-w C-_" },
	{ "\033[A\033OB\033[1;2C\033[1;5D\033[Z", "Up Down S-Right C-Left S-Tab" },
	{ "\033[1~\033[F\033[3~\033[6~", "Home End Delete PgDn" },
	{ "\033\033[A\033q\033b\033", "Esc Up Esc q M-b Esc" },
	{ "\033[200~cut off", "paste(cut off)" },
	{ "\033[200~q\r\nD\r\033[A\033[201~x", "paste(q\nD\n\033[A) x" },
	{ "\033[<0;5;3M\033[<32;6;4M\033[<0;6;4m\033[<64;1;1M",
	  "3(4,2,0) 4(5,3,0) 5(5,3,0) 6(0,0,-1)" },
	{ "\033[?1;2c\033[99999999999~\xff\033[<2;1;1Mk", "k" },
};

START_TEST(input_is_the_same_however_it_is_split)
{
	for (size_t chunk = 1; chunk <= strlen(sequences[_i][0]); chunk++) {
		g_autofree char *events = decode(sequences[_i][0], chunk);
		ck_assert_str_eq(events, sequences[_i][1]);
	}
}
END_TEST

START_TEST(an_endless_paste_is_dropped_and_never_becomes_keys)
{
	g_autofree char *filler = g_strnfill(INPUT_MAX_PASTE + 100000, 'D');
	g_autofree char *bytes = g_strconcat("\033[200~", filler, "\033[201~x", NULL);
	g_autofree char *events = decode(bytes, 4096);

	ck_assert_str_eq(events, "2(0,0,0) x");
}
END_TEST

START_TEST(keys_may_be_written_in_several_ways)
{
	static const char *const names[][2] = {
		{ "ctrl-N", "C-n" }, { "shift+tab", "S-Tab" },
		{ "S-n", "N" },	     { "-", "-" },
		{ "escape", "Esc" }, { "c", "c" },
		{ "Hyper", NULL },   { "", NULL },
	};

	for (size_t i = 0; i < COUNT(names); i++) {
		g_autofree char *name = input_key_name(names[i][0]);
		ck_assert_pstr_eq(name, names[i][1]);
	}
}
END_TEST

static char *without_spaces(const char *text)
{
	g_auto(GStrv) words = g_strsplit_set(text, " \t\n", -1);

	return g_strjoinv("", words);
}

START_TEST(wrapping_keeps_every_character_within_the_width)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(1);

	open_screen();
	for (int round = 0; round < 500; round++) {
		g_autofree char *text = random_text(rand, 40);
		g_autoptr(RichText) doc = richtext_new(g_rand_int_range(rand, 2, 30));
		g_autoptr(GString) all = g_string_new(NULL);
		(round % 2 ? richtext_add : richtext_add_verbatim)(doc, ROLE_TEXT, text);
		for (int i = 0; i < richtext_height(doc); i++) {
			g_autofree char *line = richtext_line(doc, i);
			ck_assert_int_le(text_width(line), doc->width);
			g_string_append(all, line);
		}
		g_autofree char *clean = text_clean(text, TEXT_BLOCK);
		g_autofree char *wanted = without_spaces(clean);
		g_autofree char *got = without_spaces(all->str);
		ck_assert_str_eq(got, wanted);
	}
	close_screen();
}
END_TEST

static wchar_t cell_at(int x, int y)
{
	cchar_t cell;
	wchar_t text[CCHARW_MAX + 1];
	attr_t attributes;
	short pair;

	mvwin_wch(stdscr, y, x, &cell);
	getcchar(&cell, text, &attributes, &pair, NULL);
	return text[0];
}

START_TEST(wide_text_never_touches_a_border)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(2);

	open_screen();
	for (int width = 4; width <= 120; width++) {
		g_autofree char *noise = random_text(rand, 200);
		g_autofree char *text = g_strconcat("修复登录🚀⚠️날짜", noise, NULL);
		g_autoptr(RichText) doc = richtext_new(width - 2);
		draw_begin();
		struct rect inside =
			draw_box((struct rect){ 0, 0, width, 6 }, BOX_LIGHT, ROLE_TEXT, text);
		struct rect line = rect_take_top(&inside, 1);
		draw_text(&line, ROLE_TEXT, text);
		richtext_add(doc, ROLE_TEXT, text);
		richtext_limit(doc, inside.h);
		richtext_draw(doc, inside, 0);
		for (int y = 0; y < 6; y++) {
			ck_assert_int_eq(cell_at(width - 1, y), L"╮││││╯"[y]);
			ck_assert_int_eq(cell_at(width, y), ' ');
		}
	}
	close_screen();
}
END_TEST

START_TEST(any_editing_leaves_valid_text_and_can_be_undone)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(3);

	open_screen();
	for (int round = 0; round < 150; round++) {
		g_autofree char *start = random_text(rand, 30);
		g_autoptr(Field) field = field_new(start, round % 2 ? TEXT_BLOCK : TEXT_LINE);
		g_autofree char *first = g_strdup(field->text->str);
		for (int step = 0; step < 40; step++) {
			const enum field_motion motion =
				g_rand_int_range(rand, 0, MOTION_PAGE_DOWN + 1);
			const struct rect rect = { 0, 0, g_rand_int_range(rand, 6, 20),
						   g_rand_int_range(rand, 1, 4) };
			g_autofree char *text = random_text(rand, 4);
			if (step % 4 == 0)
				field_insert(field, text);
			else if (step % 4 == 1)
				field_move(field, motion);
			else if (step % 4 == 2)
				g_free(field_cut(field, motion));
			else
				field_point(field, g_rand_int_range(rand, 0, field->rect.w), 0);
			field_draw(field, rect);
			ck_assert(field->cursor <= field->text->len &&
				  g_utf8_validate(field->text->str, (gssize)field->cursor, NULL) &&
				  g_utf8_validate(field->text->str + field->cursor, -1, NULL));
		}
		while (field->past->len)
			field_undo(field);
		ck_assert_str_eq(field->text->str, first);
	}
	close_screen();
}
END_TEST

START_TEST(markdown_is_laid_out)
{
	open_screen();
	g_autoptr(RichText) doc = richtext_new(24);
	g_autoptr(GString) all = g_string_new(NULL);

	richtext_add_markdown(doc, ROLE_TEXT,
			      "# Plan\nSee [docs](http://a.test) &amp; <b>http://b.test\n\n"
			      "- [x] one\n- two is long enough to wrap\n  1. in\n\n> said\n\n"
			      "```\nif  (x)\n```\n| a | b |\n|---|---|\n| 1 | 2 |\n");
	for (int i = 0; i < richtext_height(doc); i++) {
		g_autofree char *line = richtext_line(doc, i);
		g_string_append_printf(all, "%s\n", line);
	}
	ck_assert_str_eq(all->str, "Plan\n\nSee docs (http://a.test)\n& <b>http://b.test\n\n"
				   "[✓] one\n• two is long enough to\n  wrap\n  1. in\n\n│ said\n\n"
				   "  if  (x)\n\na │ b\n1 │ 2\n");
	close_screen();
}
END_TEST

/* As WCAG defines it, for the colour cube and the middle greys of a 256-colour terminal. */
static double luminance(int color)
{
	static const double cube[] = { 0, 0.1144, 0.2423, 0.4287, 0.6795, 1 };
	static const double greys[] = { 0.0976, 0.1221, 0.15, 0.1812, 0.2159, 0.2541, 0.2961 };
	const int at = color - 16;

	if (color >= 232) {
		ck_assert(color >= 240 && color < 240 + (int)COUNT(greys));
		return greys[color - 240];
	}
	return 0.2126 * cube[at / 36] + 0.7152 * cube[at / 6 % 6] + 0.0722 * cube[at % 6];
}

START_TEST(an_unknown_background_may_be_black_or_white)
{
	int colored = 0;

	g_unsetenv("COLORFGBG");
	g_unsetenv("NO_COLOR");
	open_screen();
	for (int role = 0; role < ROLE_COUNT; role++) {
		short text, back;
		ck_assert_int_eq(pair_content((short)(role + 1), &text, &back), OK);
		if (text < 0)
			continue;
		colored++;
		ck_assert_int_ge(text, 16);
		const double light = luminance(text) + 0.05;
		/* A role with a dark background of its own is never seen on the terminal's. */
		if (back >= 0)
			ck_assert_double_ge(light / (luminance(back) + 0.05), 4.5);
		else
			ck_assert_msg(light / 0.05 >= 3 && 1.05 / light >= 3, "%s",
				      role_rows[role].name);
	}
	ck_assert_int_gt(colored, ROLE_COUNT / 2);
	close_screen();
}
END_TEST

/* The manual lists these once, and again only for a view that gives them other keys. */
static const struct action common_actions[] = {
	{ .name = "up", .keys = "Up k" },	   { .name = "down", .keys = "Down j" },
	{ .name = "page-up", .keys = "PgUp C-b" }, { .name = "page-down", .keys = "PgDn C-f" },
	{ .name = "first", .keys = "Home g" },	   { .name = "last", .keys = "End G" },
	{ .name = "back", .keys = "Esc q" },	   { 0 },
};

/* The manual describes each action of these keymaps. Of the others it gives names and keys. */
static const char *const described_keymaps[] = { "Everywhere", "Cards",	       "Workers",
						 "Plan sheet", "Result sheet", "Changing a result",
						 NULL };

/* `listed` holds the actions that the manual has so far. */
static bool is_listed(const GPtrArray *listed, const struct action *action)
{
	for (guint i = 0; i < listed->len; i++) {
		const struct action *earlier = listed->pdata[i];
		if (text_is(earlier->name, action->name) && text_is(earlier->keys, action->keys))
			return true;
	}
	return false;
}

/* Appends "name (keys)". */
static void add_name(GString *out, const struct action *action)
{
	g_autoptr(GString) head = g_string_new(NULL);

	g_string_printf(head, "\\fB%s\\fR (%s)", action->name, action->keys);
	g_string_replace(head, "-", "\\-", 0);
	g_string_append(out, head->str);
}

/* Whether the manual has said what the action does. The common actions need no description. */
static bool is_described(const GPtrArray *listed, const struct action *action)
{
	for (guint i = 0; i < listed->len; i++) {
		const struct action *earlier = listed->pdata[i];
		const bool is_common = !earlier->help;
		if (text_is(earlier->name, action->name) &&
		    (is_common || text_is(earlier->help, action->help)))
			return true;
	}
	return false;
}

static void add_described_keymap(GString *out, const struct keymap *keymap, GPtrArray *listed)
{
	g_string_append_printf(out, ".SS %s\n", keymap->title);
	for (const struct action *action = keymap->actions; action->name; action++) {
		if (is_listed(listed, action) && is_described(listed, action))
			continue;
		add_name(g_string_append(out, ".TP\n"), action);
		g_string_append_printf(out, "\n%s.\n", action->help);
		g_ptr_array_add(listed, (struct action *)action);
	}
}

/* A keymap that has no new action is left out. */
static void add_brief_keymap(GString *out, const struct keymap *keymap, GPtrArray *listed)
{
	g_autoptr(GString) names = g_string_new(NULL);

	for (const struct action *action = keymap->actions; action->name; action++) {
		if (is_listed(listed, action))
			continue;
		if (names->len)
			g_string_append(names, ",\n");
		add_name(names, action);
		g_ptr_array_add(listed, (struct action *)action);
	}
	if (names->len)
		g_string_append_printf(out, ".TP\n%s\n%s.\n", keymap->title, names->str);
}

static void add_actions(GString *out)
{
	g_autoptr(GPtrArray) keymaps = keymaps_all();
	g_autoptr(GPtrArray) listed = g_ptr_array_new();
	guint described = 0;

	add_brief_keymap(out, &(struct keymap){ "In most views", common_actions }, listed);
	for (guint i = 0; i < keymaps->len; i++) {
		const struct keymap *keymap = keymaps->pdata[i];
		if (g_strv_contains(described_keymaps, keymap->title)) {
			add_described_keymap(out, keymap, listed);
			described++;
		}
	}
	ck_assert_uint_eq(described, COUNT(described_keymaps) - 1);
	g_string_append(out, ".SS Other actions\n");
	for (guint i = 0; i < keymaps->len; i++)
		add_brief_keymap(out, keymaps->pdata[i], listed);
}

/* A role has no help if its name says what it colours. */
static void add_roles(GString *out)
{
	g_autoptr(GString) others = g_string_new(NULL);

	g_string_append(out, ".SH COLOUR ROLES\n.TS\nlb l.\n");
	for (const struct role_row *row = role_rows; row < role_rows + ROLE_COUNT; row++) {
		if (row->help)
			g_string_append_printf(out, "%s\t%s\n", row->name, row->help);
		else
			g_string_append_printf(others, "%s\\fB%s\\fR", others->len ? ",\n" : "",
					       row->name);
	}
	g_string_append_printf(out, ".TE\n.PP\nThe other roles are\n%s.\n", others->str);
}

static char *reference(void)
{
	GString *out = g_string_new(MANUAL_MARK);

	add_actions(out);
	add_roles(out);
	return g_string_free(g_string_append(out, ".SH SEE ALSO\n"), FALSE);
}

START_TEST(the_manual_lists_every_key_and_role)
{
	g_autofree char *path =
		g_build_filename(g_getenv("DSH_SOURCE"), "man/dshboard-keys.7", NULL);
	g_autofree char *fixed = g_build_filename(g_getenv("DSH_BUILD"), "dshboard-keys.new", NULL);
	g_autofree char *manual = test_read(path);
	g_autofree char *wanted = reference();
	const char *start = strstr(manual, MANUAL_MARK), *end = strstr(manual, ".SH SEE ALSO\n");

	ck_assert(start && end);
	if (g_str_has_prefix(start, wanted))
		return;
	g_autofree char *text = g_strdup_printf("%.*s%s%s", (int)(start - manual), manual, wanted,
						strchr(end, '\n') + 1);
	test_write(fixed, text);
	ck_abort_msg("the manual differs from the tables; copy %s over it", fixed);
}
END_TEST

START_TEST(every_default_key_can_be_pressed)
{
	g_autoptr(GPtrArray) keymaps = keymaps_all();

	for (guint i = 0; i < keymaps->len; i++) {
		const struct keymap *keymap = keymaps->pdata[i];
		for (const struct action *action = keymap->actions; action->name; action++) {
			g_auto(GStrv) keys = text_split(action->keys, " ");
			ck_assert(!action->run != !action->run_with);
			for (char **key = keys; *key; key++) {
				g_autofree char *name = input_key_name(*key);
				ck_assert_pstr_eq(name, *key);
			}
		}
	}
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_loop_test(tests, input_is_the_same_however_it_is_split, 0, COUNT(sequences));
	tcase_add_test(tests, an_endless_paste_is_dropped_and_never_becomes_keys);
	tcase_add_test(tests, keys_may_be_written_in_several_ways);
	tcase_add_test(tests, wrapping_keeps_every_character_within_the_width);
	tcase_add_test(tests, wide_text_never_touches_a_border);
	tcase_add_test(tests, any_editing_leaves_valid_text_and_can_be_undone);
	tcase_add_test(tests, markdown_is_laid_out);
	tcase_add_test(tests, an_unknown_background_may_be_black_or_white);
	tcase_add_test(tests, the_manual_lists_every_key_and_role);
	tcase_add_test(tests, every_default_key_can_be_pressed);
}
