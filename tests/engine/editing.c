/* The logic of the file tools: matching, indenting, a file's form, pages and patterns. */
#include "tests/harness.h"

#include "base/file.h"
#include "base/text.h"
#include "worker/builtin/files/file_pattern.h"
#include "worker/builtin/files/file_text.h"
#include "worker/builtin/files/line_numbers.h"
#include "worker/builtin/files/lines.h"
#include "worker/builtin/files/matcher.h"
#include "worker/builtin/files/nearest.h"
#include "worker/builtin/files/page.h"
#include "worker/builtin/files/text_edit.h"

static const struct {
	const char *file, *old, *new;
	const char *result; /* NULL where the edit is refused */
} edits[] = {
	{ "a\nb\n", "b", "c\nd", "a\nc\nd\n" },
	{ "a\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\nc\r\n" },
	{ "a\r\nb\nc\r\n", "a\nb\nc\n", "a\nb\nC\n", "a\r\nb\nC\r\n" },
	{ "a\r\nb", "b", "b\nc", "a\r\nb\r\nc" },
	{ "aaa", "aa", "b", NULL },
	{ "\tx;\n\t\tx;\n", "  x;", "y;", NULL },
	{ "a\n\nb\n", "  \n", "x", NULL },
	{ "\tx;\n  x;\n", "  x;", "  y;", "\tx;\n  y;\n" },
	{ "a  \nb\t\nc\n", "a\nb\n", "a\nB\n", "a  \nB\nc\n" },
	{ "def f():\n    if a:\n        b()\n    c()\n", "if a:\n    b()",
	  "if a:\n    if z:\n        b()\n\nd()",
	  "def f():\n    if a:\n        if z:\n            b()\n\n    d()\n    c()\n" },
	{ "{\n\tif (a)\n\t\tb();\n}\n", "    if (a)\n        b();\n",
	  "    if (a)\n        for (;;)\n            b(1,\n              2);\n",
	  "{\n\tif (a)\n\t\tfor (;;)\n\t\t\tb(1,\n\t\t\t  2);\n}\n" },
	{ "{\n\tb();\n}\n", "    b();", "    if (a)\n        b();", "{\n\tif (a)\n\t\tb();\n}\n" },
	{ "f:\n  g:\n    x\n", "\t\tx",
	  "\t\tif y:\n\t\t\tx\n\th:", "f:\n  g:\n    if y:\n      x\n  h:\n" },
	{ "    if a:\n        b\n", "  if a:\n    b", "  if a:\n    if c:\n      b",
	  "    if a:\n        if c:\n            b\n" },
	{ "    if a: \n        b\n", "if a:\n        b", "if z:\n        b\n    else:\n        c",
	  "    if z:\n        b\n    else:\n        c\n" },
	{ "\tif a\n\t\tb\n\tend\n", "if a\nb\nend", "if a\nB\nend", "\tif a\n\t\tB\n\tend\n" },
	{ "a\n\tb\nc\n", "  b\n", "", "a\nc\n" },
};

START_TEST(an_edit_fits_the_file)
{
	const struct span file = span_of(edits[_i].file);
	g_auto(TextEdit) edit = { 0 };

	text_edit_find(&edit, file, span_of(edits[_i].old), span_of(edits[_i].new));
	g_autoptr(GString) result = edit.replacement ? text_edit_apply(&edit, file) : NULL;
	ck_assert_pstr_eq(result ? result->str : NULL, edits[_i].result);
}
END_TEST

static const char *pick(GRand *random, const char *const *choices, size_t count)
{
	return choices[g_rand_int_range(random, 0, (int)count)];
}

static const char *const indents[] = { "", "\t", "\t\t", "  ", "    ", "\t ", "        " };
static const char *const trailers[] = { "", "", " ", "\t" };

static void append_random_lines(GString *out, GRand *random)
{
	static const char *const words[] = { "", "}", "caf\xe9", "x = 1;", "é\r.", "\xff" };
	static const char *const endings[] = { "\n", "\r\n" };

	for (int left = g_rand_int_range(random, 0, 6); left > 0; left--) {
		g_string_append(out, pick(random, indents, COUNT(indents)));
		g_string_append(out, pick(random, words, COUNT(words)));
		if (g_rand_int_range(random, 0, 8) == 0)
			g_string_append_c(out, '\0');
		g_string_append(out, pick(random, endings, COUNT(endings)));
	}
}

