#include "board/details/timeline.h"

#include "base/clock.h"
#include "base/text.h"
#include "board/details/comments.h"
#include "board/undo/history.h"

#define MAX_VALUE_SHOWN 60 /* bytes */

/* These change along with other members, or have entries of their own. */
static const char *const unreported[] = { "id",	    "rev",	"order",    "updatedAt",
					  "doneAt", "comments", FORMER_IDS, NULL };

static void entry_clear(void *data)
{
	struct timeline_entry *entry = data;

	g_free(entry->at);
	g_free(entry->by);
	g_free(entry->text);
}

static void add_entry(GArray *timeline, enum timeline_kind kind, const char *at, const char *by,
		      const char *text)
{
	const struct timeline_entry entry = { kind, g_strdup(at), g_strdup(by),
					      .text = g_strdup(text) };

	g_array_append_val(timeline, entry);
}

/* Returns NULL for a value that is too long to be shown in a line. */
static char *short_value(const cJSON *value)
{
	g_auto(GStrv) texts = json_texts(value);
	g_autofree char *joined = g_strjoinv(", ", texts);

	if (cJSON_IsObject(value) || strlen(joined) > MAX_VALUE_SHOWN || strchr(joined, '\n'))
		return NULL;
	return g_strdup(text_or(joined, "none"));
}

static void describe_member(GString *out, const char *name, const cJSON *before, const cJSON *after)
{
	const cJSON *old = json_get(before, name), *new = json_get(after, name);

	if (g_strv_contains(unreported, name) || old == new || cJSON_Compare(old, new, true))
		return;

	g_autofree char *old_text = short_value(old);
	g_autofree char *new_text = short_value(new);
	if (out->len)
		g_string_append(out, "; ");
	if (old_text && new_text && !text_is(name, "notes"))
		g_string_append_printf(out, "%s %s -> %s", name, old_text, new_text);
	else
		g_string_append_printf(out, "%s changed", name);
}

static char *describe_difference(const struct task *old, const struct task *new)
{
	g_autoptr(cJSON) before = task_json(old);
	g_autoptr(cJSON) after = task_json(new);
	GString *out = g_string_new(NULL);

	for (const cJSON *member = after->child; member; member = member->next)
		describe_member(out, member->string, before, after);
	for (const cJSON *member = before->child; member; member = member->next)
		if (!json_has(after, member->string))
			describe_member(out, member->string, before, after);
	return g_string_free(out, FALSE);
}

/* The first step that adds a row is its creation, which the row itself tells of. */
static char *describe_step(const struct row_step *step, bool is_first)
{
	if (step->before && step->after)
		return describe_difference(step->before, step->after);
	if (step->before)
		return g_strdup(step->moves_archive ? "archived" : "removed");
	if (is_first && !step->moves_archive)
		return NULL;
	return g_strdup("restored");
}

static char *time_of_step(const struct row_step *step)
{
	if (step->time)
		return clock_format(step->time);
	return g_strdup(step->after ? step->after->updated_at : NULL);
}

static void add_steps(GArray *timeline, const struct task *task, const char *history_dir)
{
	g_autoptr(GArray) steps = history_of_row(history_dir, task->id);
	bool is_first = true;

	for (guint i = 0; i < steps->len; i++) {
		const struct row_step *step = &g_array_index(steps, struct row_step, i);
		const struct task *row = step->after ? step->after : step->before;
		/* On another branch, the id may have been that of another task. */
		if (!row || !text_is(row->created_at, task->created_at))
			continue;

		g_autofree char *text = describe_step(step, is_first);
		g_autofree char *at = time_of_step(step);
		const bool is_own = step->is_undo || text_is(step->by, BY_USER);
		is_first = false;
		if (!text && timeline->len > 0)
			g_array_index(timeline, struct timeline_entry, 0).is_own = is_own;
		if (text_empty(text))
			continue;
		if (step->is_undo)
			text_take(&text, g_strconcat(text, " (undo)", NULL));
		add_entry(timeline, TIMELINE_CHANGE, at, is_own ? BY_USER : step->by, text);
		g_array_index(timeline, struct timeline_entry, timeline->len - 1).is_own = is_own;
	}
}

static int compare_times(const void *left, const void *right)
{
	const struct timeline_entry *a = left, *b = right;

	return g_strcmp0(a->at, b->at);
}

GArray *timeline_read(const struct task *task, const char *history_dir)
{
	GArray *timeline = g_array_new(FALSE, FALSE, sizeof(struct timeline_entry));
	g_autoptr(GArray) comments = comments_read(task);

	g_array_set_clear_func(timeline, entry_clear);
	if (task->created_at)
		add_entry(timeline, TIMELINE_CHANGE, task->created_at, task->created_by, "created");
	add_steps(timeline, task, history_dir);
	for (guint i = 0; i < comments->len; i++) {
		const struct comment *comment = &g_array_index(comments, struct comment, i);
		add_entry(timeline, TIMELINE_COMMENT, comment->at, comment->by, comment->text);
	}
	g_array_sort(timeline, compare_times);
	return timeline;
}

cJSON *timeline_json(const GArray *timeline)
{
	static const char *const kinds[] = {
		[TIMELINE_CHANGE] = "change", [TIMELINE_COMMENT] = "comment"
	};
	cJSON *list = cJSON_CreateArray();

	for (guint i = 0; i < timeline->len; i++) {
		const struct timeline_entry *entry =
			&g_array_index(timeline, struct timeline_entry, i);
		cJSON_AddItemToArray(list, json_object("kind", kinds[entry->kind], "at", entry->at,
						       "by", entry->by, "text", entry->text, NULL));
	}
	return list;
}
