#include "tui/plan/sheet_text.h"

#include "base/text.h"
#include "run/approval.h"
#include "tui/plan/graph_layout.h"
#include "tui/plan/task_form.h"
#include "tui/selection.h"
#include "worker/catalog.h"

static void add_tally(struct doc *doc, guint count, const char *what)
{
	if (!count)
		return;
	doc_format(doc, ROLE_FAINT, " %s ", glyph(GLYPH_DOT));
	doc_format(doc, ROLE_WARNING, "%u %s%s", count, what, count == 1 ? "" : "s");
}

static void add_head(struct doc *doc, const struct worker_catalog *catalog, const struct plan *plan,
		     const cJSON *approval)
{
	guint writers = 0, commands = 0, checks = 0, networked = 0;

	for (const struct task_spec *spec = plan->tasks; spec < plan->tasks + plan->count; spec++) {
		writers += spec->writes;
		commands += spec->run != NULL;
		checks += (guint)cJSON_GetArraySize(spec->verify);
		networked += catalog_has_network(catalog, spec);
	}
	doc_format(doc, ROLE_STRONG, "%s\n", plan->summary);
	doc_format(doc, ROLE_TEXT, "%u task%s", plan->count, plan->count == 1 ? "" : "s");
	if (!writers)
		doc_format(doc, ROLE_FAINT, " %s read-only", glyph(GLYPH_DOT));
	add_tally(doc, writers, "writer");
	if (writers > 1)
		doc_add(doc, ROLE_WARNING,
			json_bool(approval, "parallel", plan->parallel_writes) ? ", in parallel"
									       : ", one at a time");
	add_tally(doc, commands, "command");
	add_tally(doc, checks, "check");
	if (networked)
		doc_format(doc, ROLE_ERROR, " %s %u with the network", glyph(GLYPH_DOT), networked);
	if (json_has(plan->json, "risk"))
		doc_format(doc, ROLE_FAINT, " %s %s risk", glyph(GLYPH_DOT),
			   json_string(plan->json, "risk"));
	doc_break(doc);
	terms_add_lines(doc, approval_plan_lines(plan, approval));
	doc_gap(doc);
}

static void add_rail(struct doc *doc, const struct rails *rails, const struct rail_row *row,
		     enum rail_part part)
{
	g_autofree char *text = rails_text(rails, row, part, doc->width / 4);

	if (rails->columns > doc->width / 3)
		return;
	if (part == RAIL_BELOW)
		g_string_assign(doc->margin, text);
	else
		doc_add_verbatim(doc, ROLE_BORDER, text);
}

static void add_task(struct doc *doc, const struct worker_catalog *catalog,
		     const struct rails *rails, const struct rail_row *row, const struct job *job)
{
	add_rail(doc, rails, row, RAIL_BEFORE);
	doc_add_verbatim(doc, job_role(job), job_mark(job));
	add_rail(doc, rails, row, RAIL_AFTER);
	add_rail(doc, rails, row, RAIL_BELOW);
	doc_format(doc, ROLE_ID, "%s%s ", *doc->margin->str ? "" : " ", job->id);
	doc_add(doc, ROLE_STRONG, job->spec->title);
	doc_format(doc, ROLE_FAINT, " %s %s", glyph(GLYPH_DOT), spec_role_name(job->spec));
	if (job->state != STATE_DRAFT)
		doc_format(doc, job_role(job), " %s %s", glyph(GLYPH_DOT), state_names[job->state]);
	doc_break(doc);
	if (row->joins) {
		/* The line that joins another does so last, beneath the terms. */
		struct rail_row open = *row;
		open.joins = false;
		open.cells[row->column] |= RAIL_DOWN;
		add_rail(doc, rails, &open, RAIL_BELOW);
	}
	terms_describe(doc, catalog, job->spec);
}

/* The line between a task and the next. */
static void add_gap(struct doc *doc, const struct rails *rails, const struct rail_row *row)
{
	if (row->joins) {
		g_string_truncate(doc->margin, 0);
		add_rail(doc, rails, row, RAIL_JOIN);
	}
	doc_add_verbatim(doc, ROLE_TEXT, "\n");
	g_string_truncate(doc->margin, 0);
}

void plan_text_add(struct doc *doc, const struct worker_catalog *catalog, const struct run *run,
		   const cJSON *approval, GArray *blocks)
{
	g_autoptr(Rails) rails = rails_new(run->plan);

	add_head(doc, catalog, run->plan, approval);
	for (const struct rail_row *row = rails->rows; row < rails->rows + run->tasks; row++) {
		if (row > rails->rows)
			add_gap(doc, rails, row - 1);

		struct block block = { run->plan->tasks[row->place].id, doc_height(doc) };
		add_task(doc, catalog, rails, row, run_job(run, row->place));
		block.end = doc_height(doc);
		g_array_append_val(blocks, block);
	}
}
