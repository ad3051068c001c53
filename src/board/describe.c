#include "board/describe.h"

#include "base/clock.h"
#include "base/text.h"
#include "board/details/day.h"
#include "board/details/subtasks.h"
#include "board/details/timeline.h"

#define LABEL_WIDTH 12

static void add_field(GArray *facts, const char *label, const char *value)
{
	if (!text_empty(value))
		g_array_append_vals(facts, &(struct fact){ g_strdup(label), g_strdup(value) }, 1);
}

char *describe_time(const char *text)
{
	gint64 time;

	if (!clock_parse(text, &time))
		return g_strdup(text);
	g_autoptr(GDateTime) date = g_date_time_new_from_unix_local(time / 1000);
	if (!date)
		return g_strdup(text);
	return g_date_time_format(date, "%F %R");
}

static void add_time(GArray *facts, const char *label, const char *text, const char *by)
{
	if (!text)
		return;
	g_autofree char *value = describe_time(text);
	if (value && by)
		text_take(&value, g_strconcat(value, " by ", by, NULL));
	add_field(facts, label, value);
}

static void add_day(GArray *facts, const char *label, const struct task *task, const char *text,
		    int day)
{
	if (day == NO_DAY || task->status == STATUS_DONE) {
		add_field(facts, label, text);
		return;
	}

	g_autofree char *distance = day_format_distance(day, day_today());
	g_autofree char *value = g_strdup_printf("%s (%s)", text, distance);
	add_field(facts, label, value);
}

static void add_related_task(GArray *facts, const char **label, const char *id,
			     const struct task *task)
{
	g_autofree char *value = NULL;

	if (task) {
		g_autofree char *title = text_clean(task->title, TEXT_LINE);
		value = g_strdup_printf("%s %s (%s)", id, title, status_names[task->status]);
	} else {
		value = g_strconcat(id, " (not on this board)", NULL);
	}

	add_field(facts, *label, value);
	*label = "";
}

static void add_dependencies(GArray *facts, const struct board *board, const struct task *task)
{
	const char *after = "after";

	for (char **id = task->depends_on; *id; id++)
		add_related_task(facts, &after, *id, board_find(board, *id));
}

static void add_dependents(GArray *facts, const struct board *board, const struct task *task)
{
	const char *before = "needed by";

	for (size_t row = 0; row < board_rows(board); row++) {
		g_auto(GStrv) deps = board_dependencies(board, row);
		if (deps && g_strv_contains(text_list(deps), task->id))
			add_related_task(facts, &before, board_id_at(board, row),
					 board_at(board, row));
	}
}

static void add_parent_and_subtasks(GArray *facts, const struct board *board,
				    const struct task *task)
{
	const char *label = "parent";
	g_autoptr(GArray) rows = subtasks_rows(board, task->id);

	if (task->parent)
		add_related_task(facts, &label, task->parent, board_find(board, task->parent));
	if (rows->len == 0)
		return;

	const struct progress progress = subtasks_progress(board, task->id);
	g_autofree char *counts = g_strdup_printf("%u of %u done", progress.done, progress.total);
	add_field(facts, "subtasks", counts);
	label = "";
	for (guint i = 0; i < rows->len; i++) {
		const struct task *subtask = board_at(board, g_array_index(rows, guint, i));
		add_related_task(facts, &label, subtask->id, subtask);
	}
}

static char *lines_of(struct span value)
{
	/* A single value is shown from its own text, because a tree would round a long number. */
	char *single = json_span_text(value);

	if (single)
		return single;
	g_autoptr(cJSON) tree = json_parse(value, NULL);
	g_auto(GStrv) texts = json_texts(tree);
	return g_strjoinv("\n", texts);
}

static char *issue_url(const struct task *task)
{
	if (!task->remote || *task->remote != '{')
		return NULL;
	return json_span_text(span_get(span_of(task->remote), "url"));
}

char *describe_work(const char *prompt, const char *run, const cJSON *criteria)
{
	GString *notes = g_string_new(prompt);
	g_auto(GStrv) items = json_texts(criteria);

	if (run && notes->len)
		g_string_append(notes, "\n\n");
	if (run)
		g_string_append_printf(notes, "```sh\n%s\n```", run);
	if (criteria)
		g_string_append(notes, "\n\nCriteria:");
	for (char **item = items; *item; item++)
		g_string_append_printf(notes, "\n- %s", *item);
	return g_string_free(notes, FALSE);
}