/* The model gets the white space of some unique lines wrong at random, and renames one word. */
START_TEST(bytes_outside_the_match_never_change)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(14);

	for (int round = 0; round < 3000; round++) {
		g_autoptr(GString) file = g_string_new(NULL);
		g_autoptr(GString) old = g_string_new(NULL);
		g_auto(TextEdit) edit = { 0 };
		append_random_lines(file, random);
		const size_t start = file->len;
		for (int line = g_rand_int_range(random, 0, 4); line >= 0; line--) {
			g_string_append_printf(file, "%sword%d%s%s",
					       pick(random, indents, COUNT(indents)), line,
					       pick(random, trailers, COUNT(trailers)),
					       g_rand_boolean(random) ? "\n" : "\r\n");
			g_string_append_printf(old, "%sword%d%s\n",
					       pick(random, indents, COUNT(indents)), line,
					       pick(random, trailers, COUNT(trailers)));
		}
		const char *renamed = strstr(file->str + start, "word0");
		const size_t kept = (size_t)(renamed - file->str);
		const size_t end = file->len;
		append_random_lines(file, random);
		g_autoptr(GString) new = g_string_new(old->str);
		g_string_replace(new, "word0", "other", 0);

		text_edit_find(&edit, span_of_string(file), span_of_string(old),
			       span_of_string(new));
		ck_assert(edit.replacement);
		g_autoptr(GString) result = text_edit_apply(&edit, span_of_string(file));
		const char *feed = memrchr(file->str + start, '\n', kept - start);
		const size_t head = feed ? (size_t)(feed + 1 - file->str) : start;
		const size_t tail = file->len - end;
		ck_assert_mem_eq(result->str, file->str, head);
		ck_assert_mem_eq(result->str + result->len - tail, file->str + end, tail);
		g_autofree char *middle = g_strndup(result->str + head, result->len - tail - head);
		ck_assert_str_eq(g_strstrip(middle), "other");
	}
}
END_TEST

/* What read_file shows, written back with its numbers, gives the very same bytes. */
START_TEST(a_file_that_is_written_back_stays_the_same)
{
	static const char *const starts[] = { "first\n", "\xef\xbb\xbf"
							 "first\r\n" };
	const struct page_range all = { .first_line = 1, .most_lines = G_MAXINT, .limit = 9999 };
	g_autoptr(GRand) random = g_rand_new_with_seed(14);

	for (int round = 0; round < 2000; round++) {
		g_autoptr(GString) bytes = g_string_new(pick(random, starts, COUNT(starts)));
		g_autoptr(GString) text = g_string_new(NULL);
		g_auto(FileText) file = { 0 };
		append_random_lines(bytes, random);
		file_text_init(&file, g_bytes_new(bytes->str, bytes->len));
		page_append(text, file.text, &all);
		ck_assert(g_utf8_validate_len(text->str, text->len, NULL));

		raw_bytes_restore(text);
		ck_assert_int_eq(line_numbers_find(span_of_string(text), "a", file.text),
				 NUMBERS_COPIED);
		line_numbers_remove(text, "a", file.text);
		lines_restore_endings(text, file.text, lines_usual_ending(file.text));
		g_autoptr(GString) stored = file_text_encode(&file, span_of_string(text), NULL);
		ck_assert(g_string_equal(stored, bytes));
	}
}
END_TEST

START_TEST(utf16_is_read_and_written)
{
	g_auto(FileText) file = { 0 };

	file_text_init(&file, g_bytes_new("\xff\xfeh\0\xe9\0", 6));
	ck_assert(span_same(file.text, span_of("hé")));
	g_autoptr(GString) stored = file_text_encode(&file, span_of("é"), NULL);
	ck_assert(span_same(span_of_string(stored), (struct span){ "\xff\xfe\xe9\0", 4 }));
}
END_TEST

