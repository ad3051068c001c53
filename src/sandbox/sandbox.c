#include "sandbox/sandbox.h"

#include "base/file.h"
#include "base/text.h"
#include "sandbox/bwrap.h"
#include "sandbox/environment.h"
#include "sandbox/host_view.h"

#include <pthread.h>

/* Not every file system can be a layer, and fewer still can be the upper one. */
enum layer_support {
	LAYERS_NOT_TRIED,
	LAYERS_NONE,
	LAYERS_TEMPORARY, /* only MOUNT_LAYERED works */
	LAYERS_KEPT,
};

struct sandbox {
	const struct workspace *workspace;
	struct host_view *host;
	pthread_mutex_t lock; /* for what follows */
	enum layer_support layers;
};

bool sandbox_forbids(const struct sandbox *sandbox, const char *path)
{
	return host_view_forbids(sandbox->host, path);
}

bool sandbox_shows(const struct sandbox *sandbox, const char *path)
{
	return host_view_shows(sandbox->host, path);
}

/* The user's own cache is never written: it is a lower layer, is read-only, or is replaced. */
static void add_cache_mount(struct sandbox *sandbox, const struct sandbox_spec *spec,
			    const char *cache, struct mount_list *mounts)
{
	const bool exists = g_file_test(cache, G_FILE_TEST_IS_DIR);
	const bool layered = exists && sandbox_keeps_layers(sandbox);
	const bool keeps_writes = spec->caches && (layered || spec->fills_caches);

	if (!keeps_writes) {
		if (layered)
			mount_list_add(mounts, (struct mount){ MOUNT_LAYERED, cache, cache });
		else if (exists)
			mount_list_add(mounts, (struct mount){ MOUNT_READ_ONLY, cache, cache });
		return;
	}

	g_autofree char *upper = g_build_filename(spec->caches, "upper", cache, NULL);
	g_autofree char *work = g_build_filename(spec->caches, "work", cache, NULL);
	file_make_folder(upper, 0700, NULL);
	file_make_folder(work, 0700, NULL);
	if (layered)
		mount_list_add(mounts,
			       (struct mount){ MOUNT_LAYERED_KEPT, cache, cache, upper, work });
	else
		mount_list_add(mounts, (struct mount){ MOUNT_WRITABLE, upper, cache });
}

static void add_sandbox_arguments(struct sandbox *sandbox, const struct sandbox_spec *spec,
				  GStrvBuilder *argv)
{
	const GPtrArray *caches = host_view_caches(sandbox->host);
	const bool may_build = spec->files && spec->files_mount != MOUNT_READ_ONLY;
	g_autoptr(MountList) mounts = mount_list_new();
	const char *start_folder = NULL;

	host_view_add_mounts(sandbox->host, spec->network, mounts);
	if (may_build)
		for (guint i = 0; i < caches->len; i++)
			add_cache_mount(sandbox, spec, caches->pdata[i], mounts);
	if (spec->mounts)
		mount_list_add_all(mounts, spec->mounts);
	if (spec->files) {
		start_folder = sandbox->workspace->root;
		mount_list_add(mounts,
			       (struct mount){ spec->files_mount, spec->files, start_folder });
	}
	if (spec->mounts_in_files)
		mount_list_add_all(mounts, spec->mounts_in_files);
	bwrap_add_arguments(argv, mounts, spec->network, start_folder);
}

/* Returns false if no launcher is configured. */
static bool add_launcher(const struct config *config, GStrvBuilder *argv)
{
	g_auto(GStrv) launcher = json_texts(json_get(config->tree, "launcher"));

	if (!*launcher)
		return false;
	g_strv_builder_addv(argv, (const char **)launcher);
	g_strv_builder_add_many(argv, "/bin/sh", "-c", PROCESS_MARK, "sh", NULL);
	return true;
}

void sandbox_prepare(struct sandbox *sandbox, const struct sandbox_spec *spec,
		     struct sandbox_command *command)
{
	const struct config *config = sandbox->workspace->config;
	g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
	bool has_launcher = false;

	if (spec->use_launcher)
		has_launcher = add_launcher(config, argv);
	if (config->sandbox)
		add_sandbox_arguments(sandbox, spec, argv);
	g_strv_builder_addv(argv, (const char **)spec->argv);
	*command = (struct sandbox_command){
		.argv = g_strv_builder_end(argv),
		.env = sandbox_environment(config, spec, has_launcher),
		.dir = config->sandbox ? "/" : spec->files,
		.queued = has_launcher,
	};
}

