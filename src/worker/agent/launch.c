#include "worker/agent/launch.h"

#include "base/file.h"
#include "base/text.h"
#include "sandbox/mount_program.h"
#include "worker/agent/home.h"
#include "worker/agent/tool_server.h"
#include "worker/agent/user_setup.h"

#include <sys/random.h>

struct agent_launch {
	const struct worker_context *work;
	const char *brief;
	char *program; /* NULL for a program that is in the project */
	GStrvBuilder *argv;
	struct mount_list *mounts;
};

const char *agent_launch_root(const struct worker_context *work)
{
	if (work->workspace->config->sandbox)
		return work->workspace->root;
	return copy_folder(work->copy, NULL);
}

/* Saves `text` in the agent's home, and adds the path at which the agent sees it as an argument. */
static bool add_file(const struct agent_launch *launch, const char *name, const char *text,
		     GError **err)
{
	const struct workspace *workspace = launch->work->workspace;
	g_autofree char *home = agent_home_path(workspace, launch->work->conversation_path);
	g_autofree char *path = g_build_filename(home, name, NULL);
	g_autofree char *inside = g_build_filename("/run/dshboard", name, NULL);

	mount_list_add(launch->mounts, (struct mount){ MOUNT_READ_ONLY, path, inside });
	g_strv_builder_add(launch->argv, workspace->config->sandbox ? inside : path);
	return file_save(path, span_of(text_or(text, "")), FILE_CACHED, err);
}

static bool add_patch(const struct agent_launch *launch, GError **err)
{
	g_autoptr(GString) text = g_string_new(json_string(launch->work->agent, "patch"));
	g_autoptr(GString) quoted = g_string_new(NULL);
	g_autofree char *package =
		program_package(launch->work->pool->sandbox,
				text_or(launch->program, agent_launch_root(launch->work)));

	json_append_string(quoted, package);
	/* The patch has its own quotes around the placeholder, so only the escapes are wanted. */
	g_autofree char *escaped = g_strndup(quoted->str + 1, quoted->len - 2);
	g_string_replace(text, "{package}", escaped, 0);
	return add_file(launch, "patch.yml", text->str, err);
}

/* As in [node, ~/agent/main.js], an argument may be the real program. */
static bool add_argument(const struct agent_launch *launch, const char *given, GError **err)
{
	g_autofree char *path =
		g_str_has_prefix(given, "~/") ? file_expand(given, "/") : g_strdup(given);

	if (text_is(given, AGENT_LAUNCH_BRIEF))
		return add_file(launch, "brief.md", launch->brief, err);
	if (text_is(given, "{patch}"))
		return add_patch(launch, err);
	if (g_path_is_absolute(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
		program_show(launch->work->pool->sandbox, path, launch->mounts);
	g_strv_builder_add(launch->argv, path);
	return true;
}

static bool add_command(struct agent_launch *launch, GError **err)
{
	const cJSON *first = catalog_agent_argv(launch->work->agent)->child;

	if (!catalog_find_agent(launch->work->agent, &launch->program, err))
		return false;
	if (launch->program)
		program_show(launch->work->pool->sandbox, launch->program, launch->mounts);
	g_strv_builder_add(launch->argv, text_or(launch->program, first->valuestring));
	for (const cJSON *argument = first->next; argument; argument = argument->next)
		if (!add_argument(launch, argument->valuestring, err))
			return false;
	return true;
}

static bool add_readable(const struct agent_launch *launch, GError **err)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, json_get(launch->work->agent, "readable")) {
		g_autofree char *path =
			file_expand(item->valuestring, launch->work->workspace->root);
		if (sandbox_forbids(launch->work->pool->sandbox, path))
			return fail(err, ERR_FAILED,
				    "%s cannot be readable for an agent; name only the folders "
				    "that it needs",
				    path);
		mount_list_add(launch->mounts,
			       (struct mount){ MOUNT_READ_ONLY_IF_PRESENT, path, path });
	}
	return true;
}

/* Turns an item of `env` into NAME=value. Returns NULL for a bare name that is not set. */
static char *variable_of(const char *item)
{
	guchar noise[16];

	if (g_str_has_suffix(item, "={random}")) {
		if (getentropy(noise, sizeof(noise)) != 0)
			g_error("no random numbers");
		g_autofree char *value =
			g_compute_checksum_for_data(G_CHECKSUM_SHA256, noise, sizeof(noise));
		return g_strdup_printf("%.*s=%s", (int)strcspn(item, "="), item, value);
	}
	if (strchr(item, '='))
		return g_strdup(item);
	if (!g_getenv(item))
		return NULL;
	return g_strconcat(item, "=", g_getenv(item), NULL);
}

static void add_variables(const struct worker_context *work, GStrvBuilder *env)
{
	const cJSON *item;

	/* With the sandbox off nothing is mounted, so HOME must lead the agent to its copies. */
	if (!work->workspace->config->sandbox && json_has(work->agent, "writable")) {
		g_autofree char *home = agent_home_files(work);
		g_autofree char *pair = g_strconcat("HOME=", home, NULL);
		g_strv_builder_add(env, pair);
	}
	if (work->workspace->config->sandbox)
		cJSON_ArrayForEach(item, json_get(work->agent, "envInSandbox"))
			g_strv_builder_add(env, item->valuestring);
	cJSON_ArrayForEach(item, json_get(work->agent, "env")) {
		g_autofree char *pair = variable_of(item->valuestring);
		if (pair)
			g_strv_builder_add(env, pair);
	}
}

/* An agent shares its sandbox with its commands, so each reaches what the other does. */
static struct network_policy network_of_job(const struct worker_context *work)
{
	struct network_policy network =
		network_union(work->spec->network, credentials_network(work->agent));

	network.job = network_job_name(work->spec->id, work->spec->created_at);
	return network;
}

bool agent_launch_start(const struct worker_context *work, const char *brief,
			struct credentials *credentials, struct started_program *started,
			GError **err)
{
	g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
	g_autoptr(GStrvBuilder) variables = g_strv_builder_new();
	g_autoptr(MountList) mounts = mount_list_new();
	struct agent_launch launch = {
		.work = work, .brief = brief, .argv = arguments, .mounts = mounts
	};
	/* The toolbox's socket cannot be reached from another machine. */
	struct sandbox_spec spec = { .network = network_of_job(work),
				     .use_launcher = !work->toolbox,
				     .mounts = mounts };

	if (!copy_prepare(work->copy, &spec, err) ||
	    !agent_home_prepare(work, text_list(credentials->secrets), mounts, err))
		return false;

	const bool added = add_command(&launch, err);
	g_clear_pointer(&launch.program, g_free);
	if (!added || !add_readable(&launch, err) || !credentials_install(credentials, err))
		return false;
	if (credentials->relay)
		spec.scheduler_port = relay_port(credentials->relay);
	add_variables(work, variables);
	if (work->toolbox)
		tool_server_show(work, mounts, variables);

	g_auto(GStrv) argv = g_strv_builder_end(arguments);
	g_auto(GStrv) env = credentials_variables(credentials, g_strv_builder_end(variables));
	spec.argv = text_list(argv);
	spec.env = text_list(env);
	user_setup_pass_on(work, &spec, mounts);
	return start_in_sandbox(work->pool->sandbox, spec, work->cancel, started, err);
}
