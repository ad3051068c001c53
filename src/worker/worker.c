/* Choosing a worker, and the simplest one: a command. */
#include "worker/worker.h"

#include "base/text.h"
#include "worker/agent/agent_worker.h"

struct command_worker {
	struct worker worker;
	struct worker_context *work;
};

static void run_command(struct worker *worker, const char *message, struct answer *answer)
{
	struct worker_context *work = ((struct command_worker *)worker)->work;
	g_auto(ExecResult) outcome = { 0 };
	g_autoptr(GError) error = NULL;

	(void)message;
	for (char *note; (note = work->hooks->next_note(work)); g_free(note))
		work->hooks->heard(work);
	work->hooks->activity(work, work->spec->run);
	/* A command with the network may publish the outputs, so it must get all of them. */
	if (!spec_has_network(work->spec))
		copy_begin_checks(work->copy, (const char *[]){ work->spec->run, NULL });
	if (!copy_check(work->copy, work->spec->run, &outcome, &error) ||
	    !copy_end_checks(work->copy, &error)) {
		answer_set(answer, error_code(error) == ERR_WAITING ? ANSWER_PAUSED : ANSWER_FAILED,
			   "%s", error->message);
		return;
	}
	g_autofree char *how = exec_describe(&outcome);
	g_autofree char *tail = exec_masked_tail(&outcome, work->secrets);
	answer->kind = outcome.exit.ending == ENDED_CANCELLED ? ANSWER_CANCELLED : ANSWER_REPORTED;
	answer->report = report_new(exec_passed(&outcome) ? REPORT_DONE : REPORT_FAILED, how);
	if (!exec_passed(&outcome))
		answer->boundary = copy_explain_failure(work->copy, work->spec->run, &outcome);
	if (*tail)
		report_add_text(answer->report, REPORT_EVIDENCE, tail);
}

static void free_command(struct worker *worker)
{
	g_free(worker);
}

struct worker *worker_new(struct worker_context *work, GError **err)
{
	if (work->endpoint)
		return builtin_new(work, err);
	if (work->agent)
		return agent_worker_new(work, err);

	struct command_worker *command = g_new(struct command_worker, 1);
	*command = (struct command_worker){ { run_command, free_command }, work };
	return &command->worker;
}
