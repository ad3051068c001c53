#include "worker/agent/relay/providers.h"

#include "base/text.h"
#include "worker/agent/relay/logins.h"

#include <sys/random.h>

/* Local servers are given words such as "lm-studio" as keys, and these occur in other settings. */
#define MIN_SECRET_LENGTH 16

/* One row of `providers`, for one of the names that its "*" stands for. */
struct provider_row {
	const cJSON *common;
	const cJSON *named; /* what `named` adds for this name, or NULL */
	const char *name;
};

static char *token_new(void)
{
	guint64 noise[2];

	if (getentropy(noise, sizeof(noise)) != 0)
		g_error("no random numbers");
	return g_strdup_printf(RELAY_TOKEN_PREFIX "%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER
						  "x",
			       noise[0], noise[1]);
}

static void key_free(void *data)
{
	struct provider_key *key = data;

	g_free(key->key);
	g_free(key->token);
	g_free(key->refresh_url);
	g_free(key);
}

static void provider_free(struct model_provider *provider)
{
	g_free(provider->url);
	g_free(provider->token);
	g_free(provider->name);
	g_free(provider->account_path);
	g_ptr_array_unref(provider->keys);
	g_ptr_array_unref(provider->url_places);
	g_free(provider);
}
AUTOPTR(ModelProvider, model_provider, provider_free)

/* The places that a row lists under `member`, as borrowed texts. The caller unrefs the array. */
static GPtrArray *places_of(const struct provider_row *row, const char *member)
{
	GPtrArray *places = g_ptr_array_new();
	const cJSON *item;

	cJSON_ArrayForEach(item, json_get(row->common, member))
		g_ptr_array_add(places, item->valuestring);
	cJSON_ArrayForEach(item, json_get(row->named, member))
		g_ptr_array_add(places, item->valuestring);
	return places;
}

/* The value at the first of those places that has one, or NULL. The caller frees. */
static char *first_value(const struct providers *providers, const struct provider_row *row,
			 const char *member)
{
	g_autoptr(GPtrArray) places = places_of(row, member);
	char *value = NULL;

	for (guint i = 0; i < places->len && !value; i++)
		value = agent_settings_get(providers->settings, places->pdata[i], row->name);
	return value;
}

static bool is_switched_on(const struct providers *providers, const struct provider_row *row,
			   const char *member)
{
	g_autofree char *value = first_value(providers, row, member);

	return value && !text_is(value, "false") && !text_is(value, "0");
}

static bool applies(const struct providers *providers, const struct provider_row *row)
{
	if (json_has(row->common, "onlyIf") && !is_switched_on(providers, row, "onlyIf"))
		return false;
	return !is_switched_on(providers, row, "unless");
}

static struct provider_key *add_key(struct providers *providers, const char *value)
{
	struct provider_key *key = g_new(struct provider_key, 1);

	*key = (struct provider_key){ g_strdup(value), token_new() };
	g_ptr_array_add(providers->keys, key);
	return key;
}

/* A key has one token, wherever it is found. */
static struct provider_key *key_for(struct providers *providers, const char *value)
{
	for (guint i = 0; i < providers->keys->len; i++) {
		struct provider_key *known = providers->keys->pdata[i];
		if (text_is(known->key, value) && !known->login)
			return known;
	}
	return add_key(providers, value);
}

static void take_key(struct providers *providers, struct model_provider *provider,
		     const char *place, const char *name)
{
	g_autofree char *value = agent_settings_get(providers->settings, place, name);

	if (!value)
		return;
	struct provider_key *key = key_for(providers, value);
	agent_settings_put(providers->settings, place, name, key->token);
	g_ptr_array_add(provider->keys, key);
}

static void take_keys(struct providers *providers, struct model_provider *provider,
		      const struct provider_row *row)
{
	g_autoptr(GPtrArray) places = places_of(row, "keyIn");
	g_autofree char *variable = first_value(providers, row, "keyVariableIn");

	for (guint i = 0; i < providers->keys->len; i++) {
		struct provider_key *key = providers->keys->pdata[i];
		if (key->login && json_bool(row->common, "takesLogin", false))
			g_ptr_array_add(provider->keys, key);
	}
	for (guint i = 0; i < places->len; i++)
		take_key(providers, provider, places->pdata[i], row->name);
	if (!variable || strpbrk(variable, "/#="))
		return;
	take_key(providers, provider, variable, NULL);

	g_autoptr(GPtrArray) files = places_of(row, "variablesIn");
	for (guint i = 0; i < files->len; i++)
		take_key(providers, provider, files->pdata[i], variable);
}

