#include "worker/catalog.h"

#include "base/embedded.h"
#include "base/mask.h"
#include "base/text.h"
#include "config/secrets.h"
#include "model/preset.h"
#include "sandbox/mount_program.h"
#include "worker/agent/relay/credentials.h"

#define MAX_CAUSES_BYTES 2000

/* Admission has a bit for each endpoint, so any beyond its limit is left out. */
static void add_endpoint(struct worker_catalog *catalog, const char *name, const cJSON *entry)
{
	struct endpoint endpoint;

	if (catalog->endpoints->len >= ADMIT_MAX_ENDPOINTS)
		return;
	endpoint_init(&endpoint, catalog->config, name, entry);
	g_array_append_val(catalog->endpoints, endpoint);
}

static int index_of(const struct worker_catalog *catalog, const char *name)
{
	for (guint i = 0; i < catalog->endpoints->len; i++)
		if (text_is(catalog_endpoint(catalog, (int)i)->name, name))
			return (int)i;
	return -1;
}

static void add_from_environment(struct worker_catalog *catalog)
{
	const char *url = g_getenv("OPENAI_BASE_URL"), *model = g_getenv("OPENAI_MODEL");
	const bool has_key = !text_empty(g_getenv("OPENAI_API_KEY"));

	if (!text_empty(url) || (has_key && !text_empty(model))) {
		g_autoptr(cJSON) entry = json_object(
			"baseUrl", text_or(url, "https://api.openai.com/v1"), "model", model, NULL);
		/* The URL's preset must not bring in a key that was exported for another tool. */
		json_set_string(entry, "apiKeyEnv", has_key ? "OPENAI_API_KEY" : "");
		add_endpoint(catalog, "env", entry);
	} else if (!text_empty(g_getenv("DEEPSEEK_API_KEY"))) {
		g_autoptr(cJSON) entry =
			json_object("baseUrl", g_getenv("DEEPSEEK_BASE_URL"), NULL);
		add_endpoint(catalog, "deepseek", entry);
	}
}

/* `worker: deepseek` needs no entry under models. */
static void add_named_presets(struct worker_catalog *catalog, const cJSON *names)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, names) {
		const char *name = item->valuestring;
		const bool is_known =
			index_of(catalog, name) >= 0 || json_has(catalog->agents, name);
		if (!is_known && endpoint_preset_has_url(name))
			add_endpoint(catalog, name, NULL);
	}
}

/* An entry adds to its preset's lists, but a command of its own replaces the preset's. */
static void overlay_agent(cJSON *agents, const cJSON *entry)
{
	const cJSON *key, *item;

	if (!json_has(agents, entry->string))
		json_set(agents, entry->string, cJSON_CreateObject());
	cJSON *agent = cJSON_GetObjectItemCaseSensitive(agents, entry->string);
	if (catalog_agent_argv(entry)) {
		json_set(agent, "acp", NULL);
		json_set(agent, "command", NULL);
	}
	cJSON_ArrayForEach(key, entry) {
		if (!cJSON_IsArray(key) || !cJSON_IsArray(json_get(agent, key->string))) {
			json_set_copy(agent, key->string, key);
			continue;
		}
		cJSON_ArrayForEach(item, key)
			json_push(agent, key->string, cJSON_Duplicate(item, true));
	}
}

static void add_agents(struct worker_catalog *catalog)
{
	const cJSON *tree = catalog->config->tree, *entry;

	cJSON_ArrayForEach(entry, json_get(embedded_yaml("agents.yaml"), "presets"))
		if (!json_has(json_get(tree, "models"), entry->string))
			overlay_agent(catalog->agents, entry);
	cJSON_ArrayForEach(entry, json_get(tree, "agents"))
		overlay_agent(catalog->agents, entry);
}

struct worker_catalog *catalog_new(const struct config *config)
{
	struct worker_catalog *catalog = g_new(struct worker_catalog, 1);
	const cJSON *entry;

	*catalog =
		(struct worker_catalog){ config, g_array_new(FALSE, FALSE, sizeof(struct endpoint)),
					 cJSON_CreateObject(), secrets_known(config),
					 g_hash_table_new(g_str_hash, g_str_equal) };
	/* An agent brings its own provider, so the limits for one GPU do not hold for it. */
	catalog->agent_limits = config->limits;
	config_apply_limits(&catalog->agent_limits, preset_hosted_limits());
	config_apply_limits(&catalog->agent_limits, config->given);
	add_agents(catalog);
	cJSON_ArrayForEach(entry, json_get(config->tree, "models"))
		add_endpoint(catalog, entry->string, entry);
	add_named_presets(catalog, json_get(config->tree, "worker"));
	cJSON_ArrayForEach(entry, json_get(config->tree, "roles"))
		add_named_presets(catalog, entry);
	if (!catalog->endpoints->len)
		add_from_environment(catalog);
	return catalog;
}

