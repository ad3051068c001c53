#include "tui/plan/sheet_text.h"

#include "base/text.h"
#include "plan/parallel/writers.h"
#include "run/approval.h"
#include "tui/plan/graph_layout.h"
#include "tui/plan/task_form.h"
#include "tui/selection.h"
#include "worker/catalog.h"

static void add_tally(struct richtext *doc, guint count, const char *what)
{
	if (!count)
		return;
	richtext_format(doc, ROLE_FAINT, " %s ", glyph(GLYPH_DOT));
	richtext_format(doc, ROLE_WARNING, "%u %s%s", count, what, count == 1 ? "" : "s");
}

/* What the tasks on a sheet add up to. */
struct tally {
	guint tasks, writers, commands, checks, networked;
};

static void count_plan(struct tally *tally, const struct worker_catalog *catalog,
		       const struct plan *plan)
{
	for (const struct task_spec *spec = plan->tasks; spec < plan->tasks + plan->count; spec++) {
		if (spec->writes)
			tally->writers++;
		if (spec->run)
			tally->commands++;
		if (spec_has_network(spec) ||
		    network_allows_any(catalog_agent_network(catalog, spec)))
			tally->networked++;
		tally->checks += (guint)cJSON_GetArraySize(spec->verify);
	}
	tally->tasks += plan->count;
}

static const struct plan *plan_at(const GPtrArray *runs, guint place)
{
	return ((const struct run *)runs->pdata[place])->plan;
}

static int compare_depth(const void *a, const void *b)
{
	const struct task_spec *const *first = a, *const *second = b;

	return (*first)->depth - (*second)->depth;
}

/* Whether each writer depends on the one before it, so that no two can run at once. */
static bool writers_form_a_chain(const struct plan *plan)
{
	g_autoptr(GPtrArray) by_depth = g_ptr_array_new();
	g_autofree guint *writers_on_path = g_new0(guint, plan->count);
	guint writers = 0, most = 0;

	for (guint i = 0; i < plan->count; i++)
		g_ptr_array_add(by_depth, &plan->tasks[i]);
	g_ptr_array_sort(by_depth, compare_depth);
	for (guint i = 0; i < by_depth->len; i++) {
		const struct task_spec *spec = by_depth->pdata[i];
		guint count = 0;

		for (guint dep = 0; dep < spec->deps->len; dep++)
			count = MAX(count, writers_on_path[plan_index(spec->deps, dep)]);
		if (spec->writes) {
			count++;
			writers++;
		}
		writers_on_path[spec - plan->tasks] = count;
		most = MAX(most, count);
	}
	return most == writers;
}

static void add_head(struct richtext *doc, const struct worker_catalog *catalog,
		     const GPtrArray *runs, const cJSON *approval)
{
	const struct plan *only = runs->len == 1 ? plan_at(runs, 0) : NULL;
	g_auto(GStrv) project_checks = json_texts(json_get(approval, "verify"));
	struct tally tally = { .checks = g_strv_length(project_checks) };
	bool parallel = catalog->config->allow_parallel_writes;

	for (guint i = 0; i < runs->len; i++)
		count_plan(&tally, catalog, plan_at(runs, i));
	if (only) {
		richtext_format(doc, ROLE_STRONG, "%s\n", only->summary);
		parallel =
			json_bool(approval, "parallel", writers_may_overlap(catalog->config, only));
	}
	richtext_format(doc, ROLE_TEXT, "%u task%s", tally.tasks, tally.tasks == 1 ? "" : "s");
	if (!tally.writers)
		richtext_format(doc, ROLE_FAINT, " %s read-only", glyph(GLYPH_DOT));
	add_tally(doc, tally.writers, "writer");
	if (tally.writers > 1 && only && writers_form_a_chain(only))
		richtext_add(doc, ROLE_WARNING, ", in a stack");
	else if (tally.writers > 1)
		richtext_add(doc, ROLE_WARNING, parallel ? ", in parallel" : ", one at a time");
	add_tally(doc, tally.commands, "command");
	add_tally(doc, tally.checks, "check");
	if (tally.networked)
		richtext_format(doc, ROLE_ERROR, " %s %u with the network", glyph(GLYPH_DOT),
				tally.networked);
	if (only && json_has(only->json, "risk"))
		richtext_format(doc, ROLE_FAINT, " %s %s risk", glyph(GLYPH_DOT),
				json_string(only->json, "risk"));
	richtext_break(doc);
	if (only)
		task_form_add_lines(doc, approval_plan_lines(only));
	task_form_add_lines(doc, approval_preparation_lines(approval));
	task_form_add_lines(doc, approval_check_lines(text_list(project_checks)));
	richtext_gap(doc);
}

