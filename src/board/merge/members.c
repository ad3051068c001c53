#include "board/merge/members.h"

#include "base/file.h"
#include "base/text.h"
#include "board/merge/joining.h"
#include "board/merge/references.h"

#define SHOWN_BYTES 200 /* of a label or a value in a message */

/* These only say where and when, so nobody misses the value that loses. */
static const char *const bookkeeping[] = { "order", "updatedAt", "doneAt", NULL };
/* The order of these lists means nothing, or is that of their items' text. */
static const char *const joined_lists[] = { "tags",	"dependsOn", "rules",
					    "comments", LINK_TIMES,  NULL };

static void lost_value_clear(void *data)
{
	struct lost_value *lost = data;

	g_free(lost->member);
	g_free(lost->text);
}

GArray *lost_values_new(void)
{
	GArray *lost = g_array_new(FALSE, FALSE, sizeof(struct lost_value));

	g_array_set_clear_func(lost, lost_value_clear);
	return lost;
}

/* A member that is absent, null or an empty list counts as null. */
static struct span or_null(struct span value)
{
	const bool is_empty_list = value.start && *value.start == '[' &&
				   value.start[1 + strspn(value.start + 1, " \t\r\n")] == ']';

	if (!value.start || is_empty_list)
		return span_of("null");
	return value;
}

static bool same_value(struct span a, struct span b)
{
	return json_same(or_null(a), or_null(b));
}

/* The names that any of the objects has, each once, without the skipped ones. */
static GPtrArray *list_names(const struct span *objects, size_t count, const char *const *skipped)
{
	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	for (size_t i = 0; i < count; i++) {
		struct scan scan = scan_of(objects[i]);
		struct span key;
		for (scan_enter(&scan, '{'); scan_member(&scan, &key); scan_value(&scan)) {
			g_autofree char *name = json_key_text(key);
			if (!g_strv_contains(skipped, name) &&
			    !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
				g_ptr_array_add(names, g_steal_pointer(&name));
		}
	}
	return names;
}

bool items_are_same(struct span a, struct span b)
{
	static const char *const skipped[] = { "id",	    FORMER_IDS, LINK_TIMES,
					       "updatedAt", "order",	NULL };
	g_autoptr(GPtrArray) names = list_names((struct span[]){ a, b }, 2, skipped);

	for (guint i = 0; i < names->len; i++)
		if (!same_value(span_get(a, names->pdata[i]), span_get(b, names->pdata[i])))
			return false;
	return true;
}

static int compare_values(struct span a, struct span b)
{
	g_autofree char *x = json_canonical(or_null(a));
	g_autofree char *y = json_canonical(or_null(b));

	return strcmp(x, y);
}

/* The values break a tie, so that both clones choose the same. */
static enum version find_winner(const struct object_merge *merge, const struct span *values)
{
	int order = compare_values(span_get(merge->in[VERSION_OURS], "updatedAt"),
				   span_get(merge->in[VERSION_THEIRS], "updatedAt"));

	if (order == 0)
		order = compare_values(values[VERSION_OURS], values[VERSION_THEIRS]);
	return order > 0 ? VERSION_OURS : VERSION_THEIRS;
}

char *lost_value_text(struct span value)
{
	if (value.start && *value.start == '"')
		return json_span_text(value);
	return json_canonical(or_null(value));
}

char *merge_shown_line(const char *text)
{
	g_autofree char *line = text_clean(text, TEXT_LINE);

	return text_cut(line, SHOWN_BYTES);
}

static void note_lost(GArray *lost, const char *name, struct span value)
{
	const struct lost_value entry = { g_strdup(name), lost_value_text(value) };

	g_array_append_val(lost, entry);
}

static int compare_lost(const void *left, const void *right)
{
	return strcmp(((const struct lost_value *)left)->member,
		      ((const struct lost_value *)right)->member);
}

/* Two clones that sync a task with one issue each write down what they saw there. */
static bool is_same_issue(const char *name, const struct span *values)
{
	const struct span ours = span_get(values[VERSION_OURS], "url");

	return text_is(name, "remote") && ours.start &&
	       same_value(ours, span_get(values[VERSION_THEIRS], "url"));
}

static void settle_conflict(GString *object, const struct object_merge *merge, const char *name,
			    const struct span *values, GArray *lost)
{
	g_autoptr(cJSON) joined = NULL;

	if (g_strv_contains(joined_lists, name))
		joined = join_lists(values);
	else if (text_is(name, "notes"))
		joined = join_texts(values);
	if (joined) {
		g_autoptr(GString) text = g_string_new(NULL);
		json_append_pretty(text, joined, merge->indent);
		span_set(object, name, span_of_string(text), merge->indent);
		return;
	}

	const enum version winner = find_winner(merge, values);
	const enum version loser = winner == VERSION_OURS ? VERSION_THEIRS : VERSION_OURS;
	span_set(object, name, values[winner], merge->indent);
	if (!g_strv_contains(bookkeeping, name) && !is_same_issue(name, values))
		note_lost(lost, name, values[loser]);
}

static struct span member_of_version(const struct object_merge *merge, enum version version,
				     const char *name)
{
	if (!merge->in[version].start)
		return span_of(NULL);
	return span_get(merge->in[version], name);
}

/* The time at which a task was done belongs to the side whose status it has. */
static void match_done_time(GString *object, const struct object_merge *merge)
{
	const struct span ours = merge->in[VERSION_OURS], theirs = merge->in[VERSION_THEIRS];
	const struct span status = span_get(span_of_string(object), "status");

	if (same_value(span_get(ours, "status"), span_get(theirs, "status")))
		return;

	const struct span side = same_value(status, span_get(ours, "status")) ? ours : theirs;
	span_set(object, "doneAt", span_get(side, "doneAt"), merge->indent);
}

GString *members_merge(const struct object_merge *merge, GArray *lost)
{
	const struct span ours = merge->in[VERSION_OURS];
	GString *object = g_string_new_len(ours.start, (gssize)ours.len);
	g_autoptr(GPtrArray) names = list_names(&merge->in[VERSION_OURS], 2, merge->skipped);

	for (guint i = 0; i < names->len; i++) {
		const char *name = names->pdata[i];
		struct span values[VERSION_COUNT];
		for (int version = 0; version < VERSION_COUNT; version++)
			values[version] = member_of_version(merge, version, name);

		if (same_value(values[VERSION_THEIRS], values[VERSION_OURS]) ||
		    same_value(values[VERSION_THEIRS], values[VERSION_BASE]))
			continue;
		if (same_value(values[VERSION_OURS], values[VERSION_BASE]))
			span_set(object, name, values[VERSION_THEIRS], merge->indent);
		else
			settle_conflict(object, merge, name, values, lost);
	}
	match_done_time(object, merge);
	/* The order in which our side has its members must not decide that of the comments. */
	g_array_sort(lost, compare_lost);
	return object;
}
