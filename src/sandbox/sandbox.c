#include "sandbox/sandbox.h"

#include "base/file.h"
#include "base/text.h"
#include "sandbox/bwrap.h"
#include "sandbox/caches.h"
#include "sandbox/environment.h"
#include "sandbox/host_view.h"
#include "sandbox/layer.h"
#include "sandbox/layer_mounter.h"
#include "sandbox/limits/watcher.h"
#include "sandbox/network/gateway_command.h"
#include "sandbox/registries.h"
#include "sandbox/trial_note.h"

#include <pthread.h>

#define MOST_RENEWALS 5
#define LAYER_PLACE ".mounts" /* beside the state folders; it stays empty, so they share it */

/* Not every file system can be a layer, and fewer still can be the upper one. */
enum layer_support {
	LAYERS_NOT_TRIED,
	LAYERS_NONE,
	LAYERS_TEMPORARY, /* only MOUNT_LAYERED works */
	LAYERS_KEPT,
};

struct sandbox {
	const struct workspace *workspace;
	const struct shadow_repo *repo;
	struct host_view host;
	char **common_env;
	char *layer_place; /* as in layer_mounter.h; NULL if bubblewrap has to mount the layers */

	/* The rest is found out when it is first needed. */
	pthread_mutex_t lock;
	enum layer_support layers;
	struct cache_list *caches;
	struct mount_list *registries;
};

const struct shadow_repo *sandbox_repo(const struct sandbox *sandbox)
{
	return sandbox->repo;
}

const struct visible *sandbox_visible(const struct sandbox *sandbox)
{
	return sandbox->host.always;
}

bool sandbox_forbids(const struct sandbox *sandbox, const char *path)
{
	return visible_forbids(sandbox->host.always, path);
}

/* The caches depend on the first snapshot, which is made while the sandbox is tried. */
static const struct cache_list *caches_of(struct sandbox *sandbox)
{
	pthread_mutex_lock(&sandbox->lock);
	if (!sandbox->caches)
		sandbox->caches = caches_find(sandbox->repo, sandbox->host.always);
	pthread_mutex_unlock(&sandbox->lock);
	return sandbox->caches;
}

bool sandbox_shows(struct sandbox *sandbox, const char *path, struct network_policy network)
{
	const struct host_view *host = &sandbox->host;

	if (caches_have(caches_of(sandbox), path))
		return true;
	if (visible_hides(host->always, path))
		return false;
	return visible_has(network_reaches_hosts(network) ? host->with_network : host->always,
			   path);
}

bool sandbox_passes(const struct sandbox *sandbox, const char *name, struct network_policy network)
{
	const struct sandbox_spec spec = { .network = network };
	g_auto(GStrv) env = environment_of_command(sandbox->workspace->config, sandbox->common_env,
						   &spec, false);

	return g_environ_getenv(env, name) != NULL;
}

static void add_cache_mounts(struct sandbox *sandbox, const struct sandbox_spec *spec,
			     struct mount_list *mounts)
{
	const struct cache_list *caches = caches_of(sandbox);
	const struct cache_use use = {
		.folder = spec->caches,
		.downloads = spec->fills_caches,
		.layered = caches_any_exists(caches) && sandbox_keeps_layers(sandbox),
	};

	caches_add_mounts(caches, &use, mounts);
}

/* These write files in the state folder, which only trying the sandbox should not do. */
static const struct mount_list *registry_mounts(struct sandbox *sandbox)
{
	pthread_mutex_lock(&sandbox->lock);
	if (!sandbox->registries) {
		sandbox->registries = mount_list_new();
		registries_add_mounts(sandbox->workspace, sandbox->host.always,
				      sandbox->registries);
	}
	pthread_mutex_unlock(&sandbox->lock);
	return sandbox->registries;
}

static void clear_work_folders(const struct mount_list *mounts)
{
	for (size_t i = 0; i < mount_list_count(mounts); i++)
		if (mount_list_at(mounts, i)->kind == MOUNT_LAYERED_KEPT)
			layer_clear_work(mount_list_at(mounts, i)->work);
}

