#include "workcopy/copy_private.h"

#include "base/file.h"
#include "base/text.h"
#include "sandbox/boundary.h"
#include "sandbox/network/registry_hosts.h"
#include "workcopy/collect.h"
#include "workcopy/copy_git.h"
#include "workcopy/files.h"
#include "workcopy/fingerprint.h"
#include "workcopy/ignored.h"
#include "workcopy/lockfiles.h"

#define SETUP_BOUNDARY                                                                             \
	"the proposed setup command failed, and it reaches only the project's registries; to "     \
	"give it your whole network in later plans, put it in the configuration as 'setup'"

/* Copies with the same key hold the same files. Only a writable one has run the setup command. */
static char *cache_key(const struct copy *copy)
{
	g_autoptr(cJSON) key =
		json_object("tree", copy->order.tree, "head", copy->order.head, NULL);
	struct copy_setup setup = { .copy_ignored = copy->setup.copy_ignored };

	if (copy->order.use == COPY_TO_CHECK) {
		json_set_bool(key, "writable", true);
		setup.command = copy->setup.command;
	}
	copy_setup_add_to_json(&setup, key);
	json_set_int(key, "epoch", copy->order.epoch);
	return json_print(key);
}

static struct copy_dir *take_cached_dir(const struct copy *copy, int max_users)
{
	g_autofree char *key = cache_key(copy);

	return copy_dir_take(copy->pool, key, max_users);
}

/* Build state is that of one moment of the checkout, so a copy that gets any is never shared. */
static bool gets_build_state(const struct copy *copy)
{
	char *const *kinds = copy->setup.warm;

	if (!kinds || copy->order.use == COPY_TO_READ)
		return false;
	if (copy->order.use == COPY_TO_RUN)
		return *kinds || lockfiles_any_kept(copy->pool->workspace);
	return true;
}

struct copy *copy_new(struct copy_pool *pool, const struct copy_order *order)
{
	struct copy *copy = g_new(struct copy, 1);

	*copy = (struct copy){ .pool = pool,
			       .order = *order,
			       .setup = copy_setup_duplicate(order->copy_setup),
			       .checks = g_ptr_array_new_with_free_func(g_free) };

	const bool is_warm = gets_build_state(copy);
	if (is_warm && order->use == COPY_TO_RUN)
		copy->order.use = COPY_TO_CHECK;
	switch (copy->order.use) {
	case COPY_TO_READ:
		copy->dir = take_cached_dir(copy, G_MAXINT);
		break;
	case COPY_TO_RUN:
		if (!copy->setup.command && sandbox_has_layers(pool->sandbox)) {
			copy->dir = take_cached_dir(copy, G_MAXINT);
			break;
		}
		/*
		 * No layer takes this command's writes, so it has the files to itself, as checks
		 * do. The next command gets them if this one changes nothing.
		 */
		copy->order.use = COPY_TO_CHECK;
		copy->dir = take_cached_dir(copy, 1);
		break;
	case COPY_TO_CHECK:
		copy->dir = copy_dir_unshared(pool);
		break;
	case COPY_TO_WRITE:
		if (order->path)
			copy->dir = copy_dir_at(order->path);
		else
			copy->dir = copy_dir_of_writer(pool, order->name);
		break;
	}
	if (is_warm)
		copy->build_state = build_state_open(pool, copy->dir->path, copy->setup.warm);
	return copy;
}

static void forget_build_state(struct copy *copy)
{
	g_clear_pointer(&copy->build_state, build_state_free);
	g_clear_pointer(&copy->emptied, g_free);
	g_free(copy->outputs.withheld_because);
	g_clear_pointer(&copy->outputs.hidden, g_ptr_array_unref);
	g_clear_pointer(&copy->outputs.changed, g_hash_table_unref);
	g_clear_pointer(&copy->program_use, program_use_free);
	copy->outputs = (struct outputs_outcome){ 0 };
}

void copy_start_afresh(struct copy *copy)
{
	forget_build_state(copy);
	copy_dir_discard(copy->pool, copy->dir);
	copy->dir = copy_dir_unshared(copy->pool);
	copy->writes_since = 0;
	if (gets_build_state(copy))
		copy->build_state = build_state_open(copy->pool, copy->dir->path, copy->setup.warm);
}

void copy_discard(struct copy *copy)
{
	files_discard(copy->pool->repo, copy->dir->path);
	copy->dir->made = false;
	copy->dir->prepared = false;
}

/* Returns the folders in which a command's writes stay. The caller frees. */
static char **writable_folders(const struct copy_dir *dir)
{
	g_autofree char *upper = g_build_filename(dir->caches, "upper", NULL);

	return g_strdupv((char *[]){ dir->files, upper, NULL });
}

