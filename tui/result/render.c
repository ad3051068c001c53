/* Lays out the top of the result sheet: the job's state, its evidence and the person's comments. */
#include "tui/result/sheet.h"

#include "tui/conflicts.h"
#include "plan/whole/waiting.h"
#include "tui/plan/task_form.h"

#define MAX_LISTED 200 /* items of one list; the diff has all the files */
#define OUTPUT_LINES 12
#define HANGING "  "

static const enum role roles[] = {
	[DOC_PLAIN] = ROLE_TEXT,   [DOC_FAINT] = ROLE_FAINT,	 [DOC_STRONG] = ROLE_STRONG,
	[DOC_COMMAND] = ROLE_CODE, [DOC_SUCCESS] = ROLE_SUCCESS, [DOC_WARNING] = ROLE_WARNING,
	[DOC_ERROR] = ROLE_ERROR,  [DOC_ADDED] = ROLE_ADDED,	 [DOC_REMOVED] = ROLE_REMOVED,
};

/* Starts a line with a mark, and indents the lines that follow it. */
static void add_mark(struct richtext *doc, enum role role, const char *mark)
{
	richtext_format(doc, role, "%s ", mark);
	g_string_append(doc->margin, HANGING);
}

static void add_parts(struct richtext *doc, const struct doc_line *line)
{
	for (guint i = 0; i < line->parts->len; i++) {
		const struct doc_part *part = doc_part_at(line, i);
		const bool follows_command = i > 0 && doc_part_at(line, 0)->style == DOC_COMMAND;

		/* Wrapping joins the two spaces, and the remark would read as an argument. */
		if (follows_command && g_str_has_prefix(part->text, "  "))
			richtext_format(doc, ROLE_FAINT, " %s", glyph(GLYPH_DOT));
		richtext_add(doc, roles[part->style], part->text);
	}
}

static void add_item(struct richtext *doc, const struct doc_line *line, enum role role,
		     const char *mark)
{
	add_mark(doc, role, mark);
	add_parts(doc, line);
}

static void add_end_of_output(struct richtext *doc, const struct doc_part *output)
{
	g_autofree char *text = g_strchomp(g_strdup(output->text));
	const char *start = text + strlen(text);
	int lines = 0;

	for (; start > text; start--) {
		if (start[-1] == '\n')
			lines++;
		if (lines == OUTPUT_LINES)
			break;
	}
	richtext_add_verbatim(doc, roles[output->style], start);
}

static void add_field(struct richtext *doc, const struct doc_line *line)
{
	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();

	for (guint i = 0; i < line->parts->len; i++)
		g_strv_builder_add(builder, doc_part_at(line, i)->text);
	g_auto(GStrv) items = g_strv_builder_end(builder);
	task_form_add_items(doc, line->label, roles[doc_part_at(line, 0)->style], items);
}

static void add_message(struct richtext *doc, const struct doc_line *line, const char *reworded)
{
	g_autofree char *message = g_strdup(text_or(reworded, doc_part_at(line, 0)->text));

	task_form_add_items(doc, line->label, ROLE_TEXT, (char *[]){ message, NULL });
}

/* `reworded` is the person's own message for the commit, or NULL. */
static void add_line(struct richtext *doc, const struct doc_line *line, const char *reworded)
{
	if (line->nested)
		g_string_append(doc->margin, HANGING);
	switch (line->kind) {
	case DOC_SENTENCE:
		add_parts(doc, line);
		break;
	case DOC_MARKDOWN:
		richtext_add_markdown(doc, ROLE_TEXT, doc_part_at(line, 0)->text);
		break;
	case DOC_OUTPUT:
		add_end_of_output(doc, doc_part_at(line, 0));
		break;
	case DOC_FIELD:
		add_field(doc, line);
		break;
	case DOC_MESSAGE:
		add_message(doc, line, reworded);
		break;
	case DOC_ITEM:
		add_item(doc, line, ROLE_FAINT, text_or(line->label, glyph(GLYPH_DOT)));
		break;
	case DOC_PASSED:
		add_item(doc, line, ROLE_SUCCESS, glyph(GLYPH_CHECK));
		break;
	case DOC_FAILED:
		add_item(doc, line, ROLE_ERROR, glyph(GLYPH_CROSS));
		break;
	case DOC_UNKNOWN:
		add_item(doc, line, ROLE_WARNING, "?");
		break;
	}
	richtext_break(doc);
	g_string_truncate(doc->margin, 0);
}

static void add_heading(struct richtext *doc, const char *heading, const struct doc_part *status)
{
	richtext_gap(doc);
	richtext_add(doc, ROLE_HEADING, heading);
	if (status && status->text) {
		richtext_add(doc, ROLE_HEADING, ": ");
		richtext_add(doc, roles[status->style], status->text);
	}
	richtext_break(doc);
}