static void add_watcher(const struct config *config, const struct sandbox_spec *spec,
			const struct mount_list *mounts, bool has_launcher, GStrvBuilder *argv)
{
	/* The short name holds when our file has been replaced, but a launcher needs the path. */
	g_autofree char *self = has_launcher ? process_self() : g_strdup("/proc/self/exe");
	g_auto(LimitOrder) order = { .memory_mb = config->max_memory_mb,
				     .processes = config->max_processes,
				     .disk_mb = config->max_disk_mb,
				     .since = spec->writes_since,
				     .report = spec->limit_report };

	limit_order_find_folders(&order, mounts);
	g_strv_builder_add_many(argv, self, WATCHER_OPTION, NULL);
	limit_order_add_arguments(&order, argv);
}

static enum bwrap_network bwrap_network_for(const struct gateway_need *need)
{
	if (need->network.access == NETWORK_HOST)
		return BWRAP_NETWORK_SHARED;
	if (gateway_enters_sandbox(need))
		return BWRAP_NETWORK_SERVED;
	return BWRAP_NETWORK_OWN;
}

static void add_sandbox_arguments(struct sandbox *sandbox, const struct sandbox_spec *spec,
				  const struct gateway_need *need, GStrvBuilder *argv)
{
	const bool may_build = spec->files && spec->files_mount != MOUNT_READ_ONLY;
	g_autoptr(MountList) mounts = mount_list_new();
	const char *start_folder = NULL;

	host_view_add_mounts(&sandbox->host, spec->network, mounts);
	if (may_build) {
		add_cache_mounts(sandbox, spec, mounts);
		mount_list_add_all(mounts, registry_mounts(sandbox));
	}
	if (spec->mounts)
		mount_list_add_all(mounts, spec->mounts);
	if (spec->files) {
		start_folder = sandbox->workspace->root;
		mount_list_add(mounts,
			       (struct mount){ spec->files_mount, spec->files, start_folder });
	}
	if (spec->mounts_in_files)
		mount_list_add_all(mounts, spec->mounts_in_files);
	clear_work_folders(mounts);

	add_watcher(sandbox->workspace->config, spec, mounts, need->has_launcher, argv);

	g_autoptr(MountList) rest = layer_mounter_add_arguments(argv, sandbox->layer_place, mounts);
	bwrap_add_arguments(argv, rest, bwrap_network_for(need), start_folder);
}

void sandbox_prepare(struct sandbox *sandbox, const struct sandbox_spec *spec,
		     struct sandbox_command *command)
{
	const struct config *config = sandbox->workspace->config;
	g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
	g_auto(GStrv) launcher = json_texts(json_get(config->tree, "launcher"));
	const bool has_launcher = spec->use_launcher && *launcher;
	const struct gateway_need need = { sandbox->workspace, spec->network, spec->scheduler_port,
					   has_launcher };

	if (has_launcher) {
		gateway_add_before_launcher(&need, argv);
		g_strv_builder_addv(argv, (const char **)launcher);
		g_strv_builder_add_many(argv, "/bin/sh", "-c", PROCESS_MARK, "sh", NULL);
	}
	gateway_add_after_launcher(&need, argv);
	if (config->sandbox)
		add_sandbox_arguments(sandbox, spec, &need, argv);
	g_strv_builder_addv(argv, (const char **)spec->argv);

	char **env = environment_of_command(config, sandbox->common_env, spec, has_launcher);
	*command = (struct sandbox_command){
		.argv = g_strv_builder_end(argv),
		.env = gateway_set_variables(&need, env),
		.dir = config->sandbox ? "/" : spec->files,
		.queued = has_launcher,
	};
}

bool sandbox_renew(struct sandbox *sandbox, const struct sandbox_spec *spec,
		   struct sandbox_command *command)
{
	trial_note_remove(sandbox->workspace);
	if (command->renewals >= MOST_RENEWALS)
		return false;