static bool is_untouched(const struct copy_dir *dir)
{
	if (!dir->fingerprint)
		return false;

	g_auto(GStrv) folders = writable_folders(dir);
	g_autofree char *now = fingerprint_read(folders);
	return text_is(now, dir->fingerprint);
}

void copy_free(struct copy *copy)
{
	if (!copy)
		return;
	shell_free(copy->shell);
	g_free(copy_take_passed_limit(copy));
	g_free(copy->limit_report);
	if (copy->order.use == COPY_TO_WRITE)
		copy_dir_free(copy->dir);
	else if (copy->order.use == COPY_TO_CHECK && !is_untouched(copy->dir))
		copy_dir_discard(copy->pool, copy->dir);
	else
		copy_dir_give_back(copy->pool, copy->dir);
	mount_list_free(copy->mounts);
	forget_build_state(copy);
	copy_setup_clear(&copy->setup);
	g_ptr_array_unref(copy->checks);
	g_strfreev(copy->announced);
	g_free(copy->doubt);
	g_free(copy);
}

static struct copy_git *start_git(const struct copy *copy, const char *tree)
{
	g_autofree char *path = copy_pool_new_path(copy->pool);
	const struct copy_git_order order = { .tree = tree,
					      .head = copy->order.head,
					      .staging = copy->order.staging,
					      .in_sandbox = copy->pool->workspace->config->sandbox,
					      .log = copy->order.log,
					      .cancel = copy->order.cancel };

	return copy_git_start(copy->pool->repo, path, &order);
}

static bool add_git_and_ignored(const struct copy *copy, struct copy_git *git, GError **err)
{
	if (!copy_git_install(git, copy->dir->path, err))
		return false;
	return ignored_copy_in(copy->pool->workspace->root, copy->dir->files,
			       copy->setup.copy_ignored, err);
}

/*
 * The setup command reaches more than the task, and runs the project's scripts. So unless the task
 * has the whole network, it runs on the user's own files, and what workers wrote is put in later.
 */
static char *tree_for_setup(const struct copy *copy, GError **err)
{
	if (copy->order.network.access == NETWORK_HOST)
		return g_strdup(copy->order.tree);
	return shadow_snapshot(copy->pool->repo, err);
}

/*
 * Runs the setup command, and then makes the files those of the copy's tree. A setup command that
 * fails is no error here. The commands that needed it will fail and say why.
 */
static bool run_setup(struct copy *copy, struct network_policy network, GError **err)
{
	g_auto(ExecResult) result = { 0 };

	if (!copy_run(copy, copy->setup.command, network, RUN_HERE, &result, err))
		return false;
	copy->setup_failed = !exec_passed(&result);
	if (result.exit.ending == ENDED_CANCELLED)
		return fail(err, ERR_FAILED, "stopped");
	if (result.passed_limit)
		return fail(err, ERR_FAILED, "the setup command was %s", result.passed_limit);
	return files_finish(copy->pool->repo, copy->dir->path, copy->order.tree, err);
}

/* A command that a person wrote may need anything that they reach. Ours only fetch packages. */
static struct network_policy network_for_setup(const struct copy *copy)
{
	if (!copy->setup.is_proposed)
		return (struct network_policy){ NETWORK_HOST };
	return network_union(copy->order.network, registry_hosts_find(copy->pool->workspace));
}

static bool make_files_with_setup(struct copy *copy, GError **err)
{
	const struct shadow_repo *repo = copy->pool->repo;
	g_autofree char *tree = tree_for_setup(copy, err);

	if (!tree)
		return false;

	g_autoptr(CopyGit) git = start_git(copy, tree);
	if (!files_start(repo, copy->dir->path, tree, err))
		return false;
	if (!add_git_and_ignored(copy, git, err))
		return false;
	if (copy->build_state && !copy_warm_up(copy, tree, err))
		return false;

	const struct network_policy network = network_for_setup(copy);
	if (!run_setup(copy, network, err))
		return false;
	copy->setup_may_need_network = copy->setup_failed && network.access != NETWORK_HOST;
	if (copy->setup_may_need_network)
		log_print(copy->order.log, LOG_NOTICE, SETUP_BOUNDARY);
	if (text_is(tree, copy->order.tree))
		return true;

	/* Only now does the copy have the worker's changes. */
	g_autoptr(Sources) sources = sources_compare(repo, copy->order.tree, NULL, err);
	if (!sources)
		return false;
	copy_doubt_stale_lockfile(copy, sources);
	/* A worker may have added packages, which the task's own hosts can bring. */
	if (network_allows_downloads(copy->order.network))
		return run_setup(copy, copy->order.network, err);
	return true;
}

