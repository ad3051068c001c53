/* Which writers a reviewer's finding goes to. */
#include "tests/harness.h"

#include "base/text.h"
#include "base/yamltree.h"
#include "plan/findings.h"
#include "plan/record.h"

#define PLAN                                                                                       \
	"tasks:\n"                                                                                 \
	"- { id: code, prompt: x, writeScopes: [src, main.c] }\n"                                  \
	"- { id: docs, prompt: x, writeScopes: [docs, README] }\n"                                 \
	"- { id: look, prompt: x }\n"                                                              \
	"- { id: r, prompt: x, role: reviewer, dependsOn: [code, docs, look] }\n"

static const struct {
	const char *finding, *note, *recipients;
} cases[] = {
	{ "src/util.c:12: leaks", NULL, "code" },
	{ "The loop in `./src/util.c` leaks.", NULL, "code" },
	{ "/home/me/project/src/util.c:3:1: leaks", NULL, "code" },
	{ "b/src/util.c leaks", NULL, "code" },
	{ "It leaks in util.c.", NULL, "code" },
	{ "main.c: leaks", NULL, "code" },
	{ "docs/main.c: is not built", NULL, "docs" },
	{ "docs/new.md is missing", NULL, "docs" },
	{ "README: is stale", NULL, "docs" },
	{ "See user guide.md", "", "code docs" },
	{ "docs/user guide.md:4: is stale", NULL, "docs" },
	{ "README says other than src/util.c", NULL, "code docs" },
	{ "myutil.c: leaks", NULL, "code docs" },
	{ "Nothing is tested, e.g. the errors", NULL, "code docs" },
	{ "src/util.c: leaks", "Also shorten the README", "code docs" },
	{ "src/util.c: leaks", "Be quick", "code" },
};

static struct result result_with(const char *const *paths)
{
	struct result result = { .files = file_changes_new() };

	for (; *paths; paths++)
		file_changes_add(result.files, &(struct file_change){ .path = (char *)*paths });
	return result;
}

START_TEST(a_finding_goes_to_the_writers_whose_files_it_names)
{
	g_autoptr(cJSON) json = yaml_read(span_of(PLAN), NULL);
	g_autoptr(Plan) plan = plan_new(json, NULL);
	g_autoptr(Run) run = run_new("P-1", "P-1");
	g_auto(Result) code = result_with((const char *[]){ "src/util.c", "main.c", NULL });
	g_auto(Result) docs = result_with(
		(const char *[]){ "docs/user guide.md", "docs/main.c", "README", NULL });
	g_autoptr(Report) report = report_new(REPORT_CHANGES_REQUESTED, "Weak");
	g_autoptr(GString) recipients = g_string_new(NULL);

	run_show_draft(run, plan);
	run_find(run, "code")->result = &code;
	run_find(run, "docs")->result = &docs;
	report_add_text(report, REPORT_FINDINGS, cases[_i].finding);

	g_autoptr(GArray) notes = findings_route(run, run_find(run, "r"), report, cases[_i].note);
	for (guint i = 0; i < notes->len; i++)
		g_string_append_printf(recipients, " %s",
				       g_array_index(notes, struct findings_note, i).job);
	ck_assert_str_eq(g_strchug(recipients->str), cases[_i].recipients);
}
END_TEST

void test_suite(TCase *tests)
{
	tcase_add_loop_test(tests, a_finding_goes_to_the_writers_whose_files_it_names, 0,
			    COUNT(cases));
}
