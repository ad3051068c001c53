/* Cleaning, measuring and comparing text. */
#include "tests/harness.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

#include <locale.h>

static const char *const cleanings[][2] = {
	{ "a\033[31mb\033[0m", "ab" },
	{ "a\033]0;title\ab", "ab" },
	{ "a\033]52;c;eA==\033\\b", "ab" },
	{ "a\033]never ends\nb", "anever ends\nb" },
	{ "a\033(0b\033", "ab" },
	{ "a\r\b\a\x7f\tb", "a\tb" },
	{ "a\xc2\x9b"
	  "31m",
	  "a31m" },
	{ "a\xe2\x80\xae"
	  "b\xe2\x80\xac",
	  "ab" },
	{ "a\xff\xe4\xbf", "a\uFFFD\uFFFD\uFFFD" },
	{ "修复🚀⚠️날짜", "修复🚀⚠️날짜" },
};

START_TEST(cleans)
{
	for (size_t i = 0; i < COUNT(cleanings); i++) {
		g_autofree char *clean = text_clean(cleanings[i][0], TEXT_BLOCK);
		ck_assert_str_eq(clean, cleanings[i][1]);
	}
}
END_TEST

/* Plain text is passed in blocks, so what follows it must be found at each place in a block. */
START_TEST(cleans_after_any_length_of_plain_text)
{
	for (size_t len = 0; len < 40; len++) {
		g_autofree char *plain = g_strnfill(len, '~');
		for (size_t i = 0; i < COUNT(cleanings); i++) {
			g_autofree char *text = g_strconcat(plain, cleanings[i][0], NULL);
			g_autofree char *expected = g_strconcat(plain, cleanings[i][1], NULL);
			g_autofree char *clean = text_clean(text, TEXT_BLOCK);
			ck_assert_str_eq(clean, expected);
		}

		g_autofree char *with_delete = g_strconcat(plain, "\x7f", plain, NULL);
		g_autofree char *without = text_clean(with_delete, TEXT_BLOCK);
		ck_assert_uint_eq(strlen(without), 2 * len);
	}
}
END_TEST

static char *random_bytes(GRand *rand)
{
	static const char bytes[] =
		"\033\033[]\a\\m0;aZ@`{\n\t\r\x7f\xc2\x9b\xe2\x80\xae\xe2\x80\xac\xf0\x9f";
	char *text = g_strnfill((size_t)g_rand_int_range(rand, 0, 30), ' ');

	for (char *p = text; *p; p++)
		*p = bytes[g_rand_int_range(rand, 0, sizeof(bytes) - 1)];
	return text;
}

START_TEST(any_bytes_become_printable)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(4);

	for (int round = 0; round < 3000; round++) {
		g_autofree char *text = random_bytes(rand);
		g_autofree char *clean = text_clean(text, TEXT_LINE);
		g_autofree char *again = text_clean(clean, TEXT_LINE);
		g_autofree char *cut = text_cut(clean, (size_t)round % 20);
		bool printable = g_utf8_validate(clean, -1, NULL) && g_utf8_validate(cut, -1, NULL);
		for (const char *p = clean; printable && *p; p = g_utf8_next_char(p))
			printable = !g_unichar_iscntrl(g_utf8_get_char(p));
		ck_assert(printable && text_is(clean, again) && strlen(cut) <= (size_t)round % 20);
	}
}
END_TEST

START_TEST(escaped_json_survives_cleaning)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(5);

	for (int round = 0; round < 1000; round++) {
		g_autofree char *bytes = random_bytes(rand);
		g_autofree char *valid = g_utf8_make_valid(bytes, -1);
		g_autofree char *text = g_strconcat(valid, "\xe2\x80\xa8", NULL);
		g_autoptr(GString) json = g_string_new(NULL);
		json_append_string(json, text);
		text_escape_hidden(json);
		g_autofree char *clean = text_clean(json->str, TEXT_BLOCK);
		g_autofree char *back = json_span_text(span_of(clean));
		ck_assert_str_eq(back, text);
	}
}
END_TEST