static void add_graph_part(struct richtext *doc, const struct graph_layout *layout,
			   const struct graph_row *row, enum graph_part part)
{
	g_autofree char *text = graph_layout_text(layout, row, part, doc->width / 4);

	if (layout->columns > doc->width / 3)
		return;
	if (part == GRAPH_BELOW)
		g_string_assign(doc->margin, text);
	else
		richtext_add_verbatim(doc, ROLE_BORDER, text);
}

static void add_task(struct richtext *doc, const struct app *app, const struct graph_layout *layout,
		     const struct graph_row *row, const struct job *job)
{
	add_graph_part(doc, layout, row, GRAPH_BEFORE);
	richtext_add_verbatim(doc, job_role(job), job_mark(job));
	add_graph_part(doc, layout, row, GRAPH_AFTER);
	add_graph_part(doc, layout, row, GRAPH_BELOW);
	richtext_format(doc, ROLE_ID, "%s%s ", *doc->margin->str ? "" : " ", job->id);
	richtext_add(doc, ROLE_STRONG, job->spec->title);
	richtext_format(doc, ROLE_FAINT, " %s %s", glyph(GLYPH_DOT), spec_role_name(job->spec));
	if (job->state != STATE_DRAFT)
		richtext_format(doc, job_role(job), " %s %s", glyph(GLYPH_DOT),
				state_names[job->state]);
	richtext_break(doc);
	if (row->joins) {
		/* The task's line joins the other one only below its fields. */
		struct graph_row open = *row;
		open.joins = false;
		open.cells[row->column] |= GRAPH_DOWN;
		add_graph_part(doc, layout, &open, GRAPH_BELOW);
	}
	task_form_describe(doc, app->catalog, job->spec);
	task_form_add_lines(doc, approval_allowed_host_lines(app->catalog, job->spec,
							     app->overview->host_answers));
}

/* The line between a task and the next. */
static void add_gap(struct richtext *doc, const struct graph_layout *layout,
		    const struct graph_row *row)
{
	if (row->joins) {
		g_string_truncate(doc->margin, 0);
		add_graph_part(doc, layout, row, GRAPH_JOIN);
	}
	richtext_add_verbatim(doc, ROLE_TEXT, "\n");
	g_string_truncate(doc->margin, 0);
}

static void add_tasks(struct richtext *doc, const struct app *app, const struct run *run,
		      GArray *blocks)
{
	g_autoptr(GraphLayout) layout = graph_layout_new(run->plan);

	for (const struct graph_row *row = layout->rows; row < layout->rows + run->tasks; row++) {
		if (row > layout->rows)
			add_gap(doc, layout, row - 1);

		struct block block = { run->plan->tasks[row->place].id, richtext_height(doc) };
		add_task(doc, app, layout, row, run_job(run, row->place));
		block.end = richtext_height(doc);
		g_array_append_val(blocks, block);
	}
}

/* Among several plans each has its own lines, but a plan of one needs no title beside its task's.
 */
static void add_plan_head(struct richtext *doc, const struct run *run)
{
	g_string_truncate(doc->margin, 0);
	richtext_gap(doc);
	if (run->tasks > 1)
		richtext_format(doc, ROLE_HEADING, "%s %s\n", run->id, run->plan->summary);
	task_form_add_lines(doc, approval_plan_lines(run->plan));
}

void plan_text_add(struct richtext *doc, const struct app *app, const GPtrArray *runs,
		   const cJSON *approval, GArray *blocks)
{
	add_head(doc, app->catalog, runs, approval);
	for (guint i = 0; i < runs->len; i++) {
		if (runs->len > 1)
			add_plan_head(doc, runs->pdata[i]);
		add_tasks(doc, app, runs->pdata[i], blocks);
	}
}
