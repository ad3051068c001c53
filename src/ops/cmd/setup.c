/* Getting started: connecting a model, and the demo, which needs none. */
#include "ops/handlers.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/text.h"
#include "config/keys.h"
#include "git/git.h"
#include "ops/cmd/connect.h"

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
	{ "setup", NULL,
	  "Connect a model or an agent in your own config; alone, it offers those that are here",
	  ARGS({ "preset", ARG_TEXT, ARG_OPTIONAL, .value = "KIND", .choices = preset_names,
		 .help = "The kind of server" },
	       { "baseUrl", .flag = "url", .value = "URL",
		 .help = "Where it is, if not at the usual place" },
	       { "model", .flag = "model", .value = "NAME", .help = "The model's name there" },
	       { "apiKeyEnv", .flag = "key-env", .value = "VARIABLE",
		 .help = "The variable that holds the key" },
	       { "list", ARG_FLAG, .flag = "list",
		 .help = "List the server's models to choose from" },
	       { "agent", .flag = "agent", .value = "NAME",
		 .help = "Make this agent the worker instead" }),
	  .min_actor = ACTOR_SCRIPT, .run = connect_run },
	{ "demo", NULL,
	  "Open a scratch project with a plan to approve, watch and accept; it needs no model",
	  .min_actor = ACTOR_SCRIPT, .run = demo },
	{ 0 },
};
