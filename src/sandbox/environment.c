#include "sandbox/environment.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "sandbox/places.h"
#include "sandbox/registries.h"

#define LOOPBACK "localhost,127.0.0.1,::1"

static void add_variable(GStrvBuilder *env, const char *name, const char *value)
{
	g_autofree char *pair = g_strconcat(name, "=", value, NULL);

	g_strv_builder_add(env, pair);
}

static void pass_variables(GStrvBuilder *env, const cJSON *names)
{
	const cJSON *name;

	cJSON_ArrayForEach(name, names) {
		const char *value = g_getenv(name->valuestring);
		if (value)
			add_variable(env, name->valuestring, value);
	}
}

static void add_moved_folders(GStrvBuilder *env, const cJSON *names)
{
	const cJSON *name;

	if (!g_getenv("XDG_DATA_HOME"))
		return;
	cJSON_ArrayForEach(name, names) {
		g_autofree char *pattern = g_strconcat("$", name->valuestring, NULL);
		g_autofree char *folder = place_expand(pattern);
		if (!g_getenv(name->valuestring) && file_exists(folder))
			add_variable(env, name->valuestring, folder);
	}
}

/* Slurm's srun finds its allocation by these variables. SLURM_JWT is a login, so it stays out. */
static void pass_launcher_variables(GStrvBuilder *env)
{
	g_auto(GStrv) ours = g_get_environ();

	for (char **pair = ours; *pair; pair++) {
		if (g_str_has_prefix(*pair, "SLURM_JWT"))
			continue;
		if (g_str_has_prefix(*pair, "SLURM_") || g_str_has_prefix(*pair, "SRUN_"))
			g_strv_builder_add(env, *pair);
	}
}

static bool names_a_proxy(char *const *env)
{
	for (char *const *pair = env; *pair; pair++)
		if (g_regex_match_simple("^(https?|all)_proxy=.", *pair,
					 G_REGEX_CASELESS | G_REGEX_RAW, 0))
			return true;
	return false;
}

/* A key for a server on this machine must not go to a proxy. This function takes `env`. */
static char **with_direct_loopback(char **env)
{
	const char *given =
		text_or(g_environ_getenv(env, "no_proxy"), g_environ_getenv(env, "NO_PROXY"));
	g_autofree char *hosts = NULL;

	if (!names_a_proxy(env) || text_is(given, "*"))
		return env;
	if (text_empty(given))
		hosts = g_strdup(LOOPBACK);
	else
		hosts = g_strconcat(given, ",", LOOPBACK, NULL);
	env = g_environ_setenv(env, "no_proxy", hosts, TRUE);
	return g_environ_setenv(env, "NO_PROXY", hosts, TRUE);
}

/* What the user passes by sandboxEnv holds. This function takes `env`. */
static char **with_offline_variables(char **env)
{
	const cJSON *variable;

	cJSON_ArrayForEach(variable, json_get(embedded_yaml("sandbox.yaml"), "offlineVariables"))
		env = g_environ_setenv(env, variable->string, variable->valuestring, FALSE);
	return env;
}

char **environment_common(const struct config *config)
{
	const cJSON *defaults = embedded_yaml("sandbox.yaml");
	g_autoptr(GStrvBuilder) passed = g_strv_builder_new();

	add_variable(passed, "HOME", g_get_home_dir());
	add_variable(passed, "TERM", "dumb");
	pass_variables(passed, json_get(defaults, "variables"));
	pass_variables(passed, json_get(defaults, "folders"));
	add_moved_folders(passed, json_get(defaults, "dataFolders"));
	pass_variables(passed, json_get(config->tree, "sandboxEnv"));
	return registries_add_variables(config, g_strv_builder_end(passed));
}

char **environment_of_command(const struct config *config, char *const *common,
			      const struct sandbox_spec *spec, bool has_launcher)
{
	/* An agent whose sandbox has no gateway must not get the login of the user's proxy. */
	const bool has_network = network_reaches_hosts(spec->network) &&
				 (network_allows_any(spec->network) || spec->scheduler_port);
	g_autoptr(GStrvBuilder) passed = g_strv_builder_new();

	g_strv_builder_addv(passed, (const char **)common);
	if (has_network) {
		const cJSON *defaults = embedded_yaml("sandbox.yaml");
		pass_variables(passed, json_get(defaults, "networkVariables"));
		pass_variables(passed, json_get(defaults, "certificateVariables"));
	}
	if (has_launcher)
		pass_launcher_variables(passed);

	char **env = g_strv_builder_end(passed);
	for (const char *const *pair = spec->env; pair && *pair; pair++) {
		g_auto(GStrv) halves = g_strsplit(*pair, "=", 2);
		env = g_environ_setenv(env, halves[0], text_or(halves[1], ""), TRUE);
	}
	if (has_network)
		env = with_direct_loopback(env);
	if (config->sandbox && !network_allows_downloads(spec->network))
		return with_offline_variables(env);
	return env;
}
