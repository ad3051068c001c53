/* Dropping hunks from random changes, and marking the words that differ in two lines. */
#include "tests/harness.h"

#include "base/text.h"
#include "git/drop_hunk.h"
#include "tui/result/changed_words.h"
#include "tui/result/counterparts.h"

#define ROUNDS 8
#define MAX_PLACES 3
#define GAP 12 /* unchanged lines between two places, which keep them in separate hunks */

/* A file with places that each have an old and a new text. */
struct sample {
	int places;
	char *texts[MAX_PLACES][2];
	const char *line_end;
	bool starts_at_place, ends_at_place;
};

static char *random_lines(GRand *rand, const char *label, int count, const char *line_end)
{
	static const char *const starts[] = { "", "-- ", "++ ", "@@ -1 +1 @@ ", "\\ ", "é\t", "@" };
	GString *lines = g_string_new(NULL);

	for (int i = 0; i < count; i++)
		g_string_append_printf(lines, "%s%s %u%s",
				       starts[g_rand_int_range(rand, 0, COUNT(starts))], label,
				       g_rand_int(rand), line_end);
	return g_string_free(lines, FALSE);
}

/* The bits of `round` choose the file's form, so that each form is met. */
static struct sample sample_make(GRand *rand, int round)
{
	struct sample sample = { .places = g_rand_int_range(rand, 2, MAX_PLACES + 1),
				 .line_end = round & 1 ? "\r\n" : "\n",
				 .starts_at_place = g_rand_boolean(rand),
				 .ends_at_place = round & 2 };

	for (int place = 0; place < sample.places; place++) {
		const int old = g_rand_int_range(rand, 0, 3);
		const int new = g_rand_int_range(rand, old ? 0 : 1, 3);
		sample.texts[place][0] = random_lines(rand, "old", old, sample.line_end);
		sample.texts[place][1] = random_lines(rand, "new", new, sample.line_end);
	}
	for (int side = 0; sample.ends_at_place && side < 2; side++)
		if (side == (round >> 2) || g_rand_boolean(rand))
			g_strchomp(sample.texts[sample.places - 1][side]);
	return sample;
}

/* `changed` has a bit for each place that holds its new text. */
static GString *content_of(const struct sample *sample, guint changed)
{
	GString *content = g_string_new(NULL);

	for (int place = 0; place <= sample->places; place++) {
		const bool is_last = place == sample->places;
		const bool has_gap =
			is_last ? !sample->ends_at_place : place || !sample->starts_at_place;
		for (int line = 0; has_gap && line < GAP; line++)
			g_string_append_printf(content, "line %d of the gap before place %d%s",
					       line, place, sample->line_end);
		if (!is_last)
			g_string_append(content, sample->texts[place][changed >> place & 1]);
	}
	return content;
}

static struct shadow_repo *open_repo(void)
{
	g_autoptr(GError) error = NULL;
	struct shadow_repo *repo = g_new0(struct shadow_repo, 1);

	repo->dir = g_canonicalize_filename("shadow.git", NULL);
	assert_ok(git_ok(git_run(&(struct git){ 0 }, &error, "init", "-q", "--bare", repo->dir,
				 NULL)),
		  error);
	return repo;
}

static char *empty_tree(const struct shadow_repo *repo)
{
	const struct git git = shadow_git(repo);

	return git_line(git_run(&git, NULL, "mktree", NULL));
}

static char *tree_with(const struct shadow_repo *repo, const char *tree, const char *path,
		       unsigned mode, struct span content)
{
	g_autoptr(GError) error = NULL;
	char *made = shadow_put_file(repo, tree, path, mode, content, &error);

	assert_ok(made != NULL, error);
	return made;
}

static void assert_drop_gives(const struct shadow_repo *repo, const char *base, const char *tree,
			      const char *path, guint number, const char *wanted)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *dropped = shadow_drop_hunk(repo, base, tree, path, number, &error);

	assert_ok(dropped != NULL, error);
	ck_assert_str_eq(dropped, wanted);
}

