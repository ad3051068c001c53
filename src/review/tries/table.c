#include "review/tries/table.h"

#include "base/text.h"
#include "plan/edits.h"
#include "plan/parallel/ranking.h"
#include "plan/parallel/tries.h"
#include "plan/result.h"

#define MAX_SUMMARY 160 /* bytes */

struct try_row {
	const struct job *try;
	const struct job *current; /* the task, if this is the chosen try */
	struct try_score score;
	guint files;
	char *summary;
};

static void row_clear(void *row)
{
	g_free(((struct try_row *)row)->summary);
}

static char *summary_of(const struct job *job)
{
	const struct report *report = job_report(job);
	const char *text = job->reason;

	if (report && (job->state == STATE_REVIEW || job->state == STATE_PASSED))
		text = report->summary;

	g_autofree char *line = text_clean(text_or(text, ""), TEXT_LINE);
	return text_cut(line, MAX_SUMMARY);
}

static guint count_files(const struct job *job)
{
	const struct file_changes *files = result_borrow(job).files;

	if (!files)
		return 0;

	g_autoptr(FileChanges) shown = file_changes_as_shown(files);
	return shown->count;
}

static GArray *rows_of(const struct run *run, const struct job *job)
{
	const struct job *task = tries_task(run, job);
	g_autoptr(GArray) order = tries_ranked(run, task);
	GArray *rows = g_array_new(FALSE, FALSE, sizeof(struct try_row));

	g_array_set_clear_func(rows, row_clear);
	for (guint i = 0; i < order->len; i++) {
		const int number = g_array_index(order, int, i);
		const struct job *current = tries_current(run, task, number);
		const struct try_row row = { .try = tries_find(run, task, number),
					     .current = current,
					     .score = ranking_score(current),
					     .files = count_files(current),
					     .summary = summary_of(current) };
		g_array_append_val(rows, row);
	}
	return rows;
}

static enum doc_line_kind verdict_of(const struct try_score *score)
{
	if (score->ending != TRY_DONE || score->leaves_scopes ||
	    score->checks_passed < score->checks)
		return DOC_FAILED;
	return score->checks ? DOC_PASSED : DOC_UNKNOWN;
}

static void add_faults(struct doc_line *line, const struct try_row *row)
{
	const struct try_score *score = &row->score;

	if (score->ending == TRY_WITHOUT_REPORT)
		doc_add_part(line, DOC_WARNING, ", no report");
	else if (score->ending != TRY_DONE)
		doc_add_part(line, DOC_ERROR, ", %s", state_names[row->current->state]);
	if (score->leaves_scopes)
		doc_add_part(line, DOC_ERROR, ", outside its scopes");
	if (score->concerns)
		doc_add_part(line, DOC_WARNING, ", needs a person");
	if (score->unmet_criteria)
		doc_add_part(line, DOC_WARNING, ", unmet criteria: %d", score->unmet_criteria);
}

static void add_row(struct doc_section *section, const struct try_row *row)
{
	const struct try_score *score = &row->score;
	struct doc_line *line = doc_add_line(section, verdict_of(score), NULL);
	g_autofree char *tokens = text_count(usage_tokens(&row->try->usage));

	doc_add_part(line, DOC_STRONG, "try %d", row->try->try_number);
	if (row->current != row->try)
		doc_add_part(line, DOC_SUCCESS, " (chosen)");
	if (job_holds_edits(row->current))
		doc_add_part(line, DOC_WARNING, " (edited)");
	if (score->checks)
		doc_add_part(line, DOC_PLAIN, ": %d/%d checks", score->checks_passed,
			     score->checks);
	else
		doc_add_part(line, DOC_PLAIN, ": no checks");
	add_faults(line, row);
	if (row->current->spec->writes) {
		doc_add_part(line, DOC_PLAIN, ", %u file%s ", row->files,
			     row->files == 1 ? "" : "s");
		doc_add_part(line, DOC_ADDED, "+%d ", score->added);
		doc_add_part(line, DOC_REMOVED, "-%d", score->removed);
	}
	if (row->current->worker)
		doc_add_part(line, DOC_FAINT, ", %s, %s tokens", row->current->worker, tokens);
	if (!*row->summary || row->current->spec->run)
		return;
	line = doc_add_line(section, DOC_SENTENCE, NULL);
	line->nested = true;
	doc_add_part(line, DOC_FAINT, "%s", row->summary);
}

void tries_table_add(struct document *document, const struct run *run, const struct job *job)
{
	g_autoptr(GArray) rows = rows_of(run, job);
	const char *task = job->spec->id;

	if (!rows->len)
		return;

	struct doc_section *section = document_add_section(document, "Tries, the best first");
	for (guint i = 0; i < rows->len; i++)
		add_row(section, &g_array_index(rows, struct try_row, i));
	if (tries_task(run, job)->state == STATE_PASSED)
		return;

	struct doc_line *hint = doc_add_line(section, DOC_SENTENCE, NULL);
	hint->medium = DOC_ONLY_IN_TEXT;
	doc_add_part(hint, DOC_FAINT,
		     "'diff %s.tryN' shows a try, and 'accept %s --try N' takes it", task, task);
}

void tries_table_add_json(cJSON *out, const struct run *run, const struct job *job)
{
	g_autoptr(GArray) rows = rows_of(run, job);

	for (guint i = 0; i < rows->len; i++) {
		const struct try_row *row = &g_array_index(rows, struct try_row, i);
		cJSON *json = json_object(
			"id", row->try->id, "state", state_names[row->current->state], "worker",
			row->current->worker, "summary", text_or(row->summary, NULL), NULL);
		json_set_int(json, "try", row->try->try_number);
		json_set_bool(json, "chosen", row->current != row->try);
		json_set_int(json, "checksPassed", row->score.checks_passed);
		json_set_int(json, "checks", row->score.checks);
		json_set_int(json, "files", row->files);
		json_set_int(json, "added", row->score.added);
		json_set_int(json, "removed", row->score.removed);
		json_set_int(json, "tokens", usage_tokens(&row->try->usage));
		json_push(out, "tries", json);
	}
}
