/* Undo and several writers, through the operations that the front ends call. */
#include "tests/harness.h"

#include "base/clock.h"
#include "base/text.h"
#include "ops/ops.h"

#include <pthread.h>

#define STORE ".dsh/tasks.json"

static bool run(const struct session *session, GError **err, const char *format, ...)
	G_GNUC_PRINTF(3, 4);
static bool run(const struct session *session, GError **err, const char *format, ...)
{
	g_auto(Reply) reply = { 0 };
	va_list list;

	va_start(list, format);
	g_autofree char *line = g_strdup_vprintf(format, list);
	va_end(list);
	g_auto(GStrv) words = text_split(line, " ");
	const struct op *op = op_find(*words);
	g_autoptr(cJSON) args = op_parse_words(op, text_list(words + 1), OP_NO_INPUT, err);
	return args && op_call(op, session, args, &reply, err);
}

static void must(const struct session *session, const char *line)
{
	g_autoptr(GError) error = NULL;

	assert_ok(run(session, &error, "%s", line), error);
}

/* The rows in file order, without the time of their last change. */
static char *content(const struct workspace *w)
{
	g_autoptr(Board) board = store_read(w->store, NULL);
	GString *all = g_string_new(NULL);

	for (size_t row = 0; row < board_rows(board); row++) {
		g_autoptr(cJSON) task = task_json(board_at(board, row));
		json_set(task, "updatedAt", NULL);
		json_set(task, "rev", NULL);
		json_append(all, task);
	}
	return g_string_free(all, FALSE);
}

static void change_at_random(const struct session *session, GRand *rand)
{
	const int a = g_rand_int_range(rand, 1, 12), b = g_rand_int_range(rand, 1, 12);
	const int kind = g_rand_int_range(rand, 0, 8);

	if (kind < 2)
		run(session, NULL, "add task %d --tag t%d", a, b);
	else if (kind == 2)
		run(session, NULL, "rm %d %d", a, b);
	else if (kind == 3)
		run(session, NULL, "edit %d --status %s --notes n%d", a, status_names[b % 4], b);
	else if (kind == 4)
		run(session, NULL, "move %d --before %d", a, b);
	else
		run(session, NULL, "edit %d --after %d", a, b);
}

START_TEST(undo_retraces_any_changes)
{
	g_autoptr(Workspace) w = workspace_open(".", NULL, NULL);
	g_autoptr(GRand) rand = g_rand_new_with_seed((guint32)_i);
	g_autoptr(GPtrArray) states = g_ptr_array_new_with_free_func(g_free);
	const struct session session = { w, ACTOR_PERSON };

	g_ptr_array_add(states, content(w));
	for (int round = 0; round < 70; round++) {
		if (round < 7)
			must(&session, "add task");
		else
			change_at_random(&session, rand);
		g_autofree char *now = content(w);
		if (!text_is(now, states->pdata[states->len - 1]))
			g_ptr_array_add(states, g_steal_pointer(&now));
	}
	ck_assert_uint_gt(states->len, 25);
	for (guint i = states->len - 1; i--;) {
		must(&session, "undo");
		g_autofree char *now = content(w);
		ck_assert_msg(text_is(now, states->pdata[i]), "step %u differs", i);
	}
	ck_assert(!run(&session, NULL, "undo"));
}
END_TEST

START_TEST(undo_keeps_later_changes_by_others)
{
	g_autoptr(Workspace) w = workspace_open(".", NULL, NULL);
	const struct session person = { w, ACTOR_PERSON }, model = { w, ACTOR_MODEL };
	g_autoptr(GError) error = NULL;

	must(&person, "add first");
	must(&person, "edit 1 --priority P0");
	must(&person, "edit 1 --title mine");
	must(&model, "edit 1 --title theirs");
	ck_assert(!run(&person, &error, "undo"));
	assert_error(error, "the title of T-1 has been changed again");
	must(&person, "undo");
	ck_assert(!run(&person, NULL, "undo"));

	g_autofree char *now = content(w);
	assert_contains(now, "\"title\":\"theirs\",\"status\":\"todo\",\"priority\":\"P2\"");
}
END_TEST

START_TEST(undo_makes_no_cycle_and_no_loose_end)
{
	g_autoptr(Workspace) w = workspace_open(".", NULL, NULL);
	const struct session person = { w, ACTOR_PERSON }, model = { w, ACTOR_MODEL };
	g_autoptr(GError) cycle = NULL, loose = NULL;

	must(&model, "add one");
	must(&person, "add two --after 1");
	must(&person, "edit 2 --not-after 1");
	must(&model, "edit 1 --after 2");
	ck_assert(!run(&person, &cycle, "undo"));
	assert_error(cycle, "cycle");
	must(&person, "add three");
	must(&model, "add four --after 3");
	ck_assert(!run(&person, &loose, "undo"));
	assert_error(loose, "T-4 now depends on T-3");
}
END_TEST

START_TEST(an_interface_undoes_only_its_own)
{
	g_autoptr(Workspace) w = workspace_open(".", NULL, NULL);
	const struct session screen = { w, ACTOR_PERSON, "screen", clock_now() };
	const struct session shell = { w, ACTOR_PERSON };

	must(&screen, "add mine");
	must(&shell, "add theirs");
	must(&screen, "undo");
	ck_assert(!run(&screen, NULL, "undo"));
	g_autofree char *now = content(w);
	ck_assert(strstr(now, "theirs") && !strstr(now, "mine"));
}
END_TEST

