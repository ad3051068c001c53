#include "worker/agent/relay/credentials.h"

#include "base/text.h"
#include "worker/agent/home.h"

struct credentials *credentials_new(struct worker_context *work)
{
	struct credentials *credentials = g_new(struct credentials, 1);
	struct providers *providers = providers_find(work->agent);

	*credentials = (struct credentials){ work, providers, providers_secrets(providers),
					     meter_new(work) };
	return credentials;
}

void credentials_free(struct credentials *credentials)
{
	if (!credentials)
		return;
	relay_stop(credentials->relay);
	logins_end(credentials->logins);
	meter_free(credentials->meter);
	g_strfreev(credentials->secrets);
	providers_free(credentials->providers);
	g_free(credentials);
}

/* An agent may have stored the token of an earlier round, which it would then prefer. */
static bool holds_old_token(const struct worker_context *work, const char *path)
{
	g_autoptr(GString) copy = agent_home_read(work, path);

	return copy && strstr(copy->str, RELAY_TOKEN_PREFIX);
}

static bool install_file(const struct credentials *credentials,
			 const struct settings_source *source, GError **err)
{
	const GString *content = source->changed ? source->changed : source->original;

	if (!source->changed && !holds_old_token(credentials->work, source->name))
		return true;
	if (!content)
		return agent_home_write(credentials->work, source->name, NULL, err);

	g_autoptr(GString) text = g_string_new(content->str);
	providers_hide_keys(credentials->providers, text);
	return agent_home_write(credentials->work, source->name, text, err);
}

/*
 * A provider cannot be held to a list of hosts, since a search goes to its search engine, and it
 * follows redirects by itself. Without the sandbox, commands reach everything anyway.
 */
bool credentials_have_whole_network(const struct worker_context *work)
{
	return !work->workspace->config->sandbox || work->spec->network.access == NETWORK_HOST ||
	       network_read(work->agent).access == NETWORK_HOST;
}

static bool start_relay(struct credentials *credentials, GError **err)
{
	const struct relay_setup setup = {
		.work = credentials->work,
		.providers = credentials->providers,
		.meter = credentials->meter,
		.rules = { .has_shared_login = logins_exist(credentials->work->agent, LOGIN_SHARED),
			   .has_whole_network = credentials_have_whole_network(credentials->work) },
	};

	credentials->relay = relay_start(&setup, err);
	if (!credentials->relay)
		return false;
	providers_redirect(credentials->providers, relay_port(credentials->relay));
	return true;
}

bool credentials_install(struct credentials *credentials, GError **err)
{
	const struct providers *providers = credentials->providers;
	const GPtrArray *sources = agent_settings_sources(providers->settings);

	for (guint i = 0; i < providers->notices->len; i++)
		log_print(credentials->work->log, LOG_NOTICE, "%s",
			  (const char *)providers->notices->pdata[i]);
	if (providers->list->len > 0 && !start_relay(credentials, err))
		return false;
	for (guint i = 0; i < sources->len; i++) {
		const struct settings_source *source = sources->pdata[i];
		if (source->is_file && !install_file(credentials, source, err))
			return false;
	}
	credentials->logins = logins_share(credentials->work);
	return true;
}

char **credentials_variables(const struct credentials *credentials, char **given)
{
	const GPtrArray *sources = agent_settings_sources(credentials->providers->settings);
	char **variables = g_new0(char *, 1);

	/* Of several pairs with one name, only the last counts. */
	for (char **pair = given; *pair; pair++) {
		g_auto(GStrv) parts = g_strsplit(*pair, "=", 2);
		variables = g_environ_setenv(variables, parts[0], parts[1], TRUE);
	}
	for (guint i = 0; i < sources->len; i++) {
		const struct settings_source *source = sources->pdata[i];
		if (!source->is_file && source->changed)
			variables = g_environ_setenv(variables, source->name, source->changed->str,
						     TRUE);
	}
	for (char **pair = variables; *pair; pair++) {
		GString *text = g_string_new(*pair);
		providers_hide_keys(credentials->providers, text);
		text_take(pair, g_string_free(text, FALSE));
	}
	g_strfreev(given);
	return variables;
}

bool credentials_have_login(const struct credentials *credentials)
{
	return credentials->logins || logins_exist(credentials->work->agent, LOGIN_WITHHELD);
}

struct network_policy credentials_network(const cJSON *agent)
{
	g_autoptr(GPtrArray) logins = logins_present(agent, LOGIN_SHARED);
	struct network_policy network = network_of_agent(agent);

	for (guint i = 0; i < logins->len; i++)
		network = network_union(network,
					network_of_hosts(json_get(logins->pdata[i], "hosts")));
	return network;
}

const char *credentials_why_unmetered(const cJSON *agent)
{
	g_autoptr(GPtrArray) logins = logins_present(agent, LOGIN_SHARED);
	g_autoptr(Providers) providers = providers_find(agent);

	for (guint i = 0; i < logins->len; i++)
		if (!json_bool(logins->pdata[i], "relayed", false))
			return "what it sends with your login is not relayed";
	if (providers->list->len == 0)
		return "none of its requests is relayed";
	return NULL;
}