/* Items with a label and items with a bullet are separate lists, each with its own limit. */
static bool ends_list(const struct doc_section *section, guint place)
{
	if (place + 1 == section->lines->len)
		return true;
	const struct doc_line *line = section->lines->pdata[place];
	const struct doc_line *next = section->lines->pdata[place + 1];
	return line->kind != next->kind || text_empty(line->label) != text_empty(next->label);
}

static void add_section(struct richtext *doc, const struct doc_section *section,
			const char *reworded)
{
	int listed = 0, folded = 0;

	if (section->heading)
		add_heading(doc, section->heading, &section->status);
	for (guint i = 0; i < section->lines->len; i++) {
		const struct doc_line *line = section->lines->pdata[i];
		if (line->foldable && listed >= MAX_LISTED) {
			folded++;
		} else if (line->medium != DOC_ONLY_IN_TEXT) {
			add_line(doc, line, reworded);
			listed++;
		}
		if (!ends_list(section, i))
			continue;
		if (folded)
			richtext_format(doc, ROLE_FAINT, "and %d more\n", folded);
		listed = folded = 0;
	}
}

static void add_comments(struct richtext *doc, const cJSON *comments)
{
	const cJSON *comment;

	if (cJSON_GetArraySize(comments))
		add_heading(doc, "Your comments, which go with a rejection", NULL);
	cJSON_ArrayForEach(comment, comments) {
		add_mark(doc, ROLE_MARKED, glyph(GLYPH_MARK));
		richtext_format(doc, ROLE_FAINT, "%s:%d ", json_string(comment, "path"),
				(int)json_int(comment, "line", 0));
		richtext_add(doc, ROLE_TEXT, json_string(comment, "text"));
		richtext_break(doc);
		g_string_truncate(doc->margin, 0);
	}
}

static void add_state(struct richtext *doc, const struct app *app,
		      const struct selection *selection)
{
	const struct job *job = selection->job;
	g_autofree char *reason = overview_reason(app->overview, selection->plan, job);
	g_autofree char *spent = job_spending(app, job);

	richtext_format(doc, job_role(job), "%s %s", job_mark(job),
			job->question || planner_question(job) ? "asks you"
							       : state_names[job->state]);
	richtext_format(doc, ROLE_FAINT, " %s %s %s round %d", glyph(GLYPH_DOT),
			selection->plan->run->id, glyph(GLYPH_DOT), job->attempts);
	if (*spent)
		richtext_format(doc, ROLE_FAINT, " %s tokens %s", glyph(GLYPH_DOT), spent);
	richtext_break(doc);
	if (reason)
		richtext_format(doc, ROLE_STRONG, "%s\n", reason);
}

void result_sheet_render(struct richtext *doc, const struct app *app,
			 const struct result_sheet *sheet)
{
	const struct selection selection = selection_named(app, sheet->id);

	if (sheet->is_whole && (!selection.plan || !whole_is_waiting(selection.plan->run))) {
		richtext_format(doc, ROLE_WARNING, "No result of %s waits now.\n", sheet->id);
		return;
	}
	if (!sheet->is_whole && !selection.job) {
		richtext_format(doc, ROLE_WARNING, "%s is no longer in a plan.", sheet->id);
		return;
	}
	if (!sheet->is_whole)
		add_state(doc, app, &selection);

	g_autofree char *conflicts = known_conflicts_advise(app, selection.plan->run,
							    sheet->is_whole ? NULL : selection.job);
	if (conflicts)
		richtext_format(doc, ROLE_WARNING, "%s\n", conflicts);
	if (!sheet->evidence)
		return;

	const GPtrArray *sections = sheet->evidence->document.sections;
	const cJSON *draft = result_draft(app, sheet);
	for (guint i = 0; i < sections->len; i++)
		add_section(doc, sections->pdata[i], json_string(draft, "message"));
	add_comments(doc, json_get(draft, "comments"));
	richtext_gap(doc);
}

/* A plan's doc starts with its sections, so laying those out again finds where each one ends. */
const char *result_sheet_task_of_line(const struct app *app, const struct result_sheet *sheet,
				      int line)
{
	const GPtrArray *sections = sheet->evidence->document.sections;
	const char *reworded = json_string(result_draft(app, sheet), "message");
	struct richtext *doc =
		richtext_new(diff_view_doc_width(&sheet->diff, sheet->diff.view.rect));
	const char *task = NULL;

	for (guint i = 0; i < sections->len && richtext_height(doc) <= line; i++) {
		const struct doc_section *section = sections->pdata[i];
		add_section(doc, section, reworded);
		task = section->task;
	}
	richtext_free(doc);
	return task;
}