static const struct {
	const char *text, *file;
	enum numbering numbering;
} numberings[] = {
	{ "1→a\nnew\nmore\n", "a\n", NUMBERS_COPIED },
	{ "src/a.c:7:\tb\n", "a\n\tb\n", NUMBERS_COPIED },
	{ "1→x\n2→y\n", "", NUMBERS_SUSPECT },
	{ "1\ta\n2\tb\n", "a\nb\n", NUMBERS_NONE },
	{ "1→2\n2→3\n", "1→2\n", NUMBERS_NONE },
	{ "1→1→2\n", "1→2\n", NUMBERS_COPIED },
	{ "Steps:\n1→2 is quick\nDone\n", "", NUMBERS_NONE },
};

START_TEST(copied_numbers_are_told_from_content)
{
	ck_assert_int_eq(line_numbers_find(span_of(numberings[_i].text), "src/a.c",
					   span_of(numberings[_i].file)),
			 numberings[_i].numbering);
}
END_TEST

START_TEST(the_nearest_text_is_found)
{
	const struct span file = span_of("import os\n\ndef total(items):\n    return sum(items)\n\n"
					 "def mean(items):\n    return sum(items) / len(items)\n");

	ck_assert_int_eq(nearest_line(file, span_of("def mean(xs):\n  return sum(xs) / len(xs)")),
			 6);
	ck_assert_int_eq(nearest_line(file, span_of("QUITE_DIFFERENT = 7")), 0);
}
END_TEST

START_TEST(a_long_line_is_read_in_parts_and_searched_whole)
{
	g_autoptr(GString) line = g_string_new(NULL);
	g_autoptr(GString) joined = g_string_new(NULL);
	struct page_range range = { .first_line = 1, .most_lines = 1, .limit = 5001 };
	g_auto(Matcher) matcher = { 0 };
	size_t offset;

	for (int i = 0; i < 20000; i++)
		g_string_append_printf(line, "é%d,", i);
	do {
		g_autoptr(GString) out = g_string_new(NULL);
		range.skipped_bytes = page_append(out, span_of_string(line), &range).next_byte;
		ck_assert_uint_lt(out->len, 5020);
		g_string_append(joined, g_strchomp(out->str) + strlen("1→"));
	} while (range.skipped_bytes);
	ck_assert(g_string_equal(joined, line));

	ck_assert(matcher_init(&matcher, "\\<19999,$", NULL, NULL));
	g_string_append(line, "19999,");
	ck_assert_int_eq(matcher_find(&matcher, span_of_string(line), &offset), MATCHER_FOUND);
	ck_assert_uint_eq(offset, line->len - strlen("19999,"));
}
END_TEST

static const struct {
	const char *pattern, *path;
	bool covers;
} patterns[] = {
	{ "*.c", "src/a.c", true },
	{ "*.c", "src/a.cc", false },
	{ "*.{c,h}", "a.h", true },
	{ "*.py, *.c", "a.c", true },
	{ "src/*.c", "src/x/a.c", false },
	{ "./src/**/*.c", "src/a.c", true },
	{ "!tests/", "tests/a.c", false },
	{ "*.[ch],!a.*", "b.h", true },
	{ "[id]/*.ts", "app/[id]/a.ts", true },
	{ "é+.c", "é+.c", true },
};

START_TEST(a_pattern_chooses_files)
{
	g_auto(FilePattern) pattern = { 0 };

	ck_assert(file_pattern_init(&pattern, patterns[_i].pattern, NULL));
	ck_assert_int_eq(file_pattern_covers(&pattern, patterns[_i].path), patterns[_i].covers);
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_loop_test(tests, an_edit_fits_the_file, 0, COUNT(edits));
	tcase_add_test(tests, bytes_outside_the_match_never_change);
	tcase_add_test(tests, a_file_that_is_written_back_stays_the_same);
	tcase_add_test(tests, utf16_is_read_and_written);
	tcase_add_loop_test(tests, copied_numbers_are_told_from_content, 0, COUNT(numberings));
	tcase_add_test(tests, the_nearest_text_is_found);
	tcase_add_test(tests, a_long_line_is_read_in_parts_and_searched_whole);
	tcase_add_loop_test(tests, a_pattern_chooses_files, 0, COUNT(patterns));
}
