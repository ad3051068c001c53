#include "plan/plan.h"

#include "base/text.h"
#include "plan/live_plans.h"
#include "plan/spec_parse.h"

#define MAX_CAUSES 2000 /* bytes */

bool plan_has_writer(const struct plan *plan)
{
	for (guint i = 0; i < plan->count; i++)
		if (plan->tasks[i].writes)
			return true;
	return false;
}

const struct task_spec *plan_find(const struct plan *plan, const char *id)
{
	return g_hash_table_lookup(plan->index, id);
}

bool plan_depends_on(const struct plan *plan, const struct task_spec *spec,
		     const struct task_spec *other)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) queue = g_ptr_array_new();

	g_ptr_array_add(queue, (struct task_spec *)spec);
	for (guint next = 0; next < queue->len; next++) {
		const GArray *deps = ((const struct task_spec *)queue->pdata[next])->deps;
		for (guint i = 0; i < deps->len; i++) {
			struct task_spec *dependency = &plan->tasks[plan_index(deps, i)];
			if (g_hash_table_add(seen, dependency))
				g_ptr_array_add(queue, dependency);
		}
	}
	return g_hash_table_contains(seen, other);
}

static void check_all_tries(const struct plan *plan, GString *causes)
{
	int tries = 0;

	for (guint i = 0; i < plan->count; i++)
		if (plan->tasks[i].tries > 1)
			tries += plan->tasks[i].tries;
	if (tries > PLAN_MAX_ALL_TRIES)
		g_string_append_printf(causes, "it has %d tries in all, and may have %d\n", tries,
				       PLAN_MAX_ALL_TRIES);
}

/* A title stands for its task only if no other task has it. */
static GHashTable *index_titles(const struct plan *plan)
{
	GHashTable *titles = g_hash_table_new(g_str_hash, g_str_equal);

	for (guint i = 0; i < plan->count; i++) {
		struct task_spec *spec = &plan->tasks[i];
		if (g_hash_table_contains(titles, spec->title))
			g_hash_table_insert(titles, (char *)spec->title, NULL);
		else
			g_hash_table_insert(titles, (char *)spec->title, spec);
	}
	return titles;
}

/* Tasks are linked in order, so a dependency that is named twice has this task as its last
 * dependent. */
static void add_dependency(struct plan *plan, guint place, const struct task_spec *dependency)
{
	GArray *dependents = dependency->dependents;
	const guint dependency_place = (guint)(dependency - plan->tasks);

	if (dependents->len && plan_index(dependents, dependents->len - 1) == place)
		return;
	g_array_append_val(plan->tasks[place].deps, dependency_place);
	g_array_append_val(dependents, place);
}

static void link_tasks(struct plan *plan, GString *causes)
{
	g_autoptr(GHashTable) titles = index_titles(plan);
	const cJSON *id;

	for (guint place = 0; place < plan->count; place++) {
		struct task_spec *spec = &plan->tasks[place];
		cJSON_ArrayForEach(id, json_get(spec->json, "dependsOn")) {
			const struct task_spec *other = plan_find(plan, id->valuestring);
			if (!other)
				other = g_hash_table_lookup(titles, id->valuestring);
			if (other)
				add_dependency(plan, place, other);
			else
				g_string_append_printf(causes,
						       "task '%s': it depends on unknown id '%s'\n",
						       spec->id, id->valuestring);
		}
	}
}

static guint first_unmet_dependency(const struct task_spec *spec, const guint *unmet)
{
	guint i = 0;

	while (!unmet[plan_index(spec->deps, i)])
		i++;
	return plan_index(spec->deps, i);
}

/* Each task that is left unmet has an unmet dependency, so following them ends in a cycle. */
static void report_cycle(const struct plan *plan, const guint *unmet, GString *causes)
{
	g_autofree bool *visited = g_new0(bool, plan->count);
	guint at = 0;

	while (!unmet[at])
		at++;
	while (!visited[at]) {
		visited[at] = true;
		at = first_unmet_dependency(&plan->tasks[at], unmet);
	}
	g_string_append_printf(causes, "task '%s': dependency cycle: %s", plan->tasks[at].id,
			       plan->tasks[at].id);
	guint step = at;
	do {
		step = first_unmet_dependency(&plan->tasks[step], unmet);
		g_string_append_printf(causes, " -> %s", plan->tasks[step].id);
	} while (step != at);
	g_string_append_c(causes, '\n');
}

