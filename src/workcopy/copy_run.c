/* Runs a command in a copy's files as they are, with the mounts that the copy needs. */
#include "workcopy/copy_private.h"

#include "base/clock.h"
#include "base/text.h"
#include "sandbox/limits/watcher.h"
#include "workcopy/copy_git.h"

static bool fill_in_mounts(struct copy *copy, struct sandbox_spec *spec, GError **err)
{
	mount_list_free(copy->mounts);
	copy->mounts = mount_list_new();
	copy_git_add_mount(copy->dir->path, copy->mounts);
	spec->mounts_in_files = copy->mounts;
	spec->files = copy->dir->files;
	spec->fills_caches = network_allows_downloads(spec->network) || copy->setup.command != NULL;
	spec->caches = NULL;
	switch (copy->order.use) {
	case COPY_TO_READ:
		spec->files_mount = MOUNT_READ_ONLY;
		break;
	case COPY_TO_RUN:
		spec->files_mount = MOUNT_LAYERED;
		break;
	case COPY_TO_CHECK:
	case COPY_TO_WRITE:
		spec->files_mount = MOUNT_WRITABLE;
		spec->caches = copy->dir->caches;
		break;
	}
	if (!copy->build_state)
		return true;
	/* What was installed for a lockfile may be among the copy's caches. */
	if (copy->has_kept_caches)
		spec->fills_caches = true;
	return build_state_add_mounts(copy->build_state, copy->mounts, err);
}

bool copy_fill_spec(struct copy *copy, struct sandbox_spec *spec, GError **err)
{
	if (!fill_in_mounts(copy, spec, err))
		return false;
	if (!copy->limit_report) {
		g_autofree char *name = g_uuid_string_random();
		copy->limit_report =
			g_strdup_printf("%s/limit-%s", copy->pool->workspace->state, name);
	}
	if (copy->writes_since == 0)
		copy->writes_since = clock_now();
	spec->limit_report = copy->limit_report;
	spec->writes_since = copy->writes_since;
	return true;
}

char *copy_take_passed_limit(struct copy *copy)
{
	return watcher_take_report(copy->limit_report);
}

void copy_remove_emptied_folder(struct copy *copy, GString *output)
{
	if (!copy->build_state)
		return;
	text_take(&copy->emptied, build_state_remove_emptied(copy->build_state));
	if (!copy->emptied)
		return;

	g_autofree char *notice = g_strdup_printf(
		"%s was a mount, which a command cannot remove; it is gone now, so try again",
		copy->emptied);
	log_print(copy->order.log, LOG_NOTICE, "%s", notice);
	g_string_append_printf(output, "\n[%s]\n", notice);
}

/* `log` may be NULL. */
static bool run_script(struct copy *copy, struct job_log *log, const char *script,
		       struct network_policy network, enum run_place where,
		       struct exec_result *result, GError **err)
{
	const char *const argv[] = { "/bin/sh", "-c", script, NULL };
	struct sandbox_spec spec = { .argv = argv,
				     .network = network,
				     .use_launcher = where == RUN_BY_LAUNCHER };
	const struct exec_limits limits = {
		.log = log,
		.time_limit = copy->pool->workspace->config->command_timeout_ms,
		.cancel = copy->order.cancel,
		.whole_output_folder = copy->order.whole_output_folder,
	};

	g_clear_pointer(&copy->emptied, g_free);
	if (!copy_fill_spec(copy, &spec, err))
		return false;
	if (log)
		log_print(log, LOG_COMMAND, "%s", script);
	return exec_run(copy->pool->sandbox, spec, &limits, result, err);
}

bool copy_ask(struct copy *copy, const char *script, struct exec_result *result, GError **err)
{
	if (!copy_make_ready(copy, err))
		return false;
	return run_script(copy, NULL, script, copy->order.network, RUN_BY_LAUNCHER, result, err);
}

bool copy_run(struct copy *copy, const char *script, struct network_policy network,
	      enum run_place where, struct exec_result *result, GError **err)
{
	if (!run_script(copy, copy->order.log, script, network, where, result, err))
		return false;
	if (!exec_passed(result)) {
		g_autofree char *ending = exec_describe(result);
		log_print(copy->order.log, LOG_ERROR, "%s", ending);
		copy_remove_emptied_folder(copy, result->output);
	}
	return true;
}
