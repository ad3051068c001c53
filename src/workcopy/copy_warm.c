/* Makes a copy warm: decides which build state it gets, and installs what its lockfiles need. */
#include "workcopy/copy_private.h"

#include "base/file.h"
#include "base/text.h"
#include "workcopy/files.h"
#include "workcopy/hazards/generators.h"
#include "workcopy/hazards/hazards.h"
#include "workcopy/lockfiles.h"

void copy_set_doubt(struct copy *copy, const char *format, ...)
{
	va_list args;

	if (copy->doubt)
		return;
	va_start(args, format);
	g_autofree char *text = g_strdup_vprintf(format, args);
	va_end(args);
	copy->doubt = text_clean(text, TEXT_LINE);
	log_print(copy->order.log, LOG_NOTICE, "%s", copy->doubt);
}

static struct network_policy network_for_install(const struct copy *copy)
{
	return network_union(copy->order.network, copy->order.install_network);
}

static void doubt_dependencies(struct copy *copy, const char *lockfile)
{
	if (network_allows_downloads(network_for_install(copy)))
		copy_set_doubt(copy,
			       "the dependencies of %s could not be installed, so the checkout's "
			       "were used; the log has the cause",
			       lockfile);
	else
		copy_set_doubt(copy,
			       "the dependencies of %s are not installed, so the checkout's were "
			       "used; give the task 'network: [registries]' to have them fetched",
			       lockfile);
}

/* Without overlays, the kept caches stand in for the user's only where they are all that we have.
 */
static void note_kept_caches(struct copy *copy, const struct lockfile *lockfile)
{
	if (!*lockfile->folders)
		copy->has_kept_caches = true;
}

/* The caches come too, since a command may install again, as `npm ci && npm test` does. */
static bool restore_install(struct copy *copy, const struct lockfile *lockfile)
{
	g_autofree char *kept_files = files_part(lockfile->kept, COPY_PART_FILES);

	for (char **folder = lockfile->folders; *folder; folder++) {
		g_autofree char *kept = g_build_filename(kept_files, *folder, NULL);
		const bool is_folder = g_file_test(kept, G_FILE_TEST_IS_DIR) &&
				       !g_file_test(kept, G_FILE_TEST_IS_SYMLINK);
		if (is_folder && !build_state_add_folder(copy->build_state, kept_files, *folder))
			return false;
	}
	note_kept_caches(copy, lockfile);
	return lockfile_restore_caches(lockfile, copy->dir->path);
}

/* Returns those of the lockfile's folders that the tree does not hold itself. */
static char **folders_to_install(const struct copy *copy, const struct lockfile *lockfile)
{
	g_autoptr(GStrvBuilder) folders = g_strv_builder_new();

	for (char **folder = lockfile->folders; *folder; folder++) {
		g_autofree char *path = g_build_filename(copy->dir->files, *folder, NULL);
		if (!file_exists(path))
			g_strv_builder_add(folders, *folder);
	}
	return g_strv_builder_end(folders);
}

static void remove_folders(const struct copy *copy, char *const *folders)
{
	autofd int files = file_open_folder(copy->dir->files);

	for (; *folders; folders++) {
		g_autofree char *path = g_build_filename(copy->dir->files, *folders, NULL);
		g_autofree char *parent = g_path_get_dirname(*folders);
		autofd int behind_no_symlink = file_open_folder_beneath(files, parent);
		if (behind_no_symlink >= 0)
			file_remove_tree(path);
	}
}

/* It has the network only if the task has. Where it fails, the checkout's folders come instead. */
static bool install(struct copy *copy, const struct survey *survey, const char *tree,
		    const struct lockfile *lockfile, GError **err)
{
	const struct network_policy network = network_for_install(copy);
	const char *command =
		network_allows_downloads(network) ? lockfile->install : lockfile->offline;
	g_auto(GStrv) folders = folders_to_install(copy, lockfile);
	g_auto(ExecResult) result = { 0 };

	log_print(copy->order.log, LOG_NOTICE, "the checkout's dependencies do not match %s",
		  lockfile->path);
	/* What an accepted task has fetched may not be in the user's own caches yet. */
	if (lockfile_restore_checkouts_caches(lockfile, survey->workspace, copy->dir->path))
		note_kept_caches(copy, lockfile);
	for (char **folder = folders; lockfile->extends && *folder; folder++)
		build_state_copy_folder(copy->build_state, survey->workspace->root, *folder);
	if (!build_state_hide(copy->build_state, survey->hidden, err))
		return false;
	if (!copy_run(copy, command, network, RUN_HERE, &result, err))
		return false;
	if (result.exit.ending == ENDED_CANCELLED)
		return fail(err, ERR_FAILED, "stopped");

	if (!exec_passed(&result)) {
		remove_folders(copy, folders);
		doubt_dependencies(copy, lockfile->path);
		return true;
	}
	for (char **folder = folders; *folder; folder++)
		build_state_list(copy->build_state, *folder);
	lockfile_keep(lockfile, copy->dir->path, tree);
	return true;
}

void copy_doubt_stale_lockfile(struct copy *copy, const struct sources *sources)
{
	const char *root = sources->repo->workspace->root, *manifest = NULL;
	g_autofree char *stale = lockfiles_find_stale(sources, root, copy->dir->files, &manifest);

	if (stale)
		copy_set_doubt(copy,
			       "the dependencies in %s have changed but %s has not, so the checks "
			       "had the old ones; have the lockfile updated",
			       manifest, stale);
}

