/*
 * `setup`, which connects a model or an agent. Where its arguments do not say enough, its reply has
 * a `question`, `choices` and maybe a `note`. Each choice has a `label` and the `arguments` to call
 * it with again. Nothing is sent to a server, and no key is used, before the arguments name that
 * server.
 */
#include "ops/cmd/connect.h"

#include "base/net/host.h"
#include "base/mask.h"
#include "base/text.h"
#include "config/keys.h"
#include "model/probe.h"
#include "ops/handlers.h"
#include "worker/catalog.h"

#define ENTRY_NAME "main"

/* Takes `arguments`. */
static void add_choice(struct reply *reply, const char *label, cJSON *arguments)
{
	cJSON *choice = json_object("label", label, NULL);

	json_set(choice, "arguments", arguments);
	json_push(reply->json, "choices", choice);
}

/* Adds a choice, and to the text the command that does the same. Takes `arguments`. */
static void add_offer(struct reply *reply, const char *label, cJSON *arguments)
{
	GString *text = reply->text;

	g_string_append_printf(text, "%s\n    dshboard setup", label);
	if (json_has(arguments, "agent"))
		g_string_append_printf(text, " --agent %s", json_string(arguments, "agent"));
	else
		g_string_append_printf(text, " %s", json_string(arguments, "preset"));
	if (json_has(arguments, "baseUrl"))
		g_string_append_printf(text, " --url \"$%s\"",
				       preset_find(json_string(arguments, "preset"))->url_variable);
	if (json_has(arguments, "list"))
		g_string_append(text, " --list");
	g_string_append_c(text, '\n');
	add_choice(reply, label, arguments);
}

static const char *exported(const char *variable)
{
	if (text_empty(variable))
		return NULL;
	return text_or(g_getenv(variable), NULL);
}

/* A key that is exported with a URL, as for a gateway, is offered for that URL alone. */
static cJSON *arguments_for_key(const struct preset *preset)
{
	return json_object("preset", preset->name, "baseUrl", exported(preset->url_variable), NULL);
}

static void offer_key(struct reply *reply, const struct preset *preset)
{
	g_autoptr(GString) label = g_string_new(text_or(preset->model, preset->title));
	const char *url = exported(preset->url_variable);

	if (url) {
		int port;
		g_autofree char *host = host_of_url(url, &port);
		g_string_append_printf(label, " at %s", host);
	}
	g_string_append_printf(label, ", with %s", preset->key_variable);
	add_offer(reply, label->str, arguments_for_key(preset));
}

static void offer_other_models(struct reply *reply, const struct preset *preset)
{
	g_autofree char *label = g_strdup_printf("Another model of %s", preset->title);
	cJSON *arguments = arguments_for_key(preset);

	json_set_bool(arguments, "list", true);
	add_offer(reply, label, arguments);
}

static void offer_agent(struct reply *reply, const cJSON *agent)
{
	g_autoptr(GError) error = NULL;
	g_autofree char *path = NULL;

	if (catalog_find_agent(agent, &path, &error)) {
		g_autofree char *label =
			g_strdup_printf("The agent %s, with its own login", agent->string);
		add_offer(reply, label, json_object("agent", agent->string, NULL));
		return;
	}

	/* Some agents are reached through a second program, which people do not know of. */
	g_autofree char *namesake = g_find_program_in_path(agent->string);
	if (namesake)
		reply_notice(reply, "%s is here, but %s", agent->string, error->message);
}

static void offer_what_is_here(const struct worker_catalog *catalog, struct reply *reply)
{
	const struct preset *preset;
	const cJSON *agent;

	reply->json = json_object("question", "Which shall plan and work?", NULL);
	for (preset = presets_all(); preset->name; preset++)
		if (exported(preset->key_variable))
			offer_key(reply, preset);
	cJSON_ArrayForEach(agent, catalog->agents)
		offer_agent(reply, agent);
	for (preset = presets_all(); preset->name; preset++)
		if (exported(preset->key_variable) && preset->model)
			offer_other_models(reply, preset);
	for (preset = presets_all(); preset->name; preset++) {
		g_autofree char *label = g_strdup_printf("A local %s server", preset->title);
		if (preset->place == PRESET_LOCAL)
			add_offer(reply, label, json_object("preset", preset->name, NULL));
	}
	json_set_string(reply->json, "note", reply->notice->str);
	reply->status = ERR_USAGE;
}

