#include "worker/catalog.h"

#include "base/embedded.h"
#include "base/mask.h"
#include "base/text.h"
#include "config/secrets.h"
#include "sandbox/mount_program.h"

static const cJSON *preset_of(const char *name, const cJSON *entry)
{
	const cJSON *presets = embedded_yaml("endpoints.yaml"), *preset, *part;
	const char *url = json_string(entry, "baseUrl");

	if (json_has(entry, "preset") || json_has(presets, name))
		return json_get(presets, text_or(json_string(entry, "preset"), name));
	cJSON_ArrayForEach(preset, presets) {
		cJSON_ArrayForEach(part, json_get(preset, "urls")) {
			const char *at = url ? strstr(url, part->valuestring) : NULL;
			if (at && strchr("/", at[strlen(part->valuestring)]))
				return preset;
		}
	}
	return json_get(presets, "generic");
}

/* People give the server's root, its /v1, or the whole URL of the call. */
static char *base_of(const char *given, const cJSON *preset)
{
	g_autoptr(GRegex) tail = g_regex_new("(/chat/completions)?/*\\s*$", 0, 0, NULL);
	g_autofree char *base = g_regex_replace_literal(tail, given, -1, 0, "", 0, NULL);
	const char *host = strstr(base, "://"), *usual = json_string(preset, "baseUrl");
	const char *path = usual ? strchr(strstr(usual, "://") + 3, '/') : "/v1";

	return g_strconcat(base, host && !strchr(host + 3, '/') ? path : NULL, NULL);
}

static void add_endpoint(struct worker_catalog *catalog, const char *name, const cJSON *entry)
{
	const cJSON *preset = preset_of(name, entry);
	struct endpoint e = { .settings = cJSON_Duplicate(preset, true),
			      .limits = catalog->config->limits };

	json_merge(e.settings, entry);
	json_set_string(e.settings, "name", name);
	json_set_string(e.settings, "preset", preset->string);
	e.name = json_string(e.settings, "name");
	e.base_url = base_of(text_or(json_string(e.settings, "baseUrl"), ""), preset);
	e.model = text_or(json_string(e.settings, "model"), "default");
	if (!text_is(e.model, json_string(preset, "model")))
		json_set(e.settings, "modelBody", NULL);
	e.key_variable = json_string(e.settings, "apiKeyEnv");
	config_apply_limits(&e.limits, json_get(preset, "limits"));
	config_apply_limits(&e.limits, catalog->config->given);
	config_apply_limits(&e.limits, e.settings);
	g_array_append_val(catalog->endpoints, e);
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
	const bool keyed = !text_empty(g_getenv("OPENAI_API_KEY"));

	if (!text_empty(url) || (keyed && !text_empty(model))) {
		g_autoptr(cJSON) entry =
			json_object("baseUrl", text_or(url, "https://api.openai.com/v1"), "model",
				    model, "apiKeyEnv", keyed ? "OPENAI_API_KEY" : NULL, NULL);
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
	const cJSON *name;

	cJSON_ArrayForEach(name, names)
		if (index_of(catalog, name->valuestring) < 0 &&
		    !json_has(catalog->agents, name->valuestring) &&
		    json_has(json_get(embedded_yaml("endpoints.yaml"), name->valuestring),
			     "baseUrl") &&
		    catalog->endpoints->len < ADMIT_MAX_ENDPOINTS)
			add_endpoint(catalog, name->valuestring, NULL);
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
		if (!cJSON_IsArray(key))
			json_set_copy(agent, key->string, key);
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
					 cJSON_CreateObject(), secrets_known(config) };
	add_agents(catalog);
	cJSON_ArrayForEach(entry, json_get(config->tree, "models"))
		if (catalog->endpoints->len < ADMIT_MAX_ENDPOINTS)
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
	for (guint i = 0; i < catalog->endpoints->len; i++) {
		cJSON_Delete(catalog_endpoint(catalog, (int)i)->settings);
		g_free(catalog_endpoint(catalog, (int)i)->base_url);
	}
	g_array_unref(catalog->endpoints);
	cJSON_Delete(catalog->agents);
	g_strfreev(catalog->secrets);
	g_free(catalog);
}

static char **names_for(const struct worker_catalog *catalog, const struct task_spec *spec,
			enum job_kind kind, const char *holder)
{
	const cJSON *tree = catalog->config->tree;
	const char *role =
		kind != JOB_TASK && kind != JOB_SUBAGENT ? "planner" : task_role_names[spec->role];
	const cJSON *named = role ? json_get(json_get(tree, "roles"), role) : NULL;

	if (holder || spec->worker)
		return g_strdupv((char *[]){ (char *)(holder ? holder : spec->worker), NULL });
	char **names = json_texts(named ? named : json_get(tree, "worker"));
	/* The main model is always one of our own conversations. */
	if (*names && (kind == JOB_TASK || !json_has(catalog->agents, *names)))
		return names;
	g_strfreev(names);
	return g_strdupv((char *[]){
		catalog->endpoints->len ? (char *)catalog_endpoint(catalog, 0)->name : NULL,
		NULL });
}

