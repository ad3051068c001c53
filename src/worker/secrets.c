#include "worker/secrets.h"

#include "base/text.h"

#define SHORTEST 8 /* a shorter value, such as "none", is a placeholder and a common word */

static void add_text(GStrvBuilder *values, const char *text)
{
	g_autofree char *value = g_strdup(text);

	if (value && strlen(g_strstrip(value)) >= SHORTEST)
		g_strv_builder_add(values, value);
}

static int longest_first(const void *a, const void *b)
{
	return (int)strlen(*(char *const *)b) - (int)strlen(*(char *const *)a);
}

static void add_value(GStrvBuilder *values, const char *variable)
{
	add_text(values, variable ? g_getenv(variable) : NULL);
}

/* As in a proxy's or a database's URL. The password alone may be a common word. */
static void add_login(GStrvBuilder *values, const GRegex *login, const char *text)
{
	g_auto(GStrv) parts = g_regex_split(login, text, 0);

	if (parts[0] && parts[1])
		add_text(values, parts[1]);
}

/* A value that is written out in the config counts only if its name says so. */
static void add_agent(GStrvBuilder *values, const cJSON *agent, const GRegex *secret_name)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, json_get(agent, "env")) {
		g_auto(GStrv) pair = g_strsplit(item->valuestring, "=", 2);
		const char *value = !pair[0] ? NULL : pair[1] ? pair[1] : g_getenv(pair[0]);
		if (value && !g_path_is_absolute(value) &&
		    (!pair[1] || g_regex_match(secret_name, pair[0], 0, NULL)))
			add_text(values, value);
	}
}

char **secrets_known(const struct config *config)
{
	g_autoptr(GStrvBuilder) values = g_strv_builder_new();
	g_autoptr(GRegex) secret_name = g_regex_new("(KEY|TOKEN|SECRET|PASSWORD)(_|$)", 0, 0, NULL);
	g_autoptr(GRegex) login = g_regex_new("://([^/:@]*:[^/@]+)@", G_REGEX_RAW, 0, NULL);
	g_auto(GStrv) names = g_listenv();
	const cJSON *model, *agent;

	cJSON_ArrayForEach(agent, json_get(config->tree, "agents"))
		add_agent(values, agent, secret_name);
	cJSON_ArrayForEach(model, json_get(config->tree, "models"))
		add_value(values, json_string(model, "apiKeyEnv"));
	add_value(values, json_string(json_get(config->tree, "sync"), "tokenEnv"));
	for (char **name = names; *name; name++) {
		add_login(values, login, g_getenv(*name));
		if (g_regex_match(secret_name, *name, 0, NULL) &&
		    !g_path_is_absolute(g_getenv(*name)))
			add_value(values, *name);
	}

	/* One that is a part of another must not be replaced first. */
	char **all = g_strv_builder_end(values);
	qsort(all, g_strv_length(all), sizeof(*all), longest_first);
	return all;
}

void secrets_redact(const char *const *secrets, GString *text)
{
	for (; secrets && *secrets; secrets++) {
		const size_t len = strlen(*secrets);
		for (size_t from = 0; from < text->len;) {
			const char *at = memmem(text->str + from, text->len - from, *secrets, len);
			if (!at)
				break;
			from = (size_t)(at - text->str);
			g_string_insert(g_string_erase(text, (gssize)from, (gssize)len),
					(gssize)from, "[secret]");
			from += strlen("[secret]");
		}
	}
}

char *secrets_redacted(const char *const *secrets, const char *text)
{
	GString *copy = g_string_new(text);

	secrets_redact(secrets, copy);
	return g_string_free(copy, FALSE);
}

size_t secrets_pending(const char *const *secrets, const GString *text)
{
	size_t most = 0;

	for (; secrets && *secrets; secrets++)
		for (size_t len = MIN(strlen(*secrets) - 1, text->len); len > most; len--)
			if (memcmp(text->str + text->len - len, *secrets, len) == 0)
				most = len;
	return most;
}