static bool save(const cJSON *settings, const char *name, struct reply *reply, GError **err)
{
	g_autofree char *path = config_user_path("config.yaml");

	if (!config_set_user(settings, err))
		return false;
	g_string_printf(reply->text, "%s is saved in %s; 'dshboard doctor' tests it\n", name, path);
	return true;
}

static bool connect_agent(const struct worker_catalog *catalog, const char *name,
			  struct reply *reply, GError **err)
{
	const cJSON *agent = json_get(catalog->agents, name);
	g_autoptr(cJSON) settings = json_object("worker", name, NULL);
	g_autoptr(GError) missing = NULL;
	g_autofree char *path = NULL;

	if (!agent)
		return fail(err, ERR_USAGE,
			    "there is no agent '%s'; 'dshboard setup' shows those that are here",
			    name);
	if (!save(settings, name, reply, err))
		return false;
	if (!catalog_find_agent(agent, &path, &missing))
		reply_notice(reply, "%s", missing->message);
	return true;
}

/* The entry for `models` that the arguments describe. */
static cJSON *entry_of(const struct preset *preset, const cJSON *args, GError **err)
{
	const char *url = text_or(json_string(args, "baseUrl"), NULL);
	const char *key = text_or(json_string(args, "apiKeyEnv"), NULL);

	if (!url && !preset->base_url)
		return fail_null(err, ERR_USAGE, "%s needs its address in --url", preset->title);
	if (key && !g_regex_match_simple("^[A-Z_][A-Z0-9_]*$", key, 0, 0))
		return fail_null(err, ERR_USAGE,
				 "--key-env takes the name of a variable, such as MY_API_KEY, and "
				 "never the key itself");
	return json_object("preset", preset->name, "baseUrl", url, "model",
			   text_or(json_string(args, "model"), NULL), "apiKeyEnv", key, NULL);
}

static char **ask_for_names(const struct session *session, const struct endpoint *endpoint,
			    GError **err)
{
	if (!text_empty(endpoint->key_variable) && !exported(endpoint->key_variable))
		return fail_null(err, ERR_FAILED, "%s is not set", endpoint->key_variable);

	g_autoptr(Http) http = http_new(err);
	if (!http)
		return NULL;
	g_auto(GStrv) names = probe_model_names(http, endpoint, session->cancel, err);
	if (names && !*names)
		return fail_null(err, ERR_FAILED, "%s has none", endpoint->base_url);
	return g_steal_pointer(&names);
}

/* The names of the server's models; there is at least one. Free with g_strfreev(). */
static char **model_names(const struct session *session, const cJSON *entry, GError **err)
{
	g_autoptr(GError) error = NULL;
	struct endpoint endpoint;

	endpoint_init(&endpoint, session->workspace->config, ENTRY_NAME, entry);
	char **names = ask_for_names(session, &endpoint, &error);
	g_autofree char *key = endpoint_key(&endpoint);
	endpoint_clear(&endpoint);
	if (names)
		return names;

	/* A server may quote the key that it refuses. */
	g_autofree char *cause =
		mask_copy_for_person((const char *[]){ key, NULL }, error->message);
	return fail_null(err, ERR_FAILED, "cannot list the models: %s; name one with --model",
			 cause);
}

static void offer_models(const cJSON *entry, char **names, struct reply *reply)
{
	reply->json = json_object("question", "Which model?", NULL);
	for (char **name = names; *name; name++) {
		cJSON *arguments = cJSON_Duplicate(entry, true);
		json_set_string(arguments, "model", *name);
		add_choice(reply, *name, arguments);
		g_string_append_printf(reply->text, "%s\n", *name);
	}
}

/* Whether the entry names the same server, and has nothing that `setup` did not ask for. */
static bool is_replaced_by(const cJSON *old, const cJSON *entry)
{
	static const char *const asked[] = { "preset", "baseUrl", "model", "apiKeyEnv", NULL };

	for (const cJSON *member = old->child; member; member = member->next)
		if (text_index(member->string, asked) < 0)
			return false;
	return text_is(json_string(old, "preset"), json_string(entry, "preset")) &&
	       text_is(text_or(json_string(old, "baseUrl"), ""),
		       text_or(json_string(entry, "baseUrl"), ""));
}

