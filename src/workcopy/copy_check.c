/* Runs a check in a warm copy, and runs it again where its verdict might not be a clean build's. */
#include "workcopy/copy_private.h"

#include "base/text.h"

#define WARM_TRIES 2 /* while the checkout is being built; the next try is without its outputs */

static bool was_stopped(const struct exec_result *result)
{
	return result->exit.ending == ENDED_CANCELLED;
}

static bool run_one(struct copy *copy, const char *script, struct exec_result *result, GError **err)
{
	if (copy->announced && !copy->program_use) {
		if (!copy_make_ready(copy, err))
			return false;
		copy->program_use = program_use_start(copy, copy->announced, copy->hiding, err);
		if (!copy->program_use)
			return false;
	}
	return copy_shell(copy, script, RUN_BY_LAUNCHER, result, err);
}

/* The earlier checks run too, since the last may need what they made. `result` is the last's. */
static bool run_all(struct copy *copy, const GPtrArray *scripts, struct exec_result *result,
		    GError **err)
{
	for (guint i = 0; i < scripts->len; i++) {
		exec_result_clear(result);
		*result = (struct exec_result){ 0 };
		if (!run_one(copy, scripts->pdata[i], result, err))
			return false;
		if (was_stopped(result))
			break;
	}
	return true;
}

static bool run_again(struct copy *copy, struct exec_result *result, GError **err)
{
	copy_start_afresh(copy);
	return run_all(copy, copy->checks, result, err);
}

/* Runs the checks so far on the checkout's own files. */
static bool passes_in_checkout(const struct copy *copy, enum outputs_wish wish)
{
	g_autofree char *tree = shadow_snapshot(copy->pool->repo, NULL);
	struct copy_order order = copy->order;
	g_auto(ExecResult) result = { 0 };

	if (!tree)
		return false;
	/* These are the files on which the check has just failed. */
	if (wish == OUTPUTS_NEVER && text_is(tree, copy->order.tree))
		return false;
	log_print(order.log, LOG_NOTICE, "trying the checkout's own files, %s its old outputs",
		  wish == OUTPUTS_NEVER ? "without" : "with");
	order.tree = tree;
	order.copy_setup = &copy->setup;

	g_autoptr(Copy) trial = copy_new(copy->pool, &order);
	trial->wish = wish;
	return run_all(trial, copy->checks, &result, NULL) && exec_passed(&result);
}

/* A check has failed without the old outputs. This finds out whether their absence is the cause. */
static bool needs_outputs(const struct copy *copy)
{
	const struct outputs_outcome *outputs = &copy->outputs;
	const bool could_be_inputs = outputs->was_configured || outputs->has_generated_sources;

	/* Trying a stale checkout proves nothing, since its outputs may hide a fault of its own. */
	if (outputs->checkout_is_stale && !could_be_inputs)
		return false;
	if (passes_in_checkout(copy, OUTPUTS_NEVER))
		return false;
	return outputs->was_configured || passes_in_checkout(copy, OUTPUTS_ALWAYS);
}

static void doubt_stillness(struct copy *copy)
{
	copy_set_doubt(copy, "the checkout's dependencies or outputs changed while the checks used "
			     "them, so a clean build may fail");
}

/* Repeats the checks until they have run on build state that held still and could be removed. */
static bool settle(struct copy *copy, struct exec_result *result, GError **err)
{
	int disturbed = 0, emptied = 0;

	while (!was_stopped(result)) {
		if (copy->emptied && emptied++ < WARM_TRIES) {
			log_print(copy->order.log, LOG_NOTICE, "again, with a plain copy of %s",
				  copy->emptied);
		} else if (build_state_held_still(copy->build_state)) {
			return true;
		} else if (++disturbed > WARM_TRIES) {
			doubt_stillness(copy);
			return true;
		} else {
			log_print(copy->order.log, LOG_NOTICE,
				  "again, since the checkout's build state changed meanwhile");
			if (disturbed == WARM_TRIES && copy->wish == OUTPUTS_IF_SAFE)
				copy->wish = OUTPUTS_NEVER;
		}
		if (!run_again(copy, result, err))
			return false;
	}
	return true;
}

static bool fall_back_to_outputs(struct copy *copy, struct exec_result *result, GError **err)
{
	copy_doubt_outputs(copy, copy->outputs.withheld_because);
	copy->wish = OUTPUTS_ALWAYS;
	if (!run_again(copy, result, err))
		return false;
	return settle(copy, result, err);
}

static bool has_failed(const struct exec_result *result)
{
	return result->exit.ending == ENDED_BY_ITSELF && !exec_passed(result);
}

/* A wildcard that matches nothing shows only the folder. */
static bool speaks_of(const char *text, const char *path)
{
	g_autofree char *name = g_path_get_basename(path);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *wildcard = g_strconcat(folder, "/*", NULL);

	return strstr(text, name) || strstr(text, wildcard);
}

/* Returns a hidden output that the failed check names, or NULL. */
static const char *find_missed_output(const struct copy *copy, const char *script,
				      const struct exec_result *result)
{
	const GPtrArray *hidden = copy->outputs.hidden;

	for (guint i = 0; hidden && i < hidden->len; i++)
		if (speaks_of(script, hidden->pdata[i]) ||
		    speaks_of(result->output->str, hidden->pdata[i]))
			return hidden->pdata[i];
	return NULL;
}