static void measure_paths(struct plan *plan, GString *causes)
{
	g_autofree guint *unmet = g_new0(guint, plan->count);
	g_autofree guint *order = g_new0(guint, plan->count);
	guint sorted = 0;

	for (guint i = 0; i < plan->count; i++) {
		unmet[i] = plan->tasks[i].deps->len;
		if (!unmet[i])
			order[sorted++] = i;
	}
	for (guint i = 0; i < sorted; i++) {
		const struct task_spec *spec = &plan->tasks[order[i]];
		for (guint j = 0; j < spec->dependents->len; j++) {
			const guint next = plan_index(spec->dependents, j);
			plan->tasks[next].depth = MAX(plan->tasks[next].depth, spec->depth + 1);
			if (--unmet[next] == 0)
				order[sorted++] = next;
		}
	}
	if (sorted < plan->count)
		report_cycle(plan, unmet, causes);
	while (sorted--) {
		struct task_spec *spec = &plan->tasks[order[sorted]];
		for (guint j = 0; j < spec->dependents->len; j++)
			spec->path = MAX(spec->path,
					 plan->tasks[plan_index(spec->dependents, j)].path + 1);
	}
}

static void join_stack(struct plan *plan, const GArray *places, const struct task_spec *stack,
		       GPtrArray *queue)
{
	for (guint i = 0; i < places->len; i++) {
		struct task_spec *spec = &plan->tasks[plan_index(places, i)];
		if (!spec->stack)
			g_ptr_array_add(queue, spec);
		spec->stack = stack;
	}
}

static void find_stacks(struct plan *plan)
{
	g_autoptr(GPtrArray) queue = g_ptr_array_new();

	for (struct task_spec *first = plan->tasks; first < plan->tasks + plan->count; first++) {
		if (first->stack)
			continue;
		first->stack = first;
		g_ptr_array_add(queue, first);
		while (queue->len) {
			const struct task_spec *spec =
				g_ptr_array_steal_index(queue, queue->len - 1);
			join_stack(plan, spec->deps, first, queue);
			join_stack(plan, spec->dependents, first, queue);
		}
	}
}

/* Models also put the criteria of the whole plan under this key, as a list or as a sentence. */
static void read_acceptance(struct plan *plan, const cJSON *raw, GString *causes)
{
	const char *word = json_string(raw, "acceptance");

	if (text_empty(word) || strchr(word, ' '))
		return;
	plan->accept_all = text_is(word, "all");
	if (plan->accept_all)
		json_set_string(plan->json, "acceptance", word);
	else
		g_string_append_printf(
			causes,
			"the plan's acceptance can only be 'all', not '%s'; leave it "
			"out to follow the config\n",
			word);
}

struct plan_base plan_base_read(const cJSON *json)
{
	struct plan_base base = { json_string(json, "base"), json_string(json, "baseCommit") };

	/* A board may come from anywhere, and the commit becomes an argument of git. */
	if (!base.ref || !base.commit ||
	    !g_regex_match_simple("\\A([0-9a-f]{40}|[0-9a-f]{64})\\z", base.commit, 0, 0))
		base.commit = NULL;
	return base;
}

void plan_base_write(cJSON *json, struct plan_base base)
{
	json_set_string(json, "base", base.ref);
	json_set_string(json, "baseCommit", base.commit);
}

static void read_head(struct plan *plan, const cJSON *raw)
{
	static const char *const texts[] = { "summary", "goal", "risk", "rev" };
	static const char *const yes[] = { "true", "yes", NULL };
	g_autofree char *confirm = json_text(cJSON_GetObjectItem(raw, "requiresConfirmation"));

	for (size_t i = 0; i < COUNT(texts); i++) {
		g_autofree char *text = json_text(cJSON_GetObjectItem(raw, texts[i]));
		json_set_string(plan->json, texts[i], text);
	}
	plan_base_write(plan->json, plan_base_read(raw));
	plan->base = plan_base_read(plan->json);
	plan->goal = json_string(plan->json, "goal");
	plan->rev = json_string(plan->json, "rev");
	plan->confirm = text_index(confirm, yes) >= 0;
	plan->parallel_writes = json_bool(raw, "parallelWrites", false);
	if (plan->confirm)
		json_set_bool(plan->json, "requiresConfirmation", true);
	if (cJSON_IsBool(json_get(raw, "parallelWrites")))
		json_set_bool(plan->json, "parallelWrites", plan->parallel_writes);
	json_set_copy(plan->json, "boardRules", json_get(raw, "boardRules"));
}

