/*
 * The shell has a copy of its own, and only the changes of its files go to the opened folder. The
 * person uses that folder with all their rights, so a worker's program must not reach its .git.
 */
#include "review/shell.h"

#include "base/file.h"
#include "base/text.h"
#include "review/edit_result.h"
#include "review/job_resources.h"
#include "review/start_tree.h"
#include "sandbox/interactive.h"
#include "workcopy/copy.h"

#include <unistd.h>

static void greet(const struct workspace *workspace, const struct job *job)
{
	const char *bounds = "in the sandbox, without the network";

	if (!workspace->config->sandbox)
		bounds = "with all your rights, since the sandbox is off";
	else if (network_allows_any(job->spec->network))
		bounds = "in the sandbox, with the network as its task has";

	g_autofree char *id = text_clean(job->id, TEXT_LINE);
	g_autofree char *greeting =
		g_strdup_printf("This is the result of %s, %s. 'exit' goes back.\n", id, bounds);
	file_write_all(STDOUT_FILENO, span_of(greeting));
}

static bool run_in_copy(const struct copy_pool *pool, struct copy *copy, const struct job *job,
			struct exit *exit, GError **err)
{
	struct sandbox_spec spec = { .network = job->spec->network };
	/* A shell expands its prompt, and an id comes from the board's file. */
	g_autofree char *id =
		g_strcanon(g_strdup(job->id), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
	g_autofree char *prompt = g_strconcat(id, "> ", NULL);

	if (!copy_prepare(copy, &spec, err))
		return false;
	if (isatty(STDIN_FILENO))
		greet(pool->workspace, job);
	return interactive_shell(pool->sandbox, spec, prompt, exit, err);
}

bool result_shell(struct open_plan *open_plan, const char *id, const struct event *cancel,
		  struct result_shell_outcome *outcome, GError **err)
{
	struct job job;
	g_autofree char *before = result_with_edits(open_plan, id, &job, err);

	if (!before)
		return false;
	g_auto(JobResources) resources = { 0 };
	if (!job_resources_open(&resources, open_plan, job_files_id(&job), err))
		return false;
	g_auto(ShellFolder) folder = { .lock = -1 };
	if (!result_begin_shell(open_plan, resources.pool->repo, &job, &folder, err))
		return false;

	g_autofree char *head = start_commit(resources.pool->repo, open_plan->run, &job);
	const struct copy_order order = { .use = COPY_TO_WRITE,
					  .path = folder.copy,
					  .tree = before,
					  .head = head,
					  .copy_setup = &open_plan->run->approval->copy_setup,
					  .log = resources.log,
					  .cancel = cancel,
					  .network = job.spec->network,
					  .staging = STAGE_AS_CHECKOUT };
	g_autoptr(Copy) copy = copy_new(resources.pool, &order);
	if (!run_in_copy(resources.pool, copy, &job, &outcome->exit, err))
		return false;
	return result_end_shell(open_plan, resources.pool->repo, &job, &folder, &outcome->edited,
				err);
}