static bool match_lockfiles(struct copy *copy, const struct survey *survey,
			    const struct sources *sources, GError **err)
{
	g_autoptr(GArray) outdated = lockfiles_outdated(survey, sources, copy->dir->files);

	for (guint i = 0; i < outdated->len; i++) {
		const struct lockfile *lockfile = &g_array_index(outdated, struct lockfile, i);
		if (lockfile->dropped)
			copy_set_doubt(copy,
				       "%s no longer names %s, but the checks can still use it; "
				       "they may fail in a new environment",
				       lockfile->path, lockfile->dropped);
		if (lockfile->is_kept && restore_install(copy, lockfile))
			continue;
		if (!install(copy, survey, sources->tree, lockfile, err))
			return false;
	}
	return true;
}

static enum build_parts withhold_outputs(struct copy *copy, const char *reason)
{
	copy->outputs.withheld_because = g_strdup(reason);
	return ONLY_DEPENDENCIES;
}

/* The other outputs stay, so a build that makes these files again redoes little else. */
static void withhold_generated(struct copy *copy, struct survey *survey,
			       const struct sources *sources)
{
	g_autoptr(GPtrArray) suspects = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *reason =
		generators_find_suspects(survey, sources, copy->dir->files, suspects);

	if (!reason)
		return;
	/* A check with the network gets no second try. */
	if (network_allows_any(copy->order.network)) {
		copy_doubt_outputs(copy, reason);
		return;
	}
	log_print(copy->order.log, LOG_NOTICE,
		  "without some of the checkout's generated files, since %s", reason);
	g_ptr_array_extend_and_steal(survey->hidden, g_steal_pointer(&suspects));
	copy->outputs.withheld_because = g_steal_pointer(&reason);
}

static enum build_parts weigh_hazards(struct copy *copy, struct survey *survey,
				      const struct sources *sources)
{
	g_auto(Hazards) hazards = hazards_find(survey, sources);
	const char *reason = text_or(hazards.of_change, hazards.of_checkout);

	g_ptr_array_extend_and_steal(survey->hidden, g_steal_pointer(&hazards.orphans));
	if (!reason) {
		withhold_generated(copy, survey, sources);
		return WITH_OUTPUTS;
	}
	if (!survey->last_build)
		return ONLY_DEPENDENCIES;
	/* A check with the network gets no second try, and these outputs are likely to be needed.
	 */
	if (survey->was_configured && network_allows_any(copy->order.network)) {
		copy_doubt_outputs(copy, reason);
		return WITH_OUTPUTS;
	}
	log_print(copy->order.log, LOG_NOTICE, "without the checkout's old outputs, since %s",
		  reason);
	copy->outputs.checkout_is_stale = hazards.of_checkout != NULL;
	return withhold_outputs(copy, reason);
}

void copy_doubt_outputs(struct copy *copy, const char *hazard)
{
	copy_set_doubt(
		copy,
		"the checks ran on the checkout's old outputs, which they need, although %s; "
		"a clean build may fail",
		hazard);
}

static enum build_parts choose_parts(struct copy *copy, struct survey *survey,
				     const struct sources *sources)
{
	copy->outputs.was_configured = survey->was_configured;
	copy->outputs.has_generated_sources = survey->has_generated_sources;
	/* Without the sandbox a copy is at another path, and outputs still name the checkout. */
	if (!survey->workspace->config->sandbox)
		return ONLY_DEPENDENCIES;
	switch (copy->wish) {
	case OUTPUTS_ALWAYS:
		return WITH_OUTPUTS;
	case OUTPUTS_IF_SAFE:
		return weigh_hazards(copy, survey, sources);
	case OUTPUTS_NOT_IN_PART:
		return withhold_outputs(copy, "some of them are hidden as data or secrets");
	case OUTPUTS_NEVER:
		break;
	}
	return withhold_outputs(copy, "the checkout was being built");
}

/*
 * The order of the steps matters. A source that the user edits after the survey gets a later time
 * than any output, and a build after the survey shows in build_state_held_still().
 */
bool copy_warm_up(struct copy *copy, const char *tree, GError **err)
{
	const struct shadow_repo *repo = copy->pool->repo;
	g_autoptr(Survey) survey = survey_new(repo, copy->setup.warm);
	g_autoptr(Sources) on_disk = sources_compare(repo, tree, copy->dir->path, err);
	g_autoptr(Sources) after_setup = NULL;

	if (!on_disk)
		return false;
	if (!text_is(tree, copy->order.tree)) {
		after_setup = sources_compare(repo, copy->order.tree, NULL, err);
		if (!after_setup)
			return false;
		const char *lockfile = lockfiles_find_changed(after_setup);
		if (lockfile)
			doubt_dependencies(copy, lockfile);
	}

	const struct sources *to_check = after_setup ? after_setup : on_disk;
	if (!copy->outputs.changed)
		copy->outputs.changed = g_hash_table_ref(to_check->changed);
	copy_doubt_stale_lockfile(copy, on_disk);
	if (!match_lockfiles(copy, survey, on_disk, err))
		return false;

	/* Choosing the parts adds outputs that are hidden because they are stale. */
	g_autoptr(GPtrArray) left_out = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; i < survey->hidden->len; i++)
		g_ptr_array_add(left_out, g_strdup(survey->hidden->pdata[i]));

	const enum build_parts parts = choose_parts(copy, survey, to_check);
	if (!build_state_bring(copy->build_state, survey, parts, err))
		return false;
	if (parts == WITH_OUTPUTS && !copy->outputs.hidden)
		copy->outputs.hidden = g_steal_pointer(&left_out);
	if (survey->paths->len == 0)
		return true;
	return sources_set_times(on_disk, copy->dir->path, err);
}
