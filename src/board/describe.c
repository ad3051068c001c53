#include "board/describe.h"

#include "base/clock.h"
#include "base/text.h"

#define LABEL_WIDTH 12

/* Later lines of a value stay in its column, so that none can pass for another field. */
static void add_field(GString *out, const char *label, const char *value)
{
	g_auto(GStrv) lines = g_strsplit(text_or(value, ""), "\n", -1);

	for (char **line = lines; *line; line++)
		g_string_append_printf(out, "  %-*s %s\n", LABEL_WIDTH, line == lines ? label : "",
				       *line);
}

static void add_time(GString *out, const char *label, const char *text, const char *by)
{
	gint64 time;
	g_autoptr(GDateTime) date = text && clock_parse(text, &time)
					    ? g_date_time_new_from_unix_local(time / 1000)
					    : NULL;
	g_autofree char *local = date ? g_date_time_format(date, "%F %R") : g_strdup(text);
	g_autofree char *value = local && by ? g_strconcat(local, " by ", by, NULL) : NULL;

	add_field(out, label, value ? value : local);
}

static void add_relative(GString *out, const char **label, const char *id, const struct task *task)
{
	g_autofree char *title = text_clean(task ? task->title : "", TEXT_LINE);
	g_autofree char *value =
		task ? g_strdup_printf("%s %s (%s)", id, title, status_names[task->status])
		     : g_strconcat(id, " (not on this board)", NULL);

	add_field(out, *label, value);
	*label = "";
}

static void add_relatives(GString *out, const struct board *board, const struct task *task)
{
	const char *after = "after", *before = "needed by";

	for (char **id = task->depends_on; *id; id++)
		add_relative(out, &after, *id, board_find(board, *id));
	for (size_t row = 0; row < board_rows(board); row++) {
		g_auto(GStrv) needs = board_dependencies(board, row);
		if (needs && g_strv_contains(text_list(needs), task->id))
			add_relative(out, &before, board_id_at(board, row), board_at(board, row));
	}
}

static void add_extras(GString *out, const struct task *task)
{
	struct scan scan = scan_of(span_of(text_or(task->extra, "{}")));
	struct span key;

	for (scan_enter(&scan, '{'); scan_member(&scan, &key);) {
		const struct span raw = scan_value(&scan);
		g_autofree char *label = g_strndup(key.start, key.len);
		/* A lone number is shown by its own digits, which a tree would round. */
		g_autofree char *lone = json_span_text(raw);
		g_autoptr(cJSON) tree = lone ? NULL : json_parse(raw, NULL);
		g_auto(GStrv) texts = json_texts(tree);
		g_autofree char *lines = g_strjoinv("\n", texts);
		add_field(out, label, lone ? lone : lines);
	}
}

void describe_task(GString *out, const struct board *board, const struct task *task)
{
	g_autofree char *title = text_clean(task->title, TEXT_LINE);
	g_autofree char *tags = g_strjoinv(", ", task->tags);
	g_autofree char *url = json_span_text(task->remote && *task->remote == '{'
						      ? span_get(span_of(task->remote), "url")
						      : span_of(NULL));

	g_string_append_printf(out, "%s %s\n", task->id, title);
	add_field(out, "status", status_names[task->status]);
	add_field(out, "priority", priority_names[task->priority]);
	add_field(out, "tags", tags);
	add_field(out, "assignee", task->assignee);
	add_field(out, "plan", task->plan);
	add_relatives(out, board, task);
	add_extras(out, task);
	add_field(out, "issue", text_or(url, task->remote));
	add_time(out, "created", task->created_at, task->created_by);
	add_time(out, "updated", task->updated_at, NULL);
	add_time(out, "done", task->done_at, NULL);
	add_field(out, "rev", task->rev);
	if (*task->notes)
		g_string_append_printf(out, "\n%s\n", task->notes);
}
