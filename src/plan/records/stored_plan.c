#include "plan/records/stored_plan.h"

#include "base/file.h"
#include "base/text.h"
#include "plan/live_plans.h"

cJSON *stored_parse_without(struct span object, const char *name, struct span *left_out)
{
	struct scan scan = scan_of(object);
	struct span key;

	*left_out = span_of(NULL);
	for (scan_enter(&scan, '{'); scan_member(&scan, &key);) {
		const struct span value = scan_value(&scan);
		if (span_same(key, span_of(name)) && value.start && strchr("{[", *value.start))
			*left_out = value;
	}
	if (!left_out->start)
		return json_parse(object, NULL);

	g_autoptr(GString) rest = g_string_new_len(object.start, left_out->start - object.start);
	g_string_append(rest, "[]");
	g_string_append_len(rest, span_end(*left_out), span_end(object) - span_end(*left_out));
	return json_parse(span_of_string(rest), NULL);
}

/* Returns an array of struct span. */
static GArray *items_of(struct span list)
{
	GArray *items = g_array_new(FALSE, FALSE, sizeof(struct span));

	if (!list.start)
		return items;

	struct scan scan = scan_of(list);
	for (scan_enter(&scan, '['); scan_item(&scan);) {
		const struct span item = scan_value(&scan);
		g_array_append_val(items, item);
	}
	return items;
}

static bool has_head(const struct plan *plan, const cJSON *head)
{
	const cJSON *member;

	cJSON_ArrayForEach(member, plan->json)
		if (!text_is(member->string, "tasks") &&
		    !cJSON_Compare(member, json_get(head, member->string), true))
			return false;
	return cJSON_GetArraySize(plan->json) == cJSON_GetArraySize(head);
}

static bool has_tasks(const struct plan *plan, const GArray *tasks)
{
	g_autoptr(GString) own = g_string_new(NULL);

	if (plan->count != tasks->len)
		return false;
	for (guint i = 0; i < plan->count; i++) {
		json_append(g_string_truncate(own, 0), plan->tasks[i].json);
		if (!span_same(span_of_string(own), g_array_index(tasks, struct span, i)))
			return false;
	}
	return true;
}

static struct plan *build_plan(const cJSON *head, const GArray *tasks, GError **err)
{
	struct plan_builder builder;

	if (!plan_begin(&builder, head, tasks->len, err))
		return NULL;
	for (guint i = 0; i < tasks->len; i++) {
		g_autoptr(cJSON) task = json_parse(g_array_index(tasks, struct span, i), NULL);
		plan_add(&builder, task);
	}
	return plan_end(&builder, err);
}

const struct plan *stored_plan_read(struct span text, GError **err)
{
	struct span list = { 0 };
	g_autoptr(cJSON) head = text.start ? stored_parse_without(text, "tasks", &list) : NULL;
	g_autoptr(GArray) tasks = items_of(list);
	g_autoptr(Plan) live = live_plans_find(json_string(head, "rev"));

	/* Plans of one rev may still differ, as in the services that the configuration gave them.
	 */
	if (live && has_head(live, head) && has_tasks(live, tasks))
		return g_steal_pointer(&live);

	const struct plan *plan = build_plan(head, tasks, err);
	live_plans_add(plan);
	return plan;
}
