/* Undo and several writers, through the operations that the front ends call. */
#include "tests/harness.h"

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

START_TEST(undo_and_redo_retrace_any_changes)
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
	for (guint i = 1; i < states->len; i++) {
		must(&session, "redo");
		g_autofree char *now = content(w);
		ck_assert_msg(text_is(now, states->pdata[i]), "redone step %u differs", i);
	}
	ck_assert(!run(&session, NULL, "redo"));
}
END_TEST

/*
 * A model of the history, for cards that have three fields. A card that is not on the board has the
 * title 0.
 */
enum {
	TITLE,
	NOTES,
	ASSIGNEE,
	FIELDS
};
#define MAX_CARDS 200

struct model_card {
	int fields[FIELDS];
};

struct model_step {
	int id;
	struct model_card before, after;
	bool by_model;
};

struct model {
	struct model_card cards[MAX_CARDS];
	int last_id;
	GArray *to_undo, *to_redo; /* of steps; the next one is last */
	int refused, redone;
};

static bool same_card(const struct model_card *a, const struct model_card *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

/* The card as it is with the step taken back. False if a later change is in the way. */
static bool model_revert(const struct model_step *step, struct model_card *card)
{
	const bool adds_or_removes = !step->before.fields[TITLE] || !step->after.fields[TITLE];

	if (adds_or_removes) {
		const bool possible =
			same_card(card, &step->after) || same_card(card, &step->before);
		*card = step->before;
		return possible;
	}
	if (!card->fields[TITLE])
		return false;
	for (int i = 0; i < FIELDS; i++) {
		const int before = step->before.fields[i], after = step->after.fields[i];
		if (before == after)
			continue;
		if (card->fields[i] != after && card->fields[i] != before)
			return false;
		card->fields[i] = before;
	}
	return true;
}

static void play_change(struct model *m, const struct session *session, GRand *rand)
{
	static const char *const flags[] = { "title", "notes", "assignee" };
	const int id = g_rand_int_range(rand, MAX(m->last_id - 2, 1), m->last_id + 2);
	const int field = g_rand_int_range(rand, 0, FIELDS), value = g_rand_int_range(rand, 1, 4);
	const struct model_card before = m->cards[id];
	struct model_card *card = &m->cards[id];

	if (id > m->last_id) {
		ck_assert(run(session, NULL, "add %d", value));
		card->fields[TITLE] = value;
		m->last_id = id;
	} else if (!card->fields[TITLE]) {
		ck_assert(!run(session, NULL, "rm %d", id));
	} else if (g_rand_int_range(rand, 0, 5) == 0) {
		ck_assert(run(session, NULL, "rm %d", id));
		*card = (struct model_card){ 0 };
	} else {
		ck_assert(run(session, NULL, "edit %d --%s %d", id, flags[field], value));
		card->fields[field] = value;
	}
	if (same_card(card, &before))
		return;
	const struct model_step step = { id, before, *card, session->actor == ACTOR_MODEL };
	g_array_append_val(m->to_undo, step);
	g_array_set_size(m->to_redo, 0);
}

static void play_revert(struct model *m, const struct session *person, const char *command,
			bool skip)
{
	const bool undoing = text_is(command, "undo");
	GArray *from = undoing ? m->to_undo : m->to_redo;
	g_autoptr(cJSON) args = json_object("skip", skip ? "true" : "false", NULL);
	g_autoptr(GError) error = NULL;
	g_auto(Reply) reply = { 0 };
	const bool ok = op_call(op_find(command), person, args, &reply, &error);

	if (!from->len) {
		assert_error(error, "there is nothing to");
		return;
	}
	const struct model_step step = g_array_index(from, struct model_step, from->len - 1);
	const struct model_card now = m->cards[step.id];
	struct model_card reverted = now;
	if (!skip && !model_revert(&step, &reverted)) {
		assert_error(error, "--skip");
		ck_assert_int_eq(error_code(error), ERR_CONFLICT);
		m->refused++;
		return;
	}
	assert_ok(ok, error);
	ck_assert_str_eq(json_string(reply.json, "by"), step.by_model ? "model" : "you");
	g_array_set_size(from, from->len - 1);
	if (skip)
		return;

	const bool changed = !same_card(&now, &reverted);
	struct model_step inverse = { step.id, now, reverted, undoing && step.by_model };
	ck_assert(json_bool(reply.json, "changed", false) == changed);
	if (!changed) {
		inverse.before = step.after;
		inverse.after = step.before;
	}
	m->cards[step.id] = reverted;
	m->redone += !undoing;
	g_array_append_val(undoing ? m->to_redo : m->to_undo, inverse);
}

static int number_of(const char *text)
{
	return (int)g_ascii_strtoll(text_or(text, "0"), NULL, 10);
}

static void assert_board_is(const struct model *m, const struct workspace *w, int round)
{
	g_autoptr(Board) board = store_read(w->store, NULL);

	for (int id = 1; id <= m->last_id; id++) {
		g_autofree char *name = g_strdup_printf("T-%d", id);
		const struct task *task = board_find(board, name);
		struct model_card card = { 0 };
		if (task)
			card = (struct model_card){ { number_of(task->title),
						      number_of(task->notes),
						      number_of(task->assignee) } };
		ck_assert_msg(same_card(&card, &m->cards[id]), "%s differs in round %d", name,
			      round);
	}
}

START_TEST(the_history_follows_its_model)
{
	g_autoptr(Workspace) w = workspace_open(".", NULL, NULL);
	g_autoptr(Workspace) other = workspace_open(".", NULL, NULL);
	g_autoptr(GRand) rand = g_rand_new_with_seed((guint32)_i);
	g_autoptr(GArray) to_undo = g_array_new(FALSE, FALSE, sizeof(struct model_step));
	g_autoptr(GArray) to_redo = g_array_new(FALSE, FALSE, sizeof(struct model_step));
	const struct session authors[] = { { w, ACTOR_PERSON, "board" },
					   { other, ACTOR_SCRIPT },
					   { other, ACTOR_MODEL } };
	struct model m = { .to_undo = to_undo, .to_redo = to_redo };

	for (int round = 0; round < 300; round++) {
		const int kind = g_rand_int_range(rand, 0, 20);
		const struct session *person = &authors[g_rand_int_range(rand, 0, 2)];
		if (kind < 8)
			play_change(&m, &authors[g_rand_int_range(rand, 0, 3)], rand);
		else if (kind < 15)
			play_revert(&m, person, "undo", kind >= 13);
		else
			play_revert(&m, person, "redo", kind == 19);
		assert_board_is(&m, w, round);
	}
	ck_assert_int_gt(m.refused, 0);
	ck_assert_int_gt(m.redone, 0);
}
END_TEST

START_TEST(a_refusal_stays_until_it_is_skipped)
{
	g_autoptr(Workspace) w = workspace_open(".", NULL, NULL);
	const struct session person = { w, ACTOR_PERSON }, model = { w, ACTOR_MODEL };

	must(&person, "add first");
	must(&person, "edit 1 --priority P0");
	must(&person, "edit 1 --title mine");
	must(&model, "edit 1 --title theirs");
	must(&person, "undo --skip");
	for (int i = 0; i < 2; i++) {
		g_autoptr(GError) error = NULL;
		ck_assert(!run(&person, &error, "undo"));
		assert_error(error, "there is a later change to the title of T-1");
	}
	must(&person, "undo --skip");
	must(&person, "undo");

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
	must(&person, "undo --skip");
	ck_assert(!run(&person, &cycle, "undo"));
	assert_error(cycle, "cycle");
	must(&person, "add three");
	must(&model, "add four --after 3");
	must(&person, "undo --skip");
	ck_assert(!run(&person, &loose, "undo"));
	assert_error(loose, "T-4 now depends on T-3");
}
END_TEST

START_TEST(a_model_can_neither_undo_nor_redo)
{
	g_autoptr(Workspace) w = workspace_open(".", NULL, NULL);
	const struct session person = { w, ACTOR_PERSON }, model = { w, ACTOR_MODEL };
	static const char *const lines[] = { "undo", "undo --skip", "redo", "redo --skip" };

	must(&model, "add one");
	must(&model, "add two");
	must(&person, "undo");
	for (size_t i = 0; i < COUNT(lines); i++) {
		g_autoptr(GError) error = NULL;
		ck_assert(!run(&model, &error, "%s", lines[i]));
		assert_error(error, "only a person can");
	}
}
END_TEST

START_TEST(a_removed_row_returns_behind_its_neighbour)
{
	g_autoptr(Workspace) w = workspace_open(".", NULL, NULL);
	const struct session person = { w, ACTOR_PERSON }, model = { w, ACTOR_MODEL };

	test_write(STORE, "{\"tasks\": [{\"id\":1}, {\"id\":2}, {\"id\":3}, {\"id\":4}]}");
	must(&person, "rm 3");
	must(&model, "rm 1");
	must(&person, "undo --skip");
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
		*history = g_build_filename(t.history_dir, "history.jsonl", NULL);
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
	tcase_add_loop_test(tests, undo_and_redo_retrace_any_changes, 0, 3);
	tcase_add_loop_test(tests, the_history_follows_its_model, 0, 4);
	tcase_add_test(tests, a_refusal_stays_until_it_is_skipped);
	tcase_add_test(tests, undo_makes_no_cycle_and_no_loose_end);
	tcase_add_test(tests, a_model_can_neither_undo_nor_redo);
	tcase_add_test(tests, a_removed_row_returns_behind_its_neighbour);
	tcase_add_test(tests, undo_brings_no_rev_back);
	tcase_add_test(tests, threads_share_a_store);
}