static bool is_http_url(const char *url)
{
	return url &&
	       g_regex_match_simple("^https?://[!-~]+$", url, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static const char *usual_url(const struct provider_row *row)
{
	return text_or(json_string(row->named, "url"), json_string(row->common, "url"));
}

static bool is_fallback(const struct provider_row *row)
{
	return json_bool(row->named, "fallback", json_bool(row->common, "fallback", false));
}

/* The URL is not quoted, since it may hold a login. */
static char *describe_missing_url(const struct model_provider *provider)
{
	g_autofree char *which = g_strdup("its provider");

	if (provider->name)
		text_take(&which, g_strdup_printf("the provider '%s'", provider->name));
	if (provider->url)
		return g_strdup_printf("%s cannot be used, since its base URL does not start with "
				       "http:// or https://, or holds a space",
				       which);
	return g_strdup_printf("%s cannot be used until the agent's settings give its base URL",
			       which);
}

/* Moves the path of the provider's URL to `account_path`. */
static void split_account_url(struct model_provider *provider)
{
	char *path = strchrnul(strstr(provider->url, "://") + strlen("://"), '/');

	provider->account_path = g_strdup(path);
	*path = '\0';
}

/* Keys are taken from the agent even where the row does not apply. */
static void add_row(struct providers *providers, const struct provider_row *row)
{
	g_autoptr(ModelProvider) provider = g_new(struct model_provider, 1);
	g_autofree char *own_url = first_value(providers, row, "urlIn");

	*provider = (struct model_provider){ .url = g_strdup(text_or(own_url, usual_url(row))),
					     .token = token_new(),
					     .keys = g_ptr_array_new(),
					     .paths = json_get(row->common, "paths"),
					     .members = json_get(row->common, "members"),
					     .name = g_strdup(row->name),
					     .url_places = places_of(row, "urlIn") };
	take_keys(providers, provider, row);

	const bool is_last_resort = is_fallback(row) && providers->list->len == 0;
	const bool is_set_up = own_url || provider->keys->len > 0 || is_last_resort;
	if (!is_set_up || !applies(providers, row))
		return;
	if (!is_http_url(provider->url)) {
		g_ptr_array_add(providers->notices, describe_missing_url(provider));
		return;
	}
	if (json_bool(row->common, "forAccount", false))
		split_account_url(provider);
	g_ptr_array_add(providers->list, g_steal_pointer(&provider));
}

static bool has_star(const cJSON *places)
{
	const cJSON *place;

	cJSON_ArrayForEach(place, places)
		if (strchr(place->valuestring, '*'))
			return true;
	return false;
}

/* The names in the user's settings come first, so that a fallback sees whether it is needed. */
static void add_rows(struct providers *providers, const cJSON *common)
{
	static const char *const members[] = { "urlIn", "keyIn", "keyVariableIn" };
	g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
	const cJSON *named = json_get(common, "named"), *item;
	bool has_names = false;

	for (size_t i = 0; i < COUNT(members); i++) {
		if (has_star(json_get(common, members[i])))
			has_names = true;
		cJSON_ArrayForEach(item, json_get(common, members[i]))
			agent_settings_list(providers->settings, item->valuestring, names);
	}
	cJSON_ArrayForEach(item, named)
		if (!g_ptr_array_find_with_equal_func(names, item->string, g_str_equal, NULL))
			g_ptr_array_add(names, g_strdup(item->string));
	if (!has_names)
		add_row(providers, &(struct provider_row){ .common = common });
	for (guint i = 0; i < names->len; i++)
		add_row(providers, &(struct provider_row){ common, json_get(named, names->pdata[i]),
							   names->pdata[i] });
}

static char *place_in_login(const cJSON *login, const char *path)
{
	return g_strconcat(json_string(login, "file"), "#", path, NULL);
}

/* NULL if the login has no such field. The caller frees. */
static char *place_of_field(const cJSON *login, const char *name)
{
	const char *path = json_string(json_get(json_get(login, "oauth"), "fields"), name);

	return path ? place_in_login(login, path) : NULL;
}

/* Returns a key for the field, so that it is taken out of all the agent's files; or NULL. */
static struct provider_key *withhold_field(struct providers *providers, const cJSON *login,
					   const char *name)
{
	g_autofree char *place = place_of_field(login, name);

	if (!place)
		return NULL;
	g_autofree char *value = agent_settings_get(providers->settings, place, NULL);
	struct provider_key *key = add_key(providers, text_or(value, ""));
	agent_settings_put(providers->settings, place, NULL, key->token);
	return key;
}

/* Codex reads the user's plan from this token, which proves nothing without its signature. */
static void withhold_id_token(struct providers *providers, const cJSON *login)
{
	const struct provider_key *key = withhold_field(providers, login, "id_token");

	if (!key || !strchr(key->key, '.'))
		return;
	g_autofree char *place = place_of_field(login, "id_token");
	g_autofree char *claims = g_strndup(key->key, (size_t)(strrchr(key->key, '.') - key->key));
	g_autofree char *without_signature = g_strconcat(claims, ".none", NULL);
	agent_settings_put(providers->settings, place, NULL, without_signature);
}

static void withhold_login(struct providers *providers, const cJSON *login)
{
	const struct provider_row row = { .common = json_get(login, "oauth") };
	g_autofree char *own_url = first_value(providers, &row, "urlIn");
	struct provider_key *access = withhold_field(providers, login, "access_token");
	const cJSON *stand_in;

	access->login = login;
	access->refresh_url = g_strconcat(text_or(own_url, usual_url(&row)),
					  json_string(row.common, "path"), NULL);
	withhold_field(providers, login, "refresh_token");
	withhold_id_token(providers, login);
	cJSON_ArrayForEach(stand_in, json_get(row.common, "standIns")) {
		g_autofree char *place = place_in_login(login, stand_in->string);
		agent_settings_replace(providers->settings, place, stand_in);
	}
}

/* Every such file is read, so that a copy with old stand-ins is renewed after a logout. */
static void withhold_logins(struct providers *providers, const cJSON *agent)
{
	g_autoptr(GPtrArray) logins = logins_present(agent, LOGIN_WITHHELD);
	const cJSON *login;

	cJSON_ArrayForEach(login, json_get(agent, "logins")) {
		if (g_ptr_array_find(logins, login, NULL))
			withhold_login(providers, login);
		else if (json_has(login, "oauth"))
			g_free(agent_settings_get(providers->settings, json_string(login, "file"),
						  NULL));
	}
}

struct providers *providers_find(const cJSON *agent)
{
	struct providers *providers = g_new(struct providers, 1);
	const cJSON *row;

	*providers = (struct providers){
		.settings = agent_settings_new(agent),
		.list = g_ptr_array_new_with_free_func((GDestroyNotify)provider_free),
		.keys = g_ptr_array_new_with_free_func(key_free),
		.notices = g_ptr_array_new_with_free_func(g_free),
	};
	if (!json_bool(agent, "relay", true))
		return providers;
	withhold_logins(providers, agent);
	cJSON_ArrayForEach(row, json_get(agent, "providers"))
		add_rows(providers, row);
	return providers;
}

void providers_free(struct providers *providers)
{
	if (!providers)
		return;
	agent_settings_free(providers->settings);
	g_ptr_array_unref(providers->list);
	g_ptr_array_unref(providers->keys);
	g_ptr_array_unref(providers->notices);
	g_free(providers);
}

void providers_redirect(struct providers *providers, int port)
{
	for (guint i = 0; i < providers->list->len; i++) {
		const struct model_provider *provider = providers->list->pdata[i];
		g_autofree char *url =
			g_strdup_printf("http://127.0.0.1:%d/%s%s", port, provider->token,
					text_or(provider->account_path, ""));
		for (guint j = 0; j < provider->url_places->len; j++)
			agent_settings_put(providers->settings, provider->url_places->pdata[j],
					   provider->name, url);
	}
}

char **providers_secrets(const struct providers *providers)
{
	g_autoptr(GStrvBuilder) secrets = g_strv_builder_new();

	for (guint i = 0; i < providers->keys->len; i++) {
		const struct provider_key *key = providers->keys->pdata[i];
		if (strlen(key->key) >= MIN_SECRET_LENGTH)
			g_strv_builder_add(secrets, key->key);
	}
	return g_strv_builder_end(secrets);
}

/* A reply may hold null bytes, at which g_string_replace() would stop. */
void provider_key_hide(const struct provider_key *key, GString *text)
{
	const size_t length = strlen(key->key);
	size_t at = 0;

	if (length < MIN_SECRET_LENGTH)
		return;
	for (const char *found;
	     (found = memmem(text->str + at, text->len - at, key->key, length));) {
		at = (size_t)(found - text->str);
		g_string_erase(text, (gssize)at, (gssize)length);
		g_string_insert(text, (gssize)at, key->token);
		at += strlen(key->token);
	}
}

void providers_hide_keys(const struct providers *providers, GString *text)
{
	for (guint i = 0; i < providers->keys->len; i++)
		provider_key_hide(providers->keys->pdata[i], text);
}