/*
 * The build itself may have made a file that is hidden as data or as a secret. It does not make
 * that again while its other outputs say that all is done. If a clean build fails too, it may have
 * failed for lack of those, so the first verdict is the one to show.
 */
static bool try_clean_build(struct copy *copy, const char *missed, struct exec_result *result,
			    GError **err)
{
	log_print(copy->order.log, LOG_NOTICE,
		  "again without the checkout's old outputs, since %s is hidden among them",
		  missed);
	copy->wish = OUTPUTS_NOT_IN_PART;
	if (!run_again(copy, result, err) || !settle(copy, result, err))
		return false;
	if (!has_failed(result))
		return true;
	log_print(copy->order.log, LOG_NOTICE, "again with them, since that did not help");
	copy->wish = OUTPUTS_IF_SAFE;
	return run_again(copy, result, err) && settle(copy, result, err);
}

/* What these checks did without when they last passed, they may need now. */
static bool run_with_programs_if_missed(struct copy *copy, struct exec_result *result, GError **err)
{
	if (!has_failed(result) || copy->hiding != HIDE_UNUSED_PROGRAMS)
		return true;
	if (!program_use_withholds(copy->program_use) || network_allows_any(copy->order.network))
		return true;
	log_print(copy->order.log, LOG_NOTICE, "again, with the old programs");
	copy->hiding = HIDE_NO_PROGRAMS;
	return run_again(copy, result, err);
}

/* The check has run once in a warm copy. */
static bool confirm_verdict(struct copy *copy, const char *script, struct exec_result *result,
			    GError **err)
{
	/* A command with the network may have had an effect outside, so it is never repeated. */
	if (network_allows_any(copy->order.network)) {
		if (!build_state_held_still(copy->build_state))
			doubt_stillness(copy);
		return true;
	}
	if (!settle(copy, result, err))
		return false;

	if (!has_failed(result))
		return true;
	if (copy->outputs.withheld_because && needs_outputs(copy))
		return fall_back_to_outputs(copy, result, err);

	const char *missed = find_missed_output(copy, script, result);
	if (missed && copy->wish == OUTPUTS_IF_SAFE)
		return try_clean_build(copy, missed, result, err);
	return true;
}

bool copy_check(struct copy *copy, const char *script, struct exec_result *result, GError **err)
{
	if (copy->order.use != COPY_TO_CHECK)
		return copy_shell(copy, script, RUN_BY_LAUNCHER, result, err);
	if (copy->checks->len == 0)
		copy->wish = OUTPUTS_IF_SAFE;
	g_ptr_array_add(copy->checks, g_strdup(script));
	if (!run_one(copy, script, result, err) || !run_with_programs_if_missed(copy, result, err))
		return false;
	if (copy->build_state && !confirm_verdict(copy, script, result, err))
		return false;
	if (!exec_passed(result))
		copy->has_failed_check = true;
	return true;
}

void copy_begin_checks(struct copy *copy, const char *const *scripts)
{
	const bool has_ignored =
		copy->build_state || copy->setup.command || copy->setup.copy_ignored;

	if (copy->order.use == COPY_TO_CHECK && has_ignored)
		copy->announced = g_strdupv((char **)scripts);
}

/* Sets `failed` to the first of the checks that fails without the old programs, if one does. */
static bool try_without_programs(const struct copy *copy, const char **failed, GError **err)
{
	struct copy_order order = copy->order;

	log_print(order.log, LOG_NOTICE, "again, to see whether the checks ran on the old code");
	order.copy_setup = &copy->setup;

	g_autoptr(Copy) trial = copy_new(copy->pool, &order);
	trial->wish = copy->wish;
	trial->hiding = HIDE_ALL_PROGRAMS;
	trial->announced = g_strdupv(copy->announced);
	for (char **script = copy->announced; *script; script++) {
		g_auto(ExecResult) result = { 0 };
		if (!run_one(trial, *script, &result, err))
			return false;
		if (was_stopped(&result))
			return fail(err, ERR_FAILED, "stopped while verifying");
		if (!exec_passed(&result)) {
			*failed = *script;
			return true;
		}
	}
	program_use_judge(trial->program_use);
	return true;
}

bool copy_end_checks(struct copy *copy, GError **err)
{
	const char *failed = NULL;

	if (!copy->program_use || copy->has_failed_check || copy->doubt)
		return true;

	const struct old_program *old = program_use_judge(copy->program_use);
	if (!old)
		return true;
	if (network_allows_any(copy->order.network)) {
		copy_set_doubt(
			copy,
			"the checks may have passed on the old code: they did not rebuild %s "
			"after the change to %s",
			old->path, old->source);
		return true;
	}
	if (!try_without_programs(copy, &failed, err))
		return false;
	if (failed)
		copy_set_doubt(
			copy,
			"a pass is no evidence here: '%s' needs old outputs such as %s, and "
			"does not rebuild them after the change to %s; put the build in the check",
			failed, old->path, old->source);
	return true;
}

const char *copy_doubt(const struct copy *copy)
{
	return copy->doubt;
}