static bool make_warm_files(struct copy *copy, GError **err)
{
	const char *path = copy->dir->path, *tree = copy->order.tree;

	if (!files_start(copy->pool->repo, path, tree, err) || !copy_warm_up(copy, tree, err))
		return false;
	return files_mark_made(path, tree, err);
}

/* This and prepare() need the directory's lock. Each does nothing the second time. */
static bool make_files(struct copy *copy, GError **err)
{
	struct copy_dir *dir = copy->dir;

	if (dir->made)
		return true;
	if (copy->build_state)
		build_state_forget(copy->build_state);
	if (copy->setup.command && copy->order.use != COPY_TO_READ)
		dir->made = make_files_with_setup(copy, err);
	else if (copy->build_state)
		dir->made = make_warm_files(copy, err);
	else
		dir->made = files_make(copy->pool->repo, dir->path, copy->order.tree, FILES_REUSED,
				       err);
	return dir->made;
}

static bool prepare(struct copy *copy, GError **err)
{
	struct copy_dir *dir = copy->dir;

	if (dir->prepared)
		return true;

	g_autofree char *mark = files_part(dir->path, COPY_PART_PREPARED);
	g_autoptr(CopyGit) git = start_git(copy, copy->order.tree);
	if (!make_files(copy, err) || !add_git_and_ignored(copy, git, err))
		return false;
	if (!file_save(mark, span_of(""), FILE_CACHED, err))
		return false;

	/* Without a fingerprint a writable copy is not used again, so a failed setup is run anew.
	 */
	const bool is_cached_and_writable = dir->key && copy->order.use == COPY_TO_CHECK;
	if (is_cached_and_writable && !copy->setup_failed) {
		g_auto(GStrv) folders = writable_folders(dir);
		dir->fingerprint = fingerprint_make(folders, mark);
	}
	dir->prepared = true;
	return true;
}

const char *copy_folder(struct copy *copy, GError **err)
{
	pthread_mutex_lock(&copy->dir->lock);
	const bool made = make_files(copy, err);
	pthread_mutex_unlock(&copy->dir->lock);
	if (!made)
		return NULL;
	return copy->dir->files;
}

/* What a reader's command writes must reach its own later commands and file tools, and no others.
 */
static void stop_sharing(struct copy *copy)
{
	copy_dir_give_back(copy->pool, copy->dir);
	copy->dir = copy_dir_unshared(copy->pool);
	copy->order.use = COPY_TO_CHECK;
	if (gets_build_state(copy))
		copy->build_state = build_state_open(copy->pool, copy->dir->path, copy->setup.warm);
}

bool copy_make_ready(struct copy *copy, GError **err)
{
	if (copy->order.use == COPY_TO_READ)
		stop_sharing(copy);
	pthread_mutex_lock(&copy->dir->lock);
	const bool prepared = prepare(copy, err);
	pthread_mutex_unlock(&copy->dir->lock);
	return prepared;
}

bool copy_prepare(struct copy *copy, struct sandbox_spec *spec, GError **err)
{
	if (!copy_make_ready(copy, err))
		return false;
	return copy_fill_spec(copy, spec, err);
}

bool copy_shell(struct copy *copy, const char *script, enum run_place where,
		struct exec_result *result, GError **err)
{
	if (!copy_make_ready(copy, err))
		return false;
	return copy_run(copy, script, copy->order.network, where, result, err);
}

char *copy_explain_failure(const struct copy *copy, const char *script,
			   const struct exec_result *result)
{
	char **ignored = copy->setup.warm ? copy->setup.warm : copy->setup.copy_ignored;
	const struct failed_command failed = { .script = script,
					       .output = result->output->str,
					       .network = copy->order.network,
					       .copy_ignored = ignored };

	/* Whatever the command missed may be something that the setup was to install. */
	if (copy->setup_may_need_network)
		return g_strdup(SETUP_BOUNDARY);
	return boundary_explain(copy->pool->sandbox, &failed);
}

const char *copy_layer_at(const struct copy *copy, const char *path)
{
	if (!copy->build_state)
		return NULL;
	return build_state_layer_at(copy->build_state, path);
}

GHashTable *copy_find_ignored(struct copy *copy, GError **err)
{
	if (!copy_folder(copy, err))
		return NULL;
	return collect_ignored(copy->pool->repo, copy->dir->path, copy->setup.copy_ignored,
			       copy->order.cancel, err);
}

char *copy_collect(struct copy *copy, GPtrArray *ignored, GError **err)
{
	if (!copy->dir->made)
		return g_strdup(copy->order.tree);
	return collect_tree(copy->pool->repo, copy->dir->path, copy->setup.copy_ignored, ignored,
			    err);
}