START_TEST(a_dropped_hunk_restores_its_bytes_and_no_others)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed((guint32)_i + 1);
	g_autoptr(ShadowRepo) repo = open_repo();
	const struct sample sample = sample_make(rand, _i);
	const char *path = _i % 3 ? "a \"b\" é" : "moved/to \"é\"";
	const unsigned mode = g_rand_boolean(rand) ? GIT_MODE_PLAIN : GIT_MODE_EXECUTABLE;
	guint changed = (1U << sample.places) - 1;
	g_autofree char *empty = empty_tree(repo);
	g_autoptr(GString) old = content_of(&sample, 0);
	g_autoptr(GString) new = content_of(&sample, changed);
	g_autofree char *base =
		tree_with(repo, empty, "a \"b\" é", GIT_MODE_PLAIN, span_of_string(old));
	g_autofree char *tree = tree_with(repo, empty, path, mode, span_of_string(new));

	for (int left = sample.places; left > 0; left--) {
		const int number = g_rand_int_range(rand, 1, left + 1);
		int seen = 0;
		for (guint bit = 1; seen < number; bit <<= 1)
			if ((changed & bit) && ++seen == number)
				changed &= ~bit;

		g_autoptr(GString) content = content_of(&sample, changed);
		char *wanted = tree_with(repo, empty, path, mode, span_of_string(content));
		assert_drop_gives(repo, base, tree, path, (guint)number, wanted);
		text_take(&tree, wanted);
	}
	for (int place = 0; place < sample.places; place++) {
		g_free(sample.texts[place][0]);
		g_free(sample.texts[place][1]);
	}
}
END_TEST

START_TEST(the_hunk_of_a_new_deleted_or_retyped_file_is_all_of_it)
{
	g_autoptr(ShadowRepo) repo = open_repo();
	g_autofree char *empty = empty_tree(repo);
	g_autofree char *file =
		tree_with(repo, empty, "a", GIT_MODE_EXECUTABLE, (struct span){ "x\0y", 3 });
	g_autofree char *link = tree_with(repo, empty, "a", GIT_MODE_SYMLINK, span_of("target"));
	g_autofree char *folder = tree_with(repo, empty, "a/b", GIT_MODE_PLAIN, span_of("inside"));
	g_autofree char *emptied = tree_with(repo, empty, "a/b", GIT_MODE_PLAIN, span_of(""));
	g_autoptr(GError) error = NULL;

	assert_drop_gives(repo, empty, file, "a", 1, empty);
	assert_drop_gives(repo, file, empty, "a", 1, file);
	assert_drop_gives(repo, file, link, "a", 1, file);
	assert_drop_gives(repo, folder, emptied, "a/b", 1, folder);
	assert_drop_gives(repo, emptied, folder, "a/b", 1, emptied);

	ck_assert_ptr_null(shadow_drop_hunk(repo, link, folder, "a", 1, &error));
	assert_error(error, "would change a/b too");
	g_clear_error(&error);
	ck_assert_ptr_null(shadow_drop_hunk(repo, empty, file, "a", 2, &error));
	assert_error(error, "a has no hunk 2; it has 1");
}
END_TEST

/* Returns `own` with its changed words in brackets. */
static char *bracketed(const char *own, const char *other)
{
	g_autoptr(GArray) parts = changed_words(own, other);
	GString *text = g_string_new(own);

	for (guint i = parts ? parts->len : 0; i > 0; i--) {
		const struct text_range part = g_array_index(parts, struct text_range, i - 1);
		g_string_insert_c(text, (gssize)part.end, ']');
		g_string_insert_c(text, (gssize)part.start, '[');
	}
	return g_string_free(text, FALSE);
}

static const struct {
	const char *own, *other, *marked;
} pairs[] = {
	{ "f(count, 1, x);", "f(counter, 1, y);", "f([count], 1, [x]);" },
	{ "it is very much so, I think", "it is so, I think", "it is [very much ]so, I think" },
	{ "        go();", "    go();", "    [    ]go();" },
	{ "修复登录问题", "修复注册问题", "修复[登录]问题" },
	{ "the cafe\u0301 is open", "the cafe is open", "the [cafe\u0301] is open" },
	{ "return NULL;", "int other = 1;", "return NULL;" },
};

START_TEST(the_words_that_differ_are_marked)
{
	g_autofree char *marked = bracketed(pairs[_i].own, pairs[_i].other);

	ck_assert_str_eq(marked, pairs[_i].marked);
}
END_TEST

START_TEST(a_long_stretch_that_differs_is_one_part)
{
	g_autoptr(GString) own = g_string_new(NULL);

	for (int i = 0; i < 10000; i++)
		g_string_append(own, "a,");

	g_autofree char *other = g_strdup(own->str);
	other[9000] = other[11000] = 'b';
	g_autoptr(GArray) parts = changed_words(own->str, other);
	ck_assert_uint_eq(parts->len, 1);
	ck_assert_uint_eq(g_array_index(parts, struct text_range, 0).start, 9000);
	ck_assert_uint_eq(g_array_index(parts, struct text_range, 0).end, 11001);
}
END_TEST

