#include "plan/brief/review.h"

#include "base/text.h"

/* These keep the brief within a local model's budget. All are bytes. */
#define MAX_FILE_LIST 2000
#define MAX_TASKS 3000
#define MAX_PROMPT 600
#define MAX_CHECKS 4000
#define MAX_CHECK_OUTPUT 800
#define MAX_NOTES 6000
#define MAX_FINDINGS 6000

/* Writes a section of at most `limit` bytes, after a sentence that says what it is. */
static void write_section(struct brief_writer *writer, const char *heading, const char *lead,
			  const GString *body, size_t limit)
{
	g_autofree char *text = text_cut(body->str, limit);

	writer->heading = heading;
	brief_write_line(writer, lead, text);
}

static const struct job *judged_at(const struct review_brief *review, guint i)
{
	return &g_array_index(review->judged, struct job, i);
}

static void write_tasks(struct brief_writer *writer, const struct review_brief *review)
{
	g_autoptr(GString) body = g_string_new(NULL);

	for (guint i = 0; i < review->judged->len; i++) {
		const struct task_spec *spec = judged_at(review, i)->spec;
		const char *asked = text_or(spec->prompt, json_string(spec->json, "notes"));
		g_autofree char *prompt =
			text_cut(text_or(asked, text_or(spec->run, "")), MAX_PROMPT);
		const cJSON *criterion;

		g_string_append_printf(body, "- %s %s: %s\n", spec->id, spec->title, prompt);
		cJSON_ArrayForEach(criterion, spec->criteria)
			g_string_append_printf(body, "  Criterion: %s\n", criterion->valuestring);
	}
	write_section(writer, "WHAT WAS ASKED FOR", "", body, MAX_TASKS);
}

static void write_file_list(struct brief_writer *writer, const struct file_changes *files)
{
	size_t written = 0;

	for (guint i = 0; files && i < files->count; i++) {
		const struct file_change *file = &files->items[i];
		if (written > MAX_FILE_LIST) {
			g_string_append_printf(writer->out, "(and %u more files)\n",
					       files->count - i);
			return;
		}
		g_autofree char *line =
			g_strdup_printf("%s +%d -%d", file->path, file->added, file->removed);
		brief_write_line(writer, "- ", line);
		written += strlen(line);
	}
}

static void write_change(struct brief_writer *writer, const struct review_brief *review)
{
	writer->heading = "THE CHANGE";
	if (text_empty(review->diff))
		return;
	brief_write_line(writer, "",
			 "This is the whole change, over all rounds. It is already applied in your "
			 "copy.");
	if (strlen(review->diff) <= REVIEW_DIFF_IN_BRIEF) {
		brief_write_line(writer, "", review->diff);
		return;
	}
	brief_write_line(writer, "",
			 "It is too long to give here. Read all of it in " REVIEW_DIFF_FILE
			 " in the project's root, which is no part of the change. It changes:");
	write_file_list(writer, review->files);
}

static const char *comparison_of(const struct check *check)
{
	if (check->before == CHECK_PASSED)
		return "; it passes without the change";
	if (check->before == CHECK_FAILED)
		return "; it fails without the change";
	return "";
}

static void append_output_end(GString *body, const char *output)
{
	const size_t length = strlen(output);
	const char *start = output;

	if (length > MAX_CHECK_OUTPUT)
		start += text_prefix(output, length, length - MAX_CHECK_OUTPUT);
	g_string_append_printf(body, "  The end of its output:\n%s\n", start);
}

static void append_check(GString *body, const struct job *job, const struct check *check)
{
	g_string_append_printf(body, "- %s: `%s` ", job->id, check->command);
	if (check->passed)
		g_string_append(body, "passed");
	else
		g_string_append_printf(body, "FAILED (%s)", text_or(check->outcome, "no outcome"));
	g_string_append(body, comparison_of(check));
	if (check->new_tests == CHECK_PASSED)
		g_string_append(body, "; the new tests pass on the old code too");
	if (check->old_tests == CHECK_FAILED)
		g_string_append(body, "; the old tests fail on the new code");
	g_string_append_c(body, '\n');
	if (!check->passed && !text_empty(check->output))
		append_output_end(body, check->output);
}

static void write_checks(struct brief_writer *writer, const struct review_brief *review)
{
	g_autoptr(GString) body = g_string_new(NULL);

	for (guint i = 0; i < review->judged->len; i++) {
		const struct job *job = judged_at(review, i);
		const struct checks *checks = result_checks(job);
		if (job->spec->run && job_report(job))
			g_string_append_printf(body, "- %s: its command ended with: %s\n", job->id,
					       text_or(job_report(job)->summary, ""));
		if (!checks && job->spec->writes)
			g_string_append_printf(body, "- %s: no check was run\n", job->id);
		if (!checks)
			continue;
		for (guint place = 0; place < checks->count; place++)
			append_check(body, job, &checks->items[place]);
		for (guint place = 0; place < checks->concern_count; place++)
			g_string_append_printf(body, "- %s: %s\n", job->id,
					       checks->concerns[place].text);
	}
	write_section(writer, "CHECKS", "dshboard ran these itself, on each task's last result:\n",
		      body, MAX_CHECKS);
}

static void append_notes(GString *body, const struct job *job, const struct note_list *note)
{
	for (; note; note = note->earlier) {
		const char *words = note->source.own_words ? note->source.own_words : note->text;
		if (!note->by_model && *words)
			g_string_append_printf(body, "- To %s: %s\n", job->id, words);
	}
}

/* A note that the judge has yet to hear follows its brief as a message. */
static const struct note_list *heard_notes(const struct job *job)
{
	const struct note_list *note = job->notes;

	for (int unheard = job->said - job->heard; note && unheard > 0; unheard--)
		note = note->earlier;
	return note;
}

static void write_notes(struct brief_writer *writer, const struct review_brief *review)
{
	g_autoptr(GString) body = g_string_new(NULL);

	append_notes(body, review->judge, heard_notes(review->judge));
	for (guint i = 0; i < review->judged->len; i++)
		append_notes(body, judged_at(review, i), judged_at(review, i)->notes);
	if (review->planner)
		append_notes(body, review->planner, review->planner->notes);
	write_section(writer, "THE PERSON'S NOTES",
		      "The change must follow these. For each task the newest comes first:\n", body,
		      MAX_NOTES);
}

static void write_earlier_findings(struct brief_writer *writer, const struct job *judge)
{
	g_autoptr(GString) body = g_string_new(NULL);

	for (const struct result_list *entry = judge->results; entry; entry = entry->earlier) {
		const struct report *report = entry->result->report;
		const char *const *findings = report_texts(report, REPORT_FINDINGS);
		if (!report || (!*findings && report->status != REPORT_CHANGES_REQUESTED))
			continue;
		g_string_append_printf(body, "%s: %s\n", report_status_names[report->status],
				       text_or(report->summary, ""));
		for (; *findings; findings++)
			g_string_append_printf(body, "- %s\n", *findings);
	}
	write_section(writer, "YOUR EARLIER FINDINGS",
		      "The newest come first. Check each, repeat those that still hold, and judge "
		      "the whole change again:\n",
		      body, MAX_FINDINGS);
}

void review_brief_write(struct brief_writer *writer, const struct review_brief *review)
{
	write_tasks(writer, review);
	write_change(writer, review);
	write_checks(writer, review);
	write_notes(writer, review);
	write_earlier_findings(writer, review->judge);
}