	g_auto(SandboxCommand) failed = *command;
	sandbox_prepare(sandbox, spec, command);
	command->renewals = failed.renewals + 1;
	return !g_strv_equal(text_list(failed.argv), text_list(command->argv));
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
	const struct sandbox_spec spec = { .argv = argv, .mounts = mounts };
	g_auto(SandboxCommand) sandboxed = { 0 };
	g_autoptr(GString) errors = g_string_new(NULL);
	struct exit exit;

	sandbox_prepare(sandbox, &spec, &sandboxed);
	do {
		const struct command command = { .argv = text_list(sandboxed.argv),
						 .dir = sandboxed.dir,
						 .env = text_list(sandboxed.env),
						 .errors = g_string_truncate(errors, 0) };
		if (!process_run(&command, &exit, err))
			return false;
		if (exit.status == 0)
			return true;
	} while (sandbox_renew(sandbox, &spec, &sandboxed));
	return fail(err, ERR_FAILED, "%s", g_strstrip(errors->str));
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

/* As in a trial, this is done while the snapshot is made, and before anyone asks what is hidden. */
static void find_hidden_paths(const struct sandbox *sandbox)
{
	g_autoptr(MountList) mounts = mount_list_new();

	visible_add_mounts(sandbox->host.always, mounts);
}

static enum layer_support recall_or_try_layers(struct sandbox *sandbox)
{
	if (trial_note_holds(sandbox->workspace)) {
		find_hidden_paths(sandbox);
		return LAYERS_KEPT;
	}

	const enum layer_support support = try_layers(sandbox);
	if (support == LAYERS_KEPT)
		trial_note_write(sandbox->workspace);
	return support;
}

/* Where this works, it is the only trial that is needed. */
static bool starts_with_own_layers(struct sandbox *sandbox)
{
	const struct workspace *workspace = sandbox->workspace;
	g_auto(GStrv) launcher = json_texts(json_get(workspace->config->tree, "launcher"));

	if (*launcher)
		return false;

	g_autofree char *states = g_path_get_dirname(workspace->state);
	sandbox->layer_place = g_build_filename(states, LAYER_PLACE, NULL);
	if (file_make_folder(sandbox->layer_place, 0700, NULL))
		sandbox->layers = recall_or_try_layers(sandbox);
	if (sandbox->layers == LAYERS_KEPT || sandbox->layers == LAYERS_TEMPORARY)
		return true;
	sandbox->layers = LAYERS_NOT_TRIED;
	g_clear_pointer(&sandbox->layer_place, g_free);
	return false;
}

struct sandbox *sandbox_new(const struct shadow_repo *repo, GError **err)
{
	struct sandbox *sandbox = g_new(struct sandbox, 1);
	g_autoptr(GError) error = NULL;

	*sandbox = (struct sandbox){ .workspace = repo->workspace,
				     .repo = repo,
				     .common_env = environment_common(repo->workspace->config) };
	host_view_init(&sandbox->host, repo);
	pthread_mutex_init(&sandbox->lock, NULL);
	if (!repo->workspace->config->sandbox)
		return sandbox;
	if (starts_with_own_layers(sandbox) || try_to_start(sandbox, NULL, &error))
		return sandbox;
	sandbox_free(sandbox);

	g_autofree char *remedy = bwrap_remedy();
	return fail_null(err, ERR_WAITING, "the sandbox cannot start (%s). %s", error->message,
			 remedy);
}

void sandbox_free(struct sandbox *sandbox)
{
	if (!sandbox)
		return;
	caches_free(sandbox->caches);
	host_view_clear(&sandbox->host);
	g_clear_pointer(&sandbox->registries, mount_list_free);
	g_strfreev(sandbox->common_env);
	g_free(sandbox->layer_place);
	pthread_mutex_destroy(&sandbox->lock);
	g_free(sandbox);
}