START_TEST(a_line_is_paired_with_the_one_that_is_like_it)
{
	static const char text[] =
		"diff --git a/a b/a\n@@ -1,2 +1,3 @@\n"
		"-gone for good\n-total = price * 2;\n\\ No newline at end of file\n"
		"+/* A note. */\n+total = price * 3;\n+more();\n";
	static const int wanted[] = { -1, -1, -1, 6, -1, -1, 3, -1 };
	g_autoptr(Patch) patch = patch_new(g_bytes_new_static(text, strlen(text)));

	patch_read(patch, G_MAXUINT);
	for (guint row = 0; row < COUNT(wanted); row++) {
		struct counterparts *known = counterparts_new();
		ck_assert_int_eq(counterpart_of(patch, known, row), wanted[row]);
		counterparts_free(known);
	}
}
END_TEST

START_TEST(lines_of_a_long_run_are_paired_around_an_inserted_one)
{
	const int count = 400, inserted = 150;
	const guint first_removed = 2, first_added = first_removed + count;
	GString *text = g_string_new("diff --git a/a b/a\n@@ -1,400 +1,401 @@\n");

	for (int line = 0; line < count; line++)
		g_string_append_printf(text, "-call(%d, beta);\n", line);
	for (int line = 0; line < count; line++)
		g_string_append_printf(text, "%s+call(%d, gamma);\n",
				       line == inserted ? "+/* New. */\n" : "", line);

	g_autoptr(Patch) patch = patch_new(g_string_free_to_bytes(text));
	struct counterparts *known = counterparts_new();
	patch_read(patch, G_MAXUINT);
	for (int line = 0; line < count; line++) {
		const int place = line < inserted ? line : line + 1;
		ck_assert_int_eq(counterpart_of(patch, known, first_removed + line),
				 first_added + place);
	}
	ck_assert_int_eq(counterpart_of(patch, known, first_added + inserted), -1);
	counterparts_free(known);
}
END_TEST

/* Each stretch has no removed and added lines, a few, or more than are compared one by one. */
static struct patch *random_patch(GRand *rand)
{
	static const int lengths[] = { 0, 1, 3, 70 };
	GString *text = g_string_new("diff --git a/a b/a\n@@ -1,999 +1,999 @@\n");

	for (int stretch = 0; stretch < 12; stretch++) {
		for (const char *sign = "-+"; *sign; sign++) {
			const int lines = lengths[g_rand_int_range(rand, 0, COUNT(lengths))];
			for (int line = 0; line < lines; line++)
				g_string_append_printf(text, "%cline %d of %d\n", *sign, line,
						       g_rand_int_range(rand, 0, 3));
		}
		g_string_append(text, " context\n");
	}
	return patch_new(g_string_free_to_bytes(text));
}

START_TEST(a_counterpart_does_not_depend_on_earlier_questions)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed((guint32)_i);
	g_autoptr(Patch) patch = random_patch(rand);
	struct counterparts *used = counterparts_new(), *fresh = counterparts_new();

	patch_read(patch, G_MAXUINT);
	for (int round = 0; round < 500; round++) {
		const guint row = (guint)g_rand_int_range(rand, 0, (gint32)patch->rows->len);
		const int other = counterpart_of(patch, used, row);
		counterparts_forget(fresh);
		ck_assert_int_eq(other, counterpart_of(patch, fresh, row));
		if (other >= 0)
			ck_assert_int_eq(counterpart_of(patch, used, (guint)other), (int)row);
	}
	counterparts_free(used);
	counterparts_free(fresh);
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_loop_test(tests, a_dropped_hunk_restores_its_bytes_and_no_others, 0, ROUNDS);
	tcase_add_test(tests, the_hunk_of_a_new_deleted_or_retyped_file_is_all_of_it);
	tcase_add_loop_test(tests, the_words_that_differ_are_marked, 0, COUNT(pairs));
	tcase_add_test(tests, a_long_stretch_that_differs_is_one_part);
	tcase_add_test(tests, a_line_is_paired_with_the_one_that_is_like_it);
	tcase_add_test(tests, lines_of_a_long_run_are_paired_around_an_inserted_one);
	tcase_add_loop_test(tests, a_counterpart_does_not_depend_on_earlier_questions, 0, 5);
}
