#include "scheduler/planner_inputs.h"

#include "base/text.h"
#include "plan/brief/planner.h"
#include "run/project_checks.h"
#include "run/rule_store.h"
#include "worker/catalog.h"

/* Who would do the task, or NULL if nobody can here. The caller frees. */
static char *describe_worker(const struct worker_catalog *catalog, const struct task_spec *spec)
{
	struct assignment assignment;

	if (!catalog_assign(catalog, spec, JOB_TASK, NULL, &assignment, NULL))
		return NULL;
	if (assignment.agent)
		return g_strdup_printf("\"%s\", a coding agent with its own tools",
				       assignment.agent->string);

	GString *text = g_string_new(NULL);
	for (guint i = 0; i < catalog->endpoints->len; i++) {
		const struct endpoint *endpoint = catalog_endpoint(catalog, (int)i);
		if (!(assignment.pool >> i & 1))
			continue;
		g_string_append_printf(text, "%s\"%s\", the model %s", text->len ? ", or " : "",
				       endpoint->name, text_or(endpoint->model, "of that server"));
	}
	return g_string_free(text, FALSE);
}

static void add_line(GStrvBuilder *lines, const char *lead, const char *worker)
{
	g_autofree char *line = g_strconcat(lead, worker, NULL);

	g_strv_builder_add(lines, line);
}

static void add_choice(GStrvBuilder *lines, const struct worker_catalog *catalog, const char *name,
		       const char *usual)
{
	g_autofree char *worker =
		describe_worker(catalog, &(struct task_spec){ .role = AS_NONE, .worker = name });

	if (worker && !text_is(worker, usual))
		add_line(lines, "A task may name as its \"worker\" ", worker);
}

static char **describe_workers(const struct config *config)
{
	g_autoptr(WorkerCatalog) catalog = catalog_new(config);
	g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
	g_autofree char *usual = describe_worker(catalog, &(struct task_spec){ .role = AS_NONE });
	const cJSON *agent;

	if (usual)
		add_line(lines, "Tasks are done by ", usual);
	for (enum task_role role = 0; role < AS_NONE; role++) {
		g_autofree char *worker =
			describe_worker(catalog, &(struct task_spec){ .role = role });
		g_autofree char *lead =
			g_strdup_printf("The role %s is done by ", task_role_names[role]);
		if (worker && !text_is(worker, usual))
			add_line(lines, lead, worker);
	}
	for (guint i = 0; i < catalog->endpoints->len; i++)
		add_choice(lines, catalog, catalog_endpoint(catalog, (int)i)->name, usual);
	cJSON_ArrayForEach(agent, json_get(config->tree, "agents"))
		add_choice(lines, catalog, agent->string, usual);
	return g_strv_builder_end(lines);
}

char *planner_inputs_brief(const struct workspace *workspace, const struct task_spec *spec,
			   const char *project_notes)
{
	g_autoptr(Board) board = store_read(workspace->store, NULL);
	g_autoptr(cJSON) rules = rule_store_of_board(board);
	g_auto(GStrv) workers = describe_workers(workspace->config);
	g_auto(ProjectChecks) checks = project_checks_find(workspace);
	const struct planner_brief input = { .config = workspace->config,
					     .spec = spec,
					     .project_notes = project_notes,
					     .board_rules = rules,
					     .workers = text_list(workers),
					     .checks = text_list(checks.commands),
					     .checks_are_proposed =
						     checks.source == CHECKS_PROPOSED };

	return planner_brief_text(&input);
}