void catalog_free(struct worker_catalog *catalog)
{
	if (!catalog)
		return;
	for (guint i = 0; i < catalog->endpoints->len; i++)
		endpoint_clear(&g_array_index(catalog->endpoints, struct endpoint, i));
	g_array_unref(catalog->endpoints);
	cJSON_Delete(catalog->agents);
	g_strfreev(catalog->secrets);
	g_hash_table_unref(catalog->unmetered);
	g_free(catalog);
}

/* The workers that the config names for the job's role, or NULL. */
static const cJSON *workers_of_role(const struct config *config, const struct task_spec *spec,
				    enum job_kind kind)
{
	const bool has_own_role = kind == JOB_TASK || kind == JOB_SUBAGENT;
	const char *role = has_own_role ? task_role_names[spec->role] : "planner";

	if (!role)
		return NULL;
	return json_get(json_get(config->tree, "roles"), role);
}

/* The list is empty if `name` is NULL. */
static char **list_of_one(const char *name)
{
	char **list = g_new0(char *, 2);

	list[0] = g_strdup(name);
	return list;
}

/* The names of the workers that may do the job. Free with g_strfreev(). */
static char **candidate_names(const struct worker_catalog *catalog, const struct task_spec *spec,
			      enum job_kind kind, const char *holder)
{
	if (holder)
		return list_of_one(holder);
	if (spec->worker)
		return list_of_one(spec->worker);

	g_auto(GStrv) of_role = json_texts(workers_of_role(catalog->config, spec, kind));
	if (*of_role)
		return g_steal_pointer(&of_role);

	g_auto(GStrv) usual = json_texts(json_get(catalog->config->tree, "worker"));
	if (catalog->endpoints->len == 0)
		return g_steal_pointer(&usual);
	/* Where there is a model, an agent that is the default worker does only the tasks. */
	if (*usual && (kind == JOB_TASK || !json_has(catalog->agents, *usual)))
		return g_steal_pointer(&usual);
	return list_of_one(catalog_endpoint(catalog, 0)->name);
}

static bool check_endpoint(const struct endpoint *endpoint, GError **err)
{
	g_autofree char *key = endpoint_key(endpoint);

	if (!*endpoint->base_url)
		return fail(err, ERR_WAITING, "the model '%s' has no baseUrl in the config",
			    endpoint->name);
	if (!key && !text_empty(endpoint->key_variable))
		return fail(err, ERR_WAITING,
			    "%s is not set; export it for the model '%s' and start again",
			    endpoint->key_variable, endpoint->name);
	return true;
}

const cJSON *catalog_agent_argv(const cJSON *agent)
{
	return json_get(agent, json_has(agent, "acp") ? "acp" : "command");
}

static bool is_relative_to_project(const char *program)
{
	return strchr(program, '/') && program[0] != '/' && program[0] != '~';
}

bool catalog_find_agent(const cJSON *agent, char **path, GError **err)
{
	const char *name = cJSON_GetStringValue(cJSON_GetArrayItem(catalog_agent_argv(agent), 0));
	const char *package = json_string(agent, "package");

	*path = NULL;
	if (text_empty(name) || (json_has(agent, "acp") && json_has(agent, "command")))
		return fail(err, ERR_FAILED,
			    "the agent '%s' needs either acp or command in the config",
			    agent->string);
	if (is_relative_to_project(name))
		return true;
	*path = program_find(name);
	if (*path)
		return true;
	if (package)
		return fail(err, ERR_WAITING,
			    "%s is not installed, or not on PATH; it comes with the npm package %s",
			    name, package);
	return fail(err, ERR_WAITING, "%s is not installed, or not on PATH", name);
}

static bool check_agent(const cJSON *agent, GError **err)
{
	g_autofree char *path = NULL;

	return catalog_find_agent(agent, &path, err);
}

static bool unknown_worker(const struct worker_catalog *catalog, const char *name, GError **err)
{
	g_autoptr(GString) known = g_string_new(NULL);
	const cJSON *agent;

	for (guint i = 0; i < catalog->endpoints->len; i++)
		g_string_append_printf(known, ", %s", catalog_endpoint(catalog, (int)i)->name);
	cJSON_ArrayForEach(agent, json_get(catalog->config->tree, "agents"))
		g_string_append_printf(known, ", %s", agent->string);
	return fail(err, ERR_FAILED, "unknown worker '%s'; the config has %s", name,
		    known->len ? known->str + 2 : "none");
}

/* The pool gets the endpoints that are ready. If none is, it gets all that are named. */
static bool assign_pool(const struct worker_catalog *catalog, const char *const *names,
			struct assignment *assignment, GError **err)
{
	g_autoptr(GError) first_error = NULL;
	guint64 named = 0;

	for (const char *const *name = names; *name; name++) {
		const int index = index_of(catalog, *name);
		if (index < 0 && json_has(catalog->agents, *name))
			return fail(err, ERR_FAILED,
				    "'%s' is an agent, and only models can be in a pool", *name);
		if (index < 0)
			return unknown_worker(catalog, *name, err);

		g_autoptr(GError) error = NULL;
		named |= 1ULL << index;
		if (check_endpoint(catalog_endpoint(catalog, index), &error))
			assignment->pool |= 1ULL << index;
		else if (!first_error)
			first_error = g_steal_pointer(&error);
	}
	if (assignment->pool)
		return true;
	assignment->pool = named;
	g_propagate_error(err, g_steal_pointer(&first_error));
	return false;
}

