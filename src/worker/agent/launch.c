#include "worker/agent/launch.h"

#include "base/file.h"
#include "base/text.h"
#include "sandbox/mount_program.h"
#include "worker/agent/home.h"

#include <sys/random.h>

struct agent_launch {
	const struct worker_context *work;
	const char *brief;
	char *program; /* NULL for one of the project's own */
	GStrvBuilder *argv, *mounts;
};

const char *agent_launch_root(const struct worker_context *work)
{
	return work->workspace->config->sandbox ? work->workspace->root
						: copy_folder(work->copy, NULL);
}

static bool add_file(const struct agent_launch *q, const char *name, const char *text, GError **err)
{
	const struct workspace *w = q->work->workspace;
	g_autofree char *home = agent_home_path(w, q->work->conversation_path);
	g_autofree char *path = g_build_filename(home, name, NULL);
	g_autofree char *inside = g_build_filename("/run/dshboard", name, NULL);

	g_strv_builder_add_many(q->mounts, "--ro-bind", path, inside, NULL);
	g_strv_builder_add(q->argv, w->config->sandbox ? inside : path);
	return file_save(path, span_of(text_or(text, "")), FILE_CACHED, err);
}

static bool add_patch(const struct agent_launch *q, GError **err)
{
	g_autoptr(GString) text = g_string_new(json_string(q->work->agent, "patch"));
	g_autoptr(GString) quoted = g_string_new(NULL);
	g_autofree char *package = program_package(q->work->pool->sandbox,
						   text_or(q->program, agent_launch_root(q->work)));

	json_append_string(quoted, package);
	g_string_replace(text, "{package}", g_string_truncate(quoted, quoted->len - 1)->str + 1, 0);
	return add_file(q, "patch.yml", text->str, err);
}

/* As in [node, ~/agent/main.js], an argument may be the real program. */
static bool add_argument(const struct agent_launch *q, const char *given, GError **err)
{
	g_autofree char *path =
		g_str_has_prefix(given, "~/") ? file_expand(given, "/") : g_strdup(given);

	if (text_is(given, AGENT_LAUNCH_BRIEF))
		return add_file(q, "brief.md", q->brief, err);
	if (text_is(given, "{patch}"))
		return add_patch(q, err);
	if (g_path_is_absolute(path) && g_file_test(path, G_FILE_TEST_IS_REGULAR))
		program_show(q->work->pool->sandbox, path, q->mounts);
	g_strv_builder_add(q->argv, path);
	return true;
}

static bool add_command(struct agent_launch *q, GError **err)
{
	const cJSON *first = catalog_agent_argv(q->work->agent)->child;

	if (!catalog_find_agent(q->work->agent, &q->program, err))
		return false;
	if (q->program)
		program_show(q->work->pool->sandbox, q->program, q->mounts);
	g_strv_builder_add(q->argv, text_or(q->program, first->valuestring));
	for (const cJSON *argument = first->next; argument; argument = argument->next)
		if (!add_argument(q, argument->valuestring, err))
			return false;
	return true;
}

static bool add_readable(const struct agent_launch *q, GError **err)
{
	const cJSON *item;

	cJSON_ArrayForEach(item, json_get(q->work->agent, "readable")) {
		g_autofree char *path = file_expand(item->valuestring, q->work->workspace->root);
		if (sandbox_forbids(q->work->pool->sandbox, path))
			return fail(err, ERR_FAILED,
				    "%s cannot be readable for an agent; name only the folders "
				    "that it needs",
				    path);
		g_strv_builder_add_many(q->mounts, "--ro-bind-try", path, path, NULL);
	}
	return true;
}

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
	return g_getenv(item) ? g_strconcat(item, "=", g_getenv(item), NULL) : NULL;
}

/* Without mounts, only another HOME keeps the agent to its copies. */
static char **environment(const struct worker_context *work)
{
	g_autoptr(GStrvBuilder) env = g_strv_builder_new();
	const cJSON *item;

	if (!work->workspace->config->sandbox && json_has(work->agent, "writable")) {
		g_autofree char *home = agent_home_files(work);
		g_autofree char *pair = g_strconcat("HOME=", home, NULL);
		g_strv_builder_add(env, pair);
	}
	cJSON_ArrayForEach(item, json_get(work->agent, "env")) {
		g_autofree char *pair = variable_of(item->valuestring);
		if (pair)
			g_strv_builder_add(env, pair);
	}
	return g_strv_builder_end(env);
}

bool agent_launch_prepare(const struct worker_context *work, const char *brief,
			  struct sandbox_command *launch, GError **err)
{
	g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
	g_autoptr(GStrvBuilder) binds = g_strv_builder_new();
	struct agent_launch q = { work, brief, NULL, arguments, binds };
	struct sandbox_spec request = {
		.network =
			network_union(work->spec->network,
				      network_from_flag(json_bool(work->agent, "network", false))),
		.launched = true
	};
	const bool ready = copy_prepare(work->copy, &request, err) &&
			   agent_home_prepare(work, binds, err) && add_command(&q, err) &&
			   add_readable(&q, err);

	g_free(q.program);
	if (!ready)
		return false;
	g_auto(GStrv) argv = g_strv_builder_end(arguments);
	g_auto(GStrv) mounts = g_strv_builder_end(binds);
	g_auto(GStrv) env = environment(work);
	request.argv = text_list(argv);
	request.mounts = text_list(mounts);
	request.env = text_list(env);
	sandbox_prepare(work->pool->sandbox, &request, launch);
	return true;
}