START_TEST(a_removed_row_returns_behind_its_neighbour)
{
	g_autoptr(Workspace) w = workspace_open(".", NULL, NULL);
	const struct session person = { w, ACTOR_PERSON }, model = { w, ACTOR_MODEL };

	test_write(STORE, "{\"tasks\": [{\"id\":1}, {\"id\":2}, {\"id\":3}, {\"id\":4}]}");
	must(&person, "rm 3");
	must(&model, "rm 1");
	must(&person, "undo");
	g_autofree char *text = test_read(STORE);
	assert_contains(text, "[{\"id\":2},{\"id\":3},{\"id\":4}]");
}
END_TEST

/* With a time from the future, the clock alone would not tell the versions apart. */
START_TEST(undo_brings_no_rev_back)
{
	g_autoptr(Workspace) w = workspace_open(".", NULL, NULL);
	const struct session person = { w, ACTOR_PERSON };

	test_write(STORE, "{\"tasks\": [{\"id\":1,\"updatedAt\":\"2999-01-01T00:00:00.000Z\"}]}");
	g_autoptr(Board) before = store_read(w->store, NULL);
	must(&person, "edit 1 --notes x");
	must(&person, "undo");
	ck_assert(!run(&person, NULL, "edit 1 --notes y --if-rev %s", board_at(before, 0)->rev));
	g_autofree char *text = test_read(STORE);
	assert_contains(text, "{\"id\":1,\"updatedAt\":\"2999-01-01T00:00:00.001Z\"}");
}
END_TEST

static void *add_and_search(void *session)
{
	for (int i = 0; i < 10; i++)
		if (!run(session, NULL, "add task") || !run(session, NULL, "list task"))
			return session;
	return NULL;
}

START_TEST(threads_share_a_store)
{
	g_autoptr(Workspace) w = workspace_open(".", NULL, NULL);
	struct session session = { w, ACTOR_PERSON };
	pthread_t threads[4];
	void *failed;

	for (size_t i = 0; i < COUNT(threads); i++)
		pthread_create(&threads[i], NULL, add_and_search, &session);
	for (size_t i = 0; i < COUNT(threads); i++)
		ck_assert(pthread_join(threads[i], &failed) == 0 && !failed);
	g_autoptr(Board) board = store_read(w->store, NULL);
	ck_assert_uint_eq(board_rows(board), 40);
	ck_assert_ptr_null(*board_notices(board));
}
END_TEST

static void put_plans(const struct workspace *w, const char *list, char **history)
{
	g_auto(Transaction) t = { 0 };

	ck_assert(store_begin(w->store, &t, NULL));
	board_put_member_text(t.board, "plans", span_of(list));
	ck_assert(store_commit(&t, history ? &(struct author){ "plan", "user" } : NULL, NULL));
	if (history)
		*history = g_build_filename(t.memory, "history.jsonl", NULL);
}

START_TEST(a_step_keeps_only_the_plans_that_it_changed)
{
	static const char before[] = "[{\"id\":\"P-1\"},{\"id\":\"P-2\",\"n\":1},{\"id\":\"P-3\"}]";
	static const char after[] = "[{\"id\":\"P-1\"},{\"id\":\"P-2\",\"n\":2},{\"id\":\"P-4\"}]";
	g_autoptr(Workspace) w = workspace_open(".", NULL, NULL);
	g_autofree char *history = NULL;

	put_plans(w, before, NULL);
	put_plans(w, after, &history);
	g_autofree char *steps = test_read(history);
	ck_assert(strstr(steps, "P-2") && !strstr(steps, "P-1"));
	g_autoptr(Board) good = store_last_good(w->store, NULL);
	ck_assert(span_same(board_member_text(good, "plans"), span_of(after)));

	must(&(struct session){ w, ACTOR_PERSON }, "undo");
	g_autoptr(Board) board = store_read(w->store, NULL);
	g_autoptr(cJSON) plans = board_member(board, "plans");
	g_autofree char *now = json_print(plans);
	ck_assert_str_eq(now, before);
}
END_TEST

START_TEST(what_a_writer_remembers_is_what_the_file_says)
{
	g_autoptr(Workspace) w = workspace_open(".", NULL, NULL);
	g_autoptr(GRand) rand = g_rand_new_with_seed(5);
	const struct session session = { w, ACTOR_PERSON };

	for (int round = 0; round < 60; round++) {
		if (round % 5 == 4)
			run(&session, NULL, "undo");
		else
			change_at_random(&session, rand);
		g_autoptr(Workspace) other = workspace_open(".", NULL, NULL);
		g_autofree char *remembered = content(w), *read = content(other);
		ck_assert_str_eq(remembered, read);
	}
}
END_TEST

START_TEST(a_save_sees_an_edit_that_kept_the_size)
{
	g_autoptr(Workspace) w = workspace_open(".", NULL, NULL);
	const struct session session = { w, ACTOR_PERSON };

	must(&session, "add first");
	must(&session, "list");
	g_autofree char *text = test_read(STORE);
	*strstr(text, "first") = 'F';
	test_write(STORE, text);
	must(&session, "add second");
	g_autofree char *saved = test_read(STORE);
	assert_contains(saved, "First");
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_test(tests, a_step_keeps_only_the_plans_that_it_changed);
	tcase_add_test(tests, what_a_writer_remembers_is_what_the_file_says);
	tcase_add_test(tests, a_save_sees_an_edit_that_kept_the_size);
	tcase_add_loop_test(tests, undo_retraces_any_changes, 0, 3);
	tcase_add_test(tests, undo_keeps_later_changes_by_others);
	tcase_add_test(tests, undo_makes_no_cycle_and_no_loose_end);
	tcase_add_test(tests, an_interface_undoes_only_its_own);
	tcase_add_test(tests, a_removed_row_returns_behind_its_neighbour);
	tcase_add_test(tests, undo_brings_no_rev_back);
	tcase_add_test(tests, threads_share_a_store);
}