void sandbox_command_clear(struct sandbox_command *command)
{
	g_strfreev(command->argv);
	g_strfreev(command->env);
	*command = (struct sandbox_command){ 0 };
}

/* Runs a command that does nothing, to see whether the sandbox starts with these mounts. */
static bool try_to_start(struct sandbox *sandbox, const struct mount_list *mounts, GError **err)
{
	const char *const argv[] = { "/bin/sh", "-c", ":", NULL };
	g_auto(SandboxCommand) sandboxed = { 0 };
	g_autoptr(GString) errors = g_string_new(NULL);
	struct exit exit;

	sandbox_prepare(sandbox, &(struct sandbox_spec){ .argv = argv, .mounts = mounts },
			&sandboxed);
	const struct command command = { .argv = text_list(sandboxed.argv),
					 .dir = sandboxed.dir,
					 .env = text_list(sandboxed.env),
					 .errors = errors };
	if (!process_run(&command, &exit, err))
		return false;
	if (exit.status != 0)
		return fail(err, ERR_FAILED, "%s", g_strstrip(errors->str));
	return true;
}

static bool starts_with_mount(struct sandbox *sandbox, struct mount mount)
{
	g_autoptr(MountList) mounts = mount_list_new();

	mount_list_add(mounts, mount);
	return try_to_start(sandbox, mounts, NULL);
}

static enum layer_support try_layers_in(struct sandbox *sandbox, const char *folder)
{
	g_autofree char *lower = g_build_filename(folder, "lower", NULL);
	g_autofree char *upper = g_build_filename(folder, "upper", NULL);
	g_autofree char *work = g_build_filename(folder, "work", NULL);

	if (!file_make_folder(lower, 0700, NULL) || !file_make_folder(upper, 0700, NULL) ||
	    !file_make_folder(work, 0700, NULL))
		return LAYERS_NONE;
	if (starts_with_mount(sandbox,
			      (struct mount){ MOUNT_LAYERED_KEPT, lower, "/run", upper, work }))
		return LAYERS_KEPT;
	if (starts_with_mount(sandbox, (struct mount){ MOUNT_LAYERED, lower, "/run" }))
		return LAYERS_TEMPORARY;
	return LAYERS_NONE;
}

static enum layer_support try_layers(struct sandbox *sandbox)
{
	const struct workspace *workspace = sandbox->workspace;
	g_autofree char *folder = workspace_path(workspace, "trial-XXXXXX");

	if (!workspace->config->sandbox)
		return LAYERS_NONE;
	if (!file_make_folder(workspace->state, 0700, NULL) || !g_mkdtemp(folder))
		return LAYERS_NONE;

	const enum layer_support support = try_layers_in(sandbox, folder);
	file_remove_tree(folder);
	return support;
}

static enum layer_support layer_support(struct sandbox *sandbox)
{
	pthread_mutex_lock(&sandbox->lock);
	if (sandbox->layers == LAYERS_NOT_TRIED)
		sandbox->layers = try_layers(sandbox);
	const enum layer_support support = sandbox->layers;
	pthread_mutex_unlock(&sandbox->lock);
	return support;
}

bool sandbox_has_layers(struct sandbox *sandbox)
{
	return layer_support(sandbox) != LAYERS_NONE;
}

bool sandbox_keeps_layers(struct sandbox *sandbox)
{
	return layer_support(sandbox) == LAYERS_KEPT;
}

struct sandbox *sandbox_new(const struct shadow_repo *repo, GError **err)
{
	struct sandbox *sandbox = g_new(struct sandbox, 1);
	g_autoptr(GError) error = NULL;

	*sandbox = (struct sandbox){ .workspace = repo->workspace, .host = host_view_new(repo) };
	pthread_mutex_init(&sandbox->lock, NULL);
	if (!repo->workspace->config->sandbox || try_to_start(sandbox, NULL, &error))
		return sandbox;
	sandbox_free(sandbox);
	return fail_null(
		err, ERR_WAITING,
		"the sandbox cannot start (%s). Install bubblewrap and allow unprivileged user "
		"namespaces; dshboard-safety(7) has the steps",
		error->message);
}

void sandbox_free(struct sandbox *sandbox)
{
	if (!sandbox)
		return;
	host_view_free(sandbox->host);
	pthread_mutex_destroy(&sandbox->lock);
	g_free(sandbox);
}