START_TEST(folds)
{
	char ascii[128] = "";

	for (int c = 1; c < 128; c++)
		ascii[c - 1] = (char)c;
	for (const char *tail = ascii; *tail; tail++) {
		g_autofree char *ours = text_fold(tail), *theirs = g_ascii_strdown(tail, -1);
		ck_assert_str_eq(ours, theirs);
	}
	ck_assert(text_same_folded("A long STRASSE", "a long straße"));
	ck_assert(text_same_folded("CAFÉ", "cafe\xcc\x81"));
	ck_assert(text_same_folded("ＡＰＩ", "api"));
	ck_assert(!text_same_folded("café", "cafe"));
}
END_TEST

START_TEST(measures_in_cells)
{
	ck_assert_ptr_nonnull(setlocale(LC_CTYPE, "C.UTF-8"));
	ck_assert_int_eq(text_width("a修🚀e\xcc\x81"), 6);
	ck_assert_uint_eq(text_fit("a修复", 4), strlen("a修"));
	ck_assert_uint_eq(text_fit("e\xcc\x81x", 1), 3);
}
END_TEST

START_TEST(reads_files_as_people_save_them)
{
	g_autoptr(GError) error = NULL;

	test_write("a", "\xef\xbb\xbf"
			"a\r\nb\rc\n");
	g_autofree char *text = file_read_text("a", 100, NULL);
	ck_assert_str_eq(text, "a\nb\nc\n");
	ck_assert_ptr_null(file_read("/dev/zero", 100, &error));
	assert_error(error, "larger than the limit");
}
END_TEST

/* Small parts are gathered and large ones are cut into steps, which must not change a byte. */
START_TEST(parts_of_any_size_are_saved_whole)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(7);
	g_autoptr(GString) whole = g_string_new(NULL);
	struct span parts[60];

	for (int number = 0; whole->len < 3 << 20; number++)
		g_string_append_printf(whole, "%d\n", number);

	const char *rest = whole->str;
	for (size_t i = 0; i < COUNT(parts); i++) {
		const int most = i % 20 == 10 ? 700000 : 16000;
		parts[i] = (struct span){ rest, (size_t)g_rand_int_range(rand, most / 2, most) };
		rest = span_end(parts[i]);
	}
	g_string_truncate(whole, (size_t)(rest - whole->str));

	const struct replacement how = { "a", "a.new", parts, COUNT(parts), 0, FILE_DURABLE };
	ck_assert(file_replace(&how, NULL));
	g_autofree char *text = file_read_text("a", G_MAXINT, NULL);
	ck_assert(text_is(text, whole->str));
}
END_TEST

START_TEST(a_torn_line_is_dropped_before_the_next)
{
	test_write("log", "one\ntw");
	autofd int fd = file_open_log("log", NULL);
	ck_assert(file_append_line(fd, span_of("three"), FILE_CACHED, NULL));
	g_autofree char *text = test_read("log");
	ck_assert_str_eq(text, "one\nthree\n");
}
END_TEST

START_TEST(times_round_trip)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed(6);
	gint64 back = 0;

	for (int round = 0; round < 1000; round++) {
		const gint64 time = (gint64)g_rand_double_range(rand, 0, 4e12);
		g_autofree char *text = clock_format(time);
		ck_assert(clock_parse(text, &back) && back == time);
	}
	ck_assert(clock_parse("1970-01-01T01:00:01+01:00", &back) && back == 1000);
	ck_assert(!clock_parse("01/02/2027", &back));
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_test(tests, cleans);
	tcase_add_test(tests, cleans_after_any_length_of_plain_text);
	tcase_add_test(tests, any_bytes_become_printable);
	tcase_add_test(tests, escaped_json_survives_cleaning);
	tcase_add_test(tests, folds);
	tcase_add_test(tests, measures_in_cells);
	tcase_add_test(tests, reads_files_as_people_save_them);
	tcase_add_test(tests, parts_of_any_size_are_saved_whole);
	tcase_add_test(tests, a_torn_line_is_dropped_before_the_next);
	tcase_add_test(tests, times_round_trip);
}
