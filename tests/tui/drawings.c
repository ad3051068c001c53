/* The graph's lines and the diff's rows. */
#include "tests/harness.h"

#include "tui/patch.h"
#include "tui/rails.h"

#include <glib/gstdio.h>

#define MOST_TASKS 40

static struct plan *random_plan(GRand *rand)
{
	g_autoptr(cJSON) raw = json_object("summary", "Random", NULL);
	const int count = g_rand_int_range(rand, 1, MOST_TASKS + 1);
	const double density = g_rand_double_range(rand, 0, 0.5);
	const bool backward = g_rand_boolean(rand);

	for (int i = 0; i < count; i++) {
		g_autofree char *id = g_strdup_printf("t%d", i);
		cJSON *task = json_object("id", id, "title", id, "run", "true", NULL);
		for (int other = 0; other < count; other++) {
			g_autofree char *need = g_strdup_printf("t%d", other);
			if ((backward ? other > i : other < i) && g_rand_double(rand) < density)
				json_push(task, "dependsOn", cJSON_CreateString(need));
		}
		json_push(raw, "tasks", task);
	}
	return plan_new(raw, NULL);
}

static bool turns(guint8 cell)
{
	return cell & RAIL_UP && cell & (RAIL_LEFT | RAIL_RIGHT);
}

/* Reads the drawing as a person would: which tasks does each line come from? */
START_TEST(the_lines_lead_to_exactly_the_dependencies)
{
	g_autoptr(GRand) rand = g_rand_new_with_seed((guint32)_i);
	g_autoptr(Plan) plan = random_plan(rand);
	g_autoptr(Rails) rails = rails_new(plan);
	guint64 sources[RAILS_MAX] = { 0 };

	for (const struct rail_row *row = rails->rows; row < rails->rows + plan->count; row++) {
		const GArray *needs = plan->tasks[row->place].needs;
		guint64 wanted = 0, drawn = 0;
		for (guint i = 0; i < needs->len; i++)
			wanted |= 1ULL << plan_place(needs, i);
		for (int c = 0; c < rails->columns; c++) {
			ck_assert_int_eq(!sources[c], !(row->cells[c] & RAIL_UP));
			drawn |= c == row->column || turns(row->cells[c]) ? sources[c] : 0;
			sources[c] = !(row->cells[c] & RAIL_DOWN) ? 0
				     : c == row->column		  ? 1ULL << row->place
								  : sources[c];
			if (row->joins && c != row->column && turns(row->join[c]))
				sources[c] |= 1ULL << row->place;
		}
		ck_assert_uint_eq(drawn, wanted);
		if (row > rails->rows && !row[-1].joins && row[-1].column == row->column)
			ck_assert(wanted >> row[-1].place & 1);
	}
}
END_TEST

START_TEST(a_diff_is_numbered_whatever_its_lines_look_like)
{
	static const struct {
		enum patch_kind kind;
		guint number;
		const char *path;
	} wanted[] = {
		{ PATCH_FILE, 0, "a b/c" },    { PATCH_HUNK, 0, "a b/c" },
		{ PATCH_CONTEXT, 9, "a b/c" }, { PATCH_REMOVED, 8, "a b/c" },
		{ PATCH_ADDED, 10, "a b/c" },  { PATCH_REMARK, 0, "a b/c" },
		{ PATCH_FILE, 0, "é\"" },      { PATCH_REMARK, 0, "é\"" },
	};
	g_autofree char *path = NULL;

	g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
	test_write(path,
		   "diff --git a/a b/c b/a b/c\nindex 1..2\n--- a/a b/c\n+++ b/a b/c\n"
		   "@@ -7,2 +9,2 @@\n diff --git a/x b/x\n--- gone\n+++ come\n"
		   "\\ No newline at end of file\n"
		   "diff --git \"a/\\303\\251\\\"\" \"b/\\303\\251\\\"\"\nBinary files differ");
	g_autoptr(Patch) patch = patch_open(path, NULL);
	g_unlink(path);
	while (patch_read(patch, 3))
		;
	ck_assert_uint_eq(patch->rows->len, COUNT(wanted));
	for (guint row = 0; row < COUNT(wanted); row++) {
		g_autofree char *name = patch_path(patch, row);
		ck_assert_int_eq(patch_at(patch, row)->kind, wanted[row].kind);
		ck_assert_uint_eq(patch_at(patch, row)->number, wanted[row].number);
		ck_assert_str_eq(name, wanted[row].path);
	}
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_loop_test(tests, the_lines_lead_to_exactly_the_dependencies, 0, 60);
	tcase_add_test(tests, a_diff_is_numbered_whatever_its_lines_look_like);
}
