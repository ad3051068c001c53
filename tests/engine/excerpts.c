/* What is kept of a long output. The formats are those that the runners print. */
#include "tests/harness.h"

#include "base/file.h"
#include "base/text.h"
#include "sandbox/output/capture.h"
#include "sandbox/output/excerpt.h"

#include <fcntl.h>

#define TESTS 1045
#define SMALL_LIMIT 4900 /* what a budget of 8192 tokens leaves */
#define LARGE_LIMIT 24000

/* In each text, @ stands for the test's name. */
struct runner {
	const char *passes, *fails;
	const char *explains; /* after all of the tests; may be empty */
	const char *cause;    /* a part of what says why a test fails */
};

static const struct runner runners[] = {
	{ "tests/a.py::@ PASSED          [ 12%]\n", "tests/a.py::@ FAILED          [ 12%]\n",
	  "______ @ ______\n\n    def @():\n>       assert 1 == 2\nE       assert 1 == 2\n\n",
	  "E       assert 1 == 2" },
	{ "@ (a.T.@) ... ok\n", "@ (a.T.@) ... FAIL\n",
	  "======\nFAIL: @ (a.T.@)\n------\nTraceback (most recent call last):\n"
	  "  File \"a.py\", line 9, in @\nAssertionError: 1 != 2\n\n",
	  "File \"a.py\", line 9" },
	{ "=== RUN   @\n--- PASS: @ (0.00s)\n",
	  "=== RUN   @\n    a_test.go:9: got 1, want 2\n--- FAIL: @ (0.00s)\n", "",
	  "got 1, want 2" },
	{ "test @ ... ok\n", "test @ ... FAILED\n",
	  "---- @ stdout ----\nthread '@' panicked at a.rs:9:5:\n  left: 1\n right: 2\n\n",
	  "right: 2" },
	{ "    ✓ @ (1 ms)\n", "    ✕ @ (1 ms)\n",
	  "  ● a › @\n\n    expect(received).toBe(expected)\n\n    Expected: 2\n\n",
	  "Expected: 2" },
	{ "# Subtest: @\nok 1 - @\n  ---\n  duration_ms: 0.1\n  ...\n",
	  "# Subtest: @\nnot ok 1 - @\n  ---\n  duration_ms: 0.1\n  error: '1 !== 2'\n  ...\n", "",
	  "1 !== 2" },
	{ "gcc -Werror -O2 -c -o @.o @.c\n",
	  "a.c:9:5: error: 'x' undeclared\n    9 | x++;\nmake: *** [Makefile:2: @.o] Error 1\n", "",
	  "9 | x++;" },
};

static bool is_failing(int test)
{
	return test > 30 && test < 1026 && test % 6 == 3;
}

static void append_for(GString *output, const char *form, int test)
{
	static const char *const names[] = { "test_error", "test_fail_fast", "TestFAILED_login" };
	g_autofree char *name =
		g_strdup_printf("%s_%d_", is_failing(test) ? "bad" : names[test % 3], test);
	g_autoptr(GString) text = g_string_new(form);

	g_string_replace(text, "@", name, 0);
	g_string_append(output, text->str);
}

static GString *output_of(const struct runner *runner)
{
	GString *output = g_string_new("the first line\n");

	for (int test = 0; test < TESTS; test++)
		append_for(output, is_failing(test) ? runner->fails : runner->passes, test);
	for (int test = 0; test < TESTS; test++)
		if (is_failing(test))
			append_for(output, runner->explains, test);
	for (int i = 0; i < 400; i++)
		g_string_append_printf(output, "src/file%d.c   100%%\n", i);
	return g_string_append(output, "the last line\n");
}

static GString *excerpt_of(const GString *output, size_t limit)
{
	g_autoptr(Excerpt) excerpt = excerpt_new(limit);

	excerpt_add(excerpt, span_of_string(output));
	return excerpt_finish(excerpt);
}

static int count_failures_named(const GString *text)
{
	int count = 0;

	for (int test = 0; test < TESTS; test++) {
		g_autofree char *name = g_strdup_printf("bad_%d_", test);
		if (strstr(text->str, name))
			count++;
	}
	return count;
}

START_TEST(failures_and_the_end_are_kept)
{
	g_autoptr(GString) output = output_of(&runners[_i]);
	g_autoptr(GString) small = excerpt_of(output, SMALL_LIMIT);
	g_autoptr(GString) large = excerpt_of(output, LARGE_LIMIT);

	ck_assert_int_eq(count_failures_named(output), 166);
	ck_assert_int_eq(count_failures_named(large), 166);
	ck_assert_int_ge(count_failures_named(small), 25);
	assert_contains(small->str, "the first line\n");
	assert_contains(small->str, runners[_i].cause);
	ck_assert(g_str_has_suffix(small->str, "the last line\n"));
	/* Beyond the start, the room goes to failures. The compiler's commands are their context.
	 */
	if (!g_str_has_prefix(runners[_i].passes, "gcc"))
		ck_assert_ptr_null(strstr(strstr(small->str, "bad_"), "test_error"));
}
END_TEST