/* The first of main, main-2 and so on that loses none of the user's `models`. The caller frees. */
static char *name_for(const cJSON *models, const cJSON *entry)
{
	char *name = g_strdup(ENTRY_NAME);

	for (int number = 2; json_has(models, name); number++) {
		if (is_replaced_by(json_get(models, name), entry))
			break;
		text_take(&name, g_strdup_printf(ENTRY_NAME "-%d", number));
	}
	return name;
}

/* Beside other models, the new one is used only if it is named as the worker. */
static cJSON *settings_for(const cJSON *entry, GError **err)
{
	g_autoptr(cJSON) own = config_read_user(err);

	if (!own)
		return NULL;

	const cJSON *models = json_get(own, "models");
	g_autofree char *name = name_for(models, entry);
	const int others = cJSON_GetArraySize(models) - json_has(models, name);
	cJSON *settings = cJSON_CreateObject();

	json_set_copy(cJSON_AddObjectToObject(settings, "models"), name, entry);
	if (others > 0)
		json_set_string(settings, "worker", name);
	return settings;
}

static bool save_model(const struct preset *preset, const cJSON *entry, struct reply *reply,
		       GError **err)
{
	const char *key = text_or(json_string(entry, "apiKeyEnv"), preset->key_variable);
	const char *model = text_or(json_string(entry, "model"), preset->model);
	g_autoptr(cJSON) settings = settings_for(entry, err);

	if (!settings || !save(settings, text_or(model, "the server"), reply, err))
		return false;
	if (json_has(settings, "worker"))
		reply_notice(reply, "it is the worker now, as '%s'; your other models are kept",
			     json_string(settings, "worker"));
	if (key && !exported(key))
		reply_notice(reply, "%s is not set; export your key in it and start dshboard again",
			     key);
	return true;
}

static bool list_models(const struct session *session, const cJSON *entry, struct reply *reply,
			GError **err)
{
	g_auto(GStrv) names = model_names(session, entry, err);

	if (names)
		offer_models(entry, names, reply);
	return names != NULL;
}

/* A server's only model is taken. Among several, a person chooses. */
static bool connect_unnamed_model(const struct session *session, const struct preset *preset,
				  cJSON *entry, struct reply *reply, GError **err)
{
	g_auto(GStrv) names = model_names(session, entry, preset->needs_model ? err : NULL);

	if (!names && preset->needs_model)
		return false;
	if (names && !names[1]) {
		json_set_string(entry, "model", names[0]);
	} else if (names && (preset->needs_model || session->actor == ACTOR_PERSON)) {
		offer_models(entry, names, reply);
		reply_notice(reply, "nothing is saved yet; name one of the models with --model");
		reply->status = ERR_USAGE;
		return true;
	}
	return save_model(preset, entry, reply, err);
}

static bool connect_model(const struct session *session, const struct preset *preset,
			  const cJSON *args, struct reply *reply, GError **err)
{
	g_autoptr(cJSON) entry = entry_of(preset, args, err);

	if (!entry)
		return false;
	if (json_bool(args, "list", false))
		return list_models(session, entry, reply, err);

	/* A local server that needs no name serves the one model that it was started with. */
	const bool has_one_model = preset->place == PRESET_LOCAL && !preset->needs_model;
	if (json_has(entry, "model") || preset->model || has_one_model)
		return save_model(preset, entry, reply, err);
	/* Azure lists the models that could be deployed, and not the deployments. */
	if (preset->place == PRESET_HOSTED)
		return fail(err, ERR_USAGE, "%s needs the name of your deployment in --model",
			    preset->title);
	return connect_unnamed_model(session, preset, entry, reply, err);
}

bool connect_run(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	g_autoptr(WorkerCatalog) catalog = catalog_new(session->workspace->config);
	const char *kind = json_string(args, "preset");
	const int index = text_index(kind, preset_names);

	if (!args->child) {
		offer_what_is_here(catalog, reply);
		return true;
	}
	if (json_string(args, "agent") && args->child->next)
		return fail(err, ERR_USAGE, "--agent takes no other argument beside it");
	if (json_string(args, "agent"))
		return connect_agent(catalog, json_string(args, "agent"), reply, err);
	if (index >= 0)
		return connect_model(session, preset_find(preset_names[index]), args, reply, err);
	if (kind && !args->child->next && json_has(catalog->agents, kind))
		return connect_agent(catalog, kind, reply, err);

	g_autofree char *names = text_join(preset_names, ", ");
	return fail(err, ERR_USAGE,
		    "name the kind of server, as in 'dshboard setup llama.cpp': one of %s", names);
}