bool plan_begin(struct plan_builder *builder, const cJSON *head, guint count, GError **err)
{
	if (!count)
		return fail(err, ERR_FAILED, "a plan needs \"tasks\", a list of at least one");
	if (count > PLAN_MAX_TASKS)
		return fail(err, ERR_FAILED, "the plan has %u tasks, and the limit is %d", count,
			    PLAN_MAX_TASKS);

	struct plan *plan = g_new(struct plan, 1);
	*plan = (struct plan){ .json = cJSON_CreateObject(),
			       .tasks = g_new0(struct task_spec, count),
			       .arena = arena_new(),
			       .index = g_hash_table_new(g_str_hash, g_str_equal),
			       .refs = 1 };
	*builder =
		(struct plan_builder){ plan, cJSON_CreateArrayReference(NULL), g_string_new(NULL) };
	read_head(plan, head);
	read_acceptance(plan, head, builder->causes);
	json_set(plan->json, "tasks", builder->tasks);
	return true;
}

void plan_add(struct plan_builder *builder, const cJSON *raw)
{
	struct plan *plan = builder->plan;
	struct task_spec *spec = &plan->tasks[plan->count++];
	g_autoptr(cJSON) plain = spec_parse(raw, plan->count, builder->causes);
	cJSON *task = arena_json(plan->arena, plain);

	cJSON_AddItemToArray(builder->tasks, task);
	spec_read(spec, task);
	spec->deps = g_array_new(FALSE, FALSE, sizeof(guint));
	spec->dependents = g_array_new(FALSE, FALSE, sizeof(guint));
	if (!g_hash_table_insert(plan->index, (char *)spec->id, spec))
		g_string_append_printf(builder->causes, "task '%s': duplicate id\n", spec->id);
}

struct plan *plan_end(struct plan_builder *builder, GError **err)
{
	struct plan *plan = builder->plan;
	g_autoptr(GString) causes = builder->causes;

	check_all_tries(plan, causes);
	link_tasks(plan, causes);
	measure_paths(plan, causes);
	find_stacks(plan);
	plan->summary = text_or(json_string(plan->json, "summary"),
				text_or(plan->goal, plan->tasks->title));
	if (!causes->len)
		return plan;
	plan_unref(plan);
	g_autofree char *shown = text_cut(g_strchomp(causes->str), MAX_CAUSES);
	return fail_null(err, ERR_FAILED, "%s", shown);
}

struct plan *plan_new(const cJSON *raw, GError **err)
{
	const cJSON *list = cJSON_IsArray(raw) ? raw : cJSON_GetObjectItem(raw, "tasks");
	const int count = cJSON_IsArray(list) ? cJSON_GetArraySize(list) : 0;
	struct plan_builder builder;
	const cJSON *task;

	if (!plan_begin(&builder, raw, (guint)count, err))
		return NULL;
	cJSON_ArrayForEach(task, list)
		plan_add(&builder, task);
	return plan_end(&builder, err);
}

const struct plan *plan_ref(const struct plan *plan)
{
	if (plan)
		atomic_fetch_add(&((struct plan *)plan)->refs, 1);
	return plan;
}

void plan_unref(const struct plan *shared)
{
	struct plan *plan = (struct plan *)shared;

	if (!plan || atomic_fetch_sub(&plan->refs, 1) > 1)
		return;
	live_plans_remove(plan);
	for (guint i = 0; i < plan->count; i++) {
		g_array_unref(plan->tasks[i].deps);
		g_array_unref(plan->tasks[i].dependents);
	}
	g_hash_table_unref(plan->index);
	cJSON_Delete(plan->json);
	arena_unref(plan->arena);
	g_free(plan->tasks);
	g_free(plan);
}
