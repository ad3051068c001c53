/* doctor's check of outside agents and the launcher. It starts none of them. */
#include "ops/doctor/doctor.h"

#include "base/text.h"
#include "sandbox/mount_program.h"
#include "worker/catalog.h"

static bool lists(const cJSON *names, const char *name)
{
	g_auto(GStrv) all = json_texts(names);

	return g_strv_contains(text_list(all), name);
}

static bool is_wanted(const cJSON *tree, const char *name)
{
	const cJSON *role;

	cJSON_ArrayForEach(role, json_get(tree, "roles"))
		if (lists(role, name))
			return true;
	return lists(json_get(tree, "worker"), name) || json_has(json_get(tree, "agents"), name);
}

/* Whether there was anything to say. */
static bool check_agent(const struct checkup *c, const cJSON *agent)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *path = NULL;

	if (catalog_find_agent(agent, &path, &error))
		checkup_report(c, VERDICT_OK, "%s is %s, %s the network", agent->string,
			       text_or(path, "a program of the project"),
			       json_bool(agent, "network", false) ? "with" : "without");
	else if (is_wanted(c->session->workspace->config->tree, agent->string))
		checkup_report(c, VERDICT_WARNING, "%s: %s", agent->string, error->message);
	else
		return false;
	return true;
}

void doctor_check_agents(const struct checkup *c)
{
	const struct config *config = c->session->workspace->config;
	g_autoptr(WorkerCatalog) catalog = catalog_new(config);
	g_auto(GStrv) launcher = json_texts(json_get(config->tree, "launcher"));
	g_autofree char *scheduler = *launcher ? program_find(*launcher) : NULL;
	const cJSON *agent;
	bool any = false;

	cJSON_ArrayForEach(agent, catalog->agents)
		any |= check_agent(c, agent);
	if (!any)
		checkup_report(c, VERDICT_OK,
			       "none is installed; dshboard-agents(7) lists presets");
	if (scheduler)
		checkup_report(c, VERDICT_OK, "agents and commands start through %s", scheduler);
	else if (*launcher)
		checkup_report(c, VERDICT_WARNING, "the launcher %s is not on PATH", *launcher);
}