bool catalog_assign(const struct worker_catalog *catalog, const struct task_spec *spec,
		    enum job_kind kind, const char *holder, struct assignment *assignment,
		    GError **err)
{
	*assignment = (struct assignment){ 0 };
	if (spec->run || kind == JOB_CHECKS)
		return true;

	g_auto(GStrv) names = candidate_names(catalog, spec, kind, holder);
	if (!names[0])
		return fail(err, ERR_WAITING,
			    "no model is set up, and no agent is the worker; run 'dshboard setup', "
			    "or export DEEPSEEK_API_KEY");
	if (!names[1] && index_of(catalog, names[0]) < 0)
		assignment->agent = json_get(catalog->agents, names[0]);
	if (assignment->agent)
		return check_agent(assignment->agent, err);
	return assign_pool(catalog, text_list(names), assignment, err);
}

const cJSON *catalog_main_agent(const struct worker_catalog *catalog)
{
	struct assignment assignment;

	catalog_assign(catalog, &(struct task_spec){ .role = AS_NONE }, JOB_PLANNER, NULL,
		       &assignment, NULL);
	return assignment.agent;
}

bool catalog_has_planner(const struct worker_catalog *catalog)
{
	return catalog->endpoints->len > 0 || catalog_main_agent(catalog) != NULL;
}

/* The limits under which an assignment is sized: those of its first endpoint. */
static const struct limits *catalog_limits_of(const struct worker_catalog *catalog,
					      const struct assignment *assignment)
{
	if (assignment->agent)
		return &catalog->agent_limits;
	if (!assignment->pool)
		return &catalog->config->limits;
	return &catalog_endpoint(catalog, __builtin_ctzll(assignment->pool))->limits;
}

const struct limits *catalog_limits(const struct worker_catalog *catalog)
{
	struct assignment usual;

	catalog_assign(catalog, &(struct task_spec){ .role = AS_NONE }, JOB_TASK, NULL, &usual,
		       NULL);
	return catalog_limits_of(catalog, &usual);
}

/* A missing key or program is no reason to refuse a task, since the task can wait for it. */
static bool check_task(const struct worker_catalog *catalog, const struct task_spec *spec,
		       GError **err)
{
	g_autoptr(GError) error = NULL;
	struct assignment assignment;

	if (!catalog_assign(catalog, spec, JOB_TASK, NULL, &assignment, &error) &&
	    error_code(error) != ERR_WAITING) {
		g_propagate_error(err, g_steal_pointer(&error));
		return false;
	}
	if (spec->run || assignment.agent)
		return true;
	return budget_check(spec, catalog_limits_of(catalog, &assignment), err);
}

bool catalog_check(const struct worker_catalog *catalog, const struct plan *plan, GError **err)
{
	g_autoptr(GString) causes = g_string_new(NULL);

	for (const struct task_spec *spec = plan->tasks;
	     spec < plan->tasks + plan->count && causes->len < MAX_CAUSES_BYTES; spec++) {
		g_autoptr(GError) error = NULL;
		if (!check_task(catalog, spec, &error))
			g_string_append_printf(causes, "task '%s': %s\n", spec->key,
					       error->message);
	}
	if (causes->len)
		return fail(err, ERR_FAILED, "%s", g_strchomp(causes->str));
	return true;
}

const char *catalog_other_agent(const struct worker_catalog *catalog, const struct plan *plan)
{
	const cJSON *usual = cJSON_GetArrayItem(json_get(catalog->config->tree, "worker"), 0);

	for (const struct task_spec *spec = plan->tasks; spec < plan->tasks + plan->count; spec++) {
		const bool names_agent =
			spec->worker && !spec->run && index_of(catalog, spec->worker) < 0;
		if (names_agent && !text_is(spec->worker, cJSON_GetStringValue(usual)))
			return spec->worker;
	}
	return NULL;
}

struct network_policy catalog_agent_network(const struct worker_catalog *catalog,
					    const struct task_spec *spec)
{
	struct assignment assignment;

	catalog_assign(catalog, spec, JOB_TASK, NULL, &assignment, NULL);
	return credentials_network(assignment.agent);
}

const char *catalog_why_unmetered(const struct worker_catalog *catalog,
				  const struct task_spec *spec)
{
	struct assignment assignment;

	catalog_assign(catalog, spec, JOB_TASK, NULL, &assignment, NULL);
	if (!assignment.agent)
		return NULL;

	char *name = assignment.agent->string;
	if (!g_hash_table_contains(catalog->unmetered, name))
		g_hash_table_insert(catalog->unmetered, name,
				    (char *)credentials_why_unmetered(assignment.agent));
	return g_hash_table_lookup(catalog->unmetered, name);
}