START_TEST(a_repeated_error_does_not_hide_a_later_one)
{
	g_autoptr(GString) output = g_string_new(NULL);

	for (int i = 0; i < 3000; i++) {
		g_string_append_printf(output, "ERROR retry %d of the connection\n", i);
		if (i == 1500)
			g_string_append(output, "KeyError: 'name'\n");
	}
	g_autoptr(GString) text = excerpt_of(output, SMALL_LIMIT);
	assert_contains(text->str, "KeyError: 'name'\n");
}
END_TEST

START_TEST(an_unknown_runner_is_judged_by_its_words)
{
	g_autoptr(GString) output = g_string_new(NULL);

	for (int i = 0; i < 3000; i++)
		g_string_append_printf(output, "case %d has %s\n", i, i == 1500 ? "failed" : "run");
	g_autoptr(GString) text = excerpt_of(output, SMALL_LIMIT);
	assert_contains(text->str, "[line 1501] case 1500 has failed\n");
}
END_TEST

static void append_random_piece(GString *bytes, GRand *random, const char *secret)
{
	static const char *const pieces[] = { "\n",	  "\r\n",      "\r",   "\nnot ok 1",
					      "\nok 2",	  "\nerror: ", "修复", "\033[31m",
					      "word 12 ", "\xff" };
	const int choice = g_rand_int_range(random, 0, (int)COUNT(pieces) + 2);

	if (choice < (int)COUNT(pieces))
		g_string_append(bytes, pieces[choice]);
	else if (g_rand_int_range(random, 0, 40) > 0)
		g_string_append_printf(bytes, "%.5s\033[0m%s", secret, secret + 5);
	else
		for (int i = g_rand_int_range(random, 0, 900); i > 0; i--)
			g_string_append(bytes, "é");
}

static GString *capture_in_blocks(const GString *bytes, const char *secret, size_t limit,
				  size_t block, const char *path)
{
	const char *const secrets[] = { secret, NULL };
	g_autoptr(Capture) capture =
		capture_new(secrets, limit, open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600));

	for (size_t at = 0; at < bytes->len; at += block)
		capture_add(capture, (struct span){ bytes->str + at, MIN(block, bytes->len - at) });
	capture_end(capture);
	return capture_take(capture).text;
}

/* Every line of the excerpt that is not cut is the saved file's line of that number. */
static void check_line_numbers(const GString *text, const char *saved)
{
	g_auto(GStrv) shown = g_strsplit(text->str, "\n", -1);
	g_auto(GStrv) all = g_strsplit(saved, "\n", -1);
	gint64 number = 0;

	for (char **line = shown + 1; line[1]; line++) {
		const char *content = *line;
		number++;
		if (g_str_has_prefix(content, "[line ")) {
			number = g_ascii_strtoll(content + strlen("[line "), NULL, 10);
			content = strstr(content, "] ") + 2;
		}
		if (!strstr(content, "bytes left out]") && !g_str_has_suffix(content, "…"))
			ck_assert_str_eq(content, all[number - 1]);
	}
	ck_assert_int_eq(number, g_strv_length(all) - 1);
}

START_TEST(any_output_is_bounded_masked_and_the_same_in_any_blocks)
{
	const char *secret = "q7Lm2Xv9Rt4Bn8Kd";
	g_autoptr(GRand) random = g_rand_new_with_seed((guint32)_i);
	const size_t limit = (size_t)g_rand_int_range(random, EXCERPT_LEAST_LIMIT, 6000);
	g_autoptr(GString) bytes = g_string_new(NULL);

	while (bytes->len < 30000)
		append_random_piece(bytes, random, secret);
	g_string_append(bytes, "end\n");

	g_autoptr(GString) text = capture_in_blocks(bytes, secret, limit, bytes->len, "once");
	g_autoptr(GString) again = capture_in_blocks(bytes, secret, limit, (size_t)_i + 1, "again");
	g_autofree char *saved = test_read("once");
	g_autofree char *saved_again = test_read("again");
	ck_assert(text_is(saved, saved_again));
	ck_assert(g_utf8_validate(saved, -1, NULL) && g_utf8_validate(text->str, -1, NULL));
	ck_assert(!strstr(saved, "q7Lm") && !strstr(text->str, "q7Lm"));
	ck_assert_uint_le(text->len, limit);
	ck_assert_uint_le(again->len, limit);
	check_line_numbers(text, saved);
	check_line_numbers(again, saved);
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_loop_test(tests, failures_and_the_end_are_kept, 0, (int)COUNT(runners));
	tcase_add_test(tests, a_repeated_error_does_not_hide_a_later_one);
	tcase_add_test(tests, an_unknown_runner_is_judged_by_its_words);
	tcase_add_loop_test(tests, any_output_is_bounded_masked_and_the_same_in_any_blocks, 0, 12);
}