static bool check_endpoint(const struct endpoint *endpoint, GError **err)
{
	g_autofree char *key = endpoint_key(endpoint);

	if (!*endpoint->base_url)
		return fail(err, ERR_WAITING, "the model '%s' has no baseUrl in the config",
			    endpoint->name);
	return key || text_empty(endpoint->key_variable) ||
	       fail(err, ERR_WAITING, "%s is not set; export it for the model '%s' and start again",
		    endpoint->key_variable, endpoint->name);
}

const cJSON *catalog_agent_argv(const cJSON *agent)
{
	return json_get(agent, json_has(agent, "acp") ? "acp" : "command");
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
	if ((strchr(name, '/') && !strchr("/~", *name)) || (*path = program_find(name)))
		return true;
	return fail(err, ERR_WAITING, "%s is not installed, or not on PATH%s%s", name,
		    package ? "; it comes with the npm package " : "", text_or(package, ""));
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

bool catalog_assign(const struct worker_catalog *catalog, const struct task_spec *spec,
		    enum job_kind kind, const char *holder, struct assignment *assignment,
		    GError **err)
{
	g_autoptr(GError) lack = NULL;
	guint64 named = 0;

	*assignment = (struct assignment){ 0 };
	if (spec->run)
		return true;
	g_auto(GStrv) names = names_for(catalog, spec, kind, holder);
	if (!*names)
		return fail(err, ERR_WAITING,
			    "no model is set up; run 'dshboard setup', or export DEEPSEEK_API_KEY");
	for (char **name = names; *name; name++) {
		const int index = index_of(catalog, *name);
		if (index < 0 && names[1] && json_has(catalog->agents, *name))
			return fail(err, ERR_FAILED,
				    "'%s' is an agent, and only models can be in a pool", *name);
		if (index < 0 && (assignment->agent = json_get(catalog->agents, *name)))
			return check_agent(assignment->agent, err);
		if (index < 0)
			return unknown_worker(catalog, *name, err);
		named |= 1ULL << index;
		if (check_endpoint(catalog_endpoint(catalog, index), lack ? NULL : &lack))
			assignment->pool |= 1ULL << index;
	}
	if (assignment->pool)
		return true;
	assignment->pool = named;
	g_propagate_error(err, g_steal_pointer(&lack));
	return false;
}

const struct limits *catalog_limits_of(const struct worker_catalog *catalog,
				       const struct assignment *assignment)
{
	return assignment->pool
		       ? &catalog_endpoint(catalog, __builtin_ctzll(assignment->pool))->limits
		       : &catalog->config->limits;
}

const struct limits *catalog_limits(const struct worker_catalog *catalog)
{
	struct assignment usual;

	catalog_assign(catalog, &(struct task_spec){ .role = AS_NONE }, JOB_TASK, NULL, &usual,
		       NULL);
	return catalog_limits_of(catalog, &usual);
}

bool catalog_check(const struct worker_catalog *catalog, const struct plan *plan, GError **err)
{
	g_autoptr(GString) causes = g_string_new(NULL);

	for (const struct task_spec *spec = plan->tasks;
	     spec < plan->tasks + plan->count && causes->len < 2000; spec++) {
		g_autoptr(GError) error = NULL;
		struct assignment assignment;
		if (!catalog_assign(catalog, spec, JOB_TASK, NULL, &assignment, &error) &&
		    error_code(error) == ERR_WAITING)
			g_clear_error(&error);
		if (!error && !spec->run && !assignment.agent)
			budget_check(spec, catalog_limits_of(catalog, &assignment), &error);
		if (error)
			g_string_append_printf(causes, "task '%s': %s\n", spec->key,
					       error->message);
	}
	return !causes->len || fail(err, ERR_FAILED, "%s", g_strchomp(causes->str));
}

const char *catalog_other_agent(const struct worker_catalog *catalog, const struct plan *plan)
{
	const cJSON *usual = cJSON_GetArrayItem(json_get(catalog->config->tree, "worker"), 0);

	for (const struct task_spec *spec = plan->tasks; spec < plan->tasks + plan->count; spec++)
		if (spec->worker && !spec->run && index_of(catalog, spec->worker) < 0 &&
		    !text_is(spec->worker, cJSON_GetStringValue(usual)))
			return spec->worker;
	return NULL;
}

bool catalog_has_network(const struct worker_catalog *catalog, const struct task_spec *spec)
{
	struct assignment assignment;

	catalog_assign(catalog, spec, JOB_TASK, NULL, &assignment, NULL);
	return spec_has_network(spec) || json_bool(assignment.agent, "network", false);
}