/* Once the notes or the fields are edited they differ, and the reader needs both. */
static bool notes_repeat_work(const struct task *task)
{
	if (!task->extra || !*task->notes)
		return false;

	g_autoptr(cJSON) fields = json_parse(span_of(task->extra), NULL);
	g_autofree char *work =
		describe_work(json_string(fields, "prompt"), json_string(fields, "run"),
			      json_get(fields, "acceptance"));
	return text_is(work, task->notes);
}

static void add_extras(GArray *facts, const struct task *task)
{
	static const char *const work_fields[] = { "prompt", "run", "acceptance", NULL };
	const bool work_is_in_notes = notes_repeat_work(task);
	struct scan scan = scan_of(span_of(text_or(task->extra, "{}")));
	struct span key;

	for (scan_enter(&scan, '{'); scan_member(&scan, &key);) {
		const struct span raw = scan_value(&scan);
		g_autofree char *label = json_key_text(key);
		if (work_is_in_notes && g_strv_contains(work_fields, label))
			continue;
		g_autofree char *lines = lines_of(raw);
		add_field(facts, label, lines);
	}
}

static void clear_fact(void *data)
{
	struct fact *fact = data;

	g_free(fact->label);
	g_free(fact->value);
}

GArray *describe_facts(const struct board *board, const struct task *task, enum fact_scope scope)
{
	GArray *facts = g_array_new(FALSE, FALSE, sizeof(struct fact));
	g_autofree char *tags = g_strjoinv(", ", task->tags);
	g_autofree char *url = issue_url(task);

	g_array_set_clear_func(facts, clear_fact);
	add_field(facts, "status", status_names[task->status]);
	add_field(facts, "priority", priority_names[task->priority]);
	add_field(facts, "tags", tags);
	add_field(facts, "assignee", task->assignee);
	add_day(facts, "due", task, task->due, task->due_day);
	add_day(facts, "defer", task, task->defer, task->defer_day);
	add_field(facts, "plan", task->plan);
	add_parent_and_subtasks(facts, board, task);
	add_dependencies(facts, board, task);
	if (scope == FACTS_ALL)
		add_dependents(facts, board, task);
	add_extras(facts, task);
	add_field(facts, "issue", text_or(url, task->remote));
	add_time(facts, "created", task->created_at, task->created_by);
	add_time(facts, "updated", task->updated_at, NULL);
	add_time(facts, "done", task->done_at, NULL);
	add_field(facts, "rev", task->rev);
	return facts;
}

/* Later lines of a value stay in its column, so that none can pass for another field. */
static void append_fact(GString *out, const struct fact *fact)
{
	g_auto(GStrv) lines = g_strsplit(fact->value, "\n", -1);

	for (char **line = lines; *line; line++)
		g_string_append_printf(out, "  %-*s %s\n", LABEL_WIDTH,
				       line == lines ? fact->label : "", *line);
}

void describe_task(GString *out, const struct board *board, const struct task *task)
{
	g_autofree char *title = text_clean(task->title, TEXT_LINE);
	g_autoptr(GArray) facts = describe_facts(board, task, FACTS_ALL);

	g_string_append_printf(out, "%s %s\n", task->id, title);
	for (guint i = 0; i < facts->len; i++)
		append_fact(out, &g_array_index(facts, struct fact, i));
	if (*task->notes)
		g_string_append_printf(out, "\n%s\n", task->notes);
}

/* A comment is set off by a bar, so that none of its lines can pass for an entry. */
static void add_entry(GString *out, const struct timeline_entry *entry)
{
	g_autofree char *time = entry->at ? describe_time(entry->at) : NULL;
	const bool is_comment = entry->kind == TIMELINE_COMMENT;
	g_autofree char *head =
		g_strdup_printf("%-16s  %s: %s", text_or(time, ""), text_or(entry->by, "someone"),
				is_comment ? "commented" : entry->text);
	g_auto(GStrv) lines = g_strsplit(is_comment ? entry->text : "", "\n", -1);

	text_append_clean(g_string_append(out, "  "), head, strlen(head), TEXT_LINE);
	g_string_append_c(out, '\n');
	for (char **line = lines; *line; line++)
		g_string_append_printf(out, "    |%s%s\n", **line ? " " : "", *line);
}

void describe_timeline(GString *out, const GArray *timeline)
{
	for (guint i = 0; i < timeline->len; i++)
		add_entry(out, &g_array_index(timeline, struct timeline_entry, i));
}
