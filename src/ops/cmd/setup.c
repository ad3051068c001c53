/* Getting started: connecting a model, and the demo, which needs none. */
#include "ops/handlers.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "config/keys.h"
#include "git/git.h"
#include "model/preset.h"

static const struct preset *find_preset(const char *name, GError **err)
{
	const int index = text_index(name, preset_names);

	if (index >= 0)
		return preset_find(preset_names[index]);

	g_autofree char *names = text_join(preset_names, ", ");
	return fail_null(err, ERR_USAGE,
			 "name the kind of server, as in 'dshboard setup llama.cpp': one of %s",
			 names);
}

static bool setup(const struct session *session, const cJSON *args, struct reply *reply,
		  GError **err)
{
	const struct preset *preset = find_preset(json_string(args, "preset"), err);
	const char *url = json_string(args, "baseUrl");
	const char *model = json_string(args, "model");
	const char *key = json_string(args, "apiKeyEnv");
	g_autofree char *path = config_user_path("config.yaml");

	(void)session;
	if (!preset)
		return false;
	if (text_empty(url) && !preset->base_url)
		return fail(err, ERR_USAGE, "%s needs --url", preset->name);
	if (text_empty(model) && preset->needs_model)
		return fail(err, ERR_USAGE, "%s needs the model's name in --model", preset->name);
	if (key && !g_regex_match_simple("^([A-Z_][A-Z0-9_]*)?$", key, 0, 0))
		return fail(err, ERR_USAGE,
			    "--key-env takes the name of a variable, such as MY_API_KEY, and never "
			    "the key itself");

	g_autoptr(cJSON) settings = cJSON_CreateObject();
	cJSON *models = cJSON_CreateObject();
	json_set(models, "main",
		 json_object("preset", preset->name, "baseUrl", text_or(url, NULL), "model",
			     text_or(model, NULL), "apiKeyEnv", text_or(key, NULL), NULL));
	json_set(settings, "models", models);
	if (!config_append_user(settings, err))
		return false;
	key = text_or(key, preset->key_variable);
	g_string_printf(reply->text, "saved in %s; 'dshboard doctor' tests it\n", path);
	if (key && !g_getenv(key))
		reply_notice(reply, "%s is not set; export your key in it and start dshboard again",
			     key);
	return true;
}

static bool write_project(const char *root, GError **err)
{
	for (const struct embedded_file *file = embedded_files; file->name; file++) {
		if (!g_str_has_prefix(file->name, "demo/project/"))
			continue;
		g_autofree char *path =
			g_build_filename(root, file->name + strlen("demo/project/"), NULL);
		if (!g_file_set_contents(path, file->text, -1, err))
			return false;
	}
	const struct git git = { root };
	if (!git_ok(git_run(&git, err, "init", "--quiet", "--initial-branch=main", NULL)))
		return false;
	if (!git_ok(git_run(&git, err, "add", ".", NULL)))
		return false;
	return git_ok(git_run(&git, err, "-c", "user.name=dshboard", "-c",
			      "user.email=dshboard@localhost", "-c", "commit.gpgsign=false",
			      "commit", "--quiet", "--message",
			      "Add a program that averages numbers", NULL));
}

static bool demo(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	g_autofree char *root = g_dir_make_tmp("dshboard-demo-XXXXXX", err);

	(void)session, (void)args;
	if (!root || !write_project(root, err))
		return false;
	g_autoptr(Workspace) workspace = workspace_open(root, NULL, err);
	if (!workspace)
		return false;

	g_autoptr(cJSON) request = json_object("plan", embedded_text("demo/plan.yaml"), NULL);
	const struct session demo_session = { workspace, ACTOR_SCRIPT };
	g_auto(Reply) saved = { 0 };
	if (!op_call(op_find("plan"), &demo_session, request, &saved, err))
		return false;
	reply->json =
		json_object("open", workspace->root, "plan", json_string(saved.json, "id"), NULL);
	g_string_printf(reply->text, "%s\n", workspace->root);
	reply_notice(reply, "the demo is in %s; open it with: dshboard -C %s", workspace->root,
		     workspace->root);
	return true;
}

const struct op model_ops[] = {
	{ "setup", NULL, "Connect a model, by adding it to your own config",
	  ARGS({ "preset", ARG_TEXT, ARG_OPTIONAL, .value = "KIND", .choices = preset_names,
		 .help = "The kind of server" },
	       { "baseUrl", .flag = "url", .value = "URL",
		 .help = "Where it is, if not at the usual place" },
	       { "model", .flag = "model", .value = "NAME", .help = "The model's name there" },
	       { "apiKeyEnv", .flag = "key-env", .value = "VARIABLE",
		 .help = "The variable that holds the key" }),
	  .min_actor = ACTOR_SCRIPT, .run = setup },
	{ "demo", NULL,
	  "Open a scratch project with a plan to approve, watch and accept; it needs no model",
	  .min_actor = ACTOR_SCRIPT, .run = demo },
	{ 0 },
};
