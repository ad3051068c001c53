/* doctor's check of outside agents and the launcher. It starts none of them. */
#include "ops/doctor/doctor.h"

#include "base/text.h"
#include "sandbox/mount_program.h"
#include "worker/agent/relay/credentials.h"

static bool is_listed(const cJSON *names, const char *name)
{
	g_auto(GStrv) all = json_texts(names);

	return g_strv_contains(text_list(all), name);
}

static bool is_wanted(const cJSON *tree, const char *name)
{
	const cJSON *role;

	cJSON_ArrayForEach(role, json_get(tree, "roles"))
		if (is_listed(role, name))
			return true;
	return is_listed(json_get(tree, "worker"), name) ||
	       json_has(json_get(tree, "agents"), name);
}

static void report_metering(const struct checkup *checkup, const cJSON *agent)
{
	const char *why_unmetered = credentials_why_unmetered(agent);

	if (why_unmetered)
		checkup_report(checkup, VERDICT_OK, "%s is not metered, since %s", agent->string,
			       why_unmetered);
}

/* Returns whether it reported anything. An agent that is missing and not configured is left out. */
static bool check_agent(const struct checkup *checkup, const cJSON *agent)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *path = NULL;

	if (catalog_find_agent(agent, &path, &error))
		checkup_report(checkup, VERDICT_OK, "%s is %s, %s the network", agent->string,
			       text_or(path, "a program of the project"),
			       network_allows_any(network_read(agent)) ? "with" : "without");
	else if (is_wanted(checkup->session->workspace->config->tree, agent->string))
		checkup_report(checkup, VERDICT_WARNING, "%s: %s", agent->string, error->message);
	else
		return false;
	if (!error)
		report_metering(checkup, agent);
	return true;
}

void doctor_check_agents(const struct checkup *checkup)
{
	const struct config *config = checkup->session->workspace->config;
	g_autoptr(WorkerCatalog) catalog = catalog_new(config);
	g_auto(GStrv) launcher = json_texts(json_get(config->tree, "launcher"));

	const cJSON *agent;
	bool reported = false;

	cJSON_ArrayForEach(agent, catalog->agents)
		if (check_agent(checkup, agent))
			reported = true;
	if (!reported)
		checkup_report(checkup, VERDICT_OK,
			       "none is installed; dshboard-agents(7) lists presets");
	if (!*launcher)
		return;

	g_autofree char *path = program_find(*launcher);
	if (path)
		checkup_report(checkup, VERDICT_OK, "agents and commands start through %s", path);
	else
		checkup_report(checkup, VERDICT_WARNING, "the launcher %s is not on PATH",
			       *launcher);
}
