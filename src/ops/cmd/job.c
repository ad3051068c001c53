/* Operations on a task's worker. */
#include "ops/job_ref.h"

#include "base/log.h"
#include "base/text.h"
#include "board/merge/renumbering.h"
#include "ops/cmd/choose.h"
#include "ops/cmd/dispatch.h"
#include "ops/cmd/inbox.h"
#include "ops/run_scheduler.h"
#include "plan/edits.h"
#include "plan/parallel/tries.h"
#include "plan/stack/stack.h"
#include "run/decisions.h"
#include "run/overview_thread.h"
#include "run/scheduler_lock.h"
#include "scheduler/brief_inputs.h"
#include "scheduler/stack/base.h"

#include <poll.h>

#define OUTPUT_BLOCK 65536

static bool decide_about(const struct job_ref *ref, const struct decision_request *request,
			 GError **err)
{
	if (is_plan_id(ref->job) && request->decision != DECIDE_SAY)
		return decide_plan(ref->plan_set, ref->open_plan, request, err);
	return decide_job(ref->plan_set, ref->open_plan, request, err);
}

static bool record_decision(const struct session *session, const struct job_ref *ref,
			    enum decision decision, const char *note, GError **err)
{
	const struct decision_request request = { session->actor, decision, ref->job, note,
						  .is_former_id = ref->board_id != NULL };

	if (decide_about(ref, &request, err))
		return true;
	/* The journal's former ids may name other tasks on the board. */
	if (ref->board_id && err && *err)
		text_take(&(*err)->message,
			  ids_replace_in_text(ref->open_plan->pending_move->new_ids,
					      (*err)->message));
	return false;
}

/* A journal with former ids may move at any moment, so `outcome` is said in place of its status. */
static bool show_outcome(struct job_ref *ref, const char *outcome, struct reply *reply,
			 GError **err)
{
	if (!ref->board_id)
		return job_ref_settle(ref, NULL, reply, err);
	reply->json = json_object("id", ref->board_id, NULL);
	g_string_printf(reply->text, "%s %s\n", ref->board_id, outcome);
	return true;
}

static bool decide(const struct session *session, const cJSON *args, enum decision decision,
		   struct reply *reply, GError **err)
{
	g_auto(JobRef) ref = { 0 };

	return job_ref_open_in_journal(&ref, session, json_string(args, "id"), err) &&
	       record_decision(session, &ref, decision, json_string(args, "note"), err) &&
	       show_outcome(&ref, "goes on", reply, err) && ensure_scheduler(session, reply, err);
}

static bool reject(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	return decide(session, args, DECIDE_REJECT, reply, err);
}

static bool say(const struct session *session, const cJSON *args, struct reply *reply, GError **err)
{
	return decide(session, args, DECIDE_SAY, reply, err);
}

/* The ids of the results in review that stand on the job's, as text. The caller frees. */
static char *list_results_above(const struct run *run, const char *id)
{
	const struct job *job = run_find(run, id);
	g_autoptr(GString) ids = g_string_new(NULL);

	if (!job || job->state != STATE_REVIEW)
		return NULL;

	g_autoptr(GPtrArray) above = stack_above(run, job);
	for (guint i = 0; i < above->len; i++) {
		const struct job *dependent = above->pdata[i];
		if (dependent->state == STATE_REVIEW)
			g_string_append_printf(ids, "%s%s", ids->len ? ", " : "", dependent->id);
	}
	return text_steal(&ids);
}

/* A line for each try whose edits a stop of the task discards. The caller frees. */
static char *describe_edited_tries(const struct run *run, const struct job *task)
{
	GString *text = g_string_new(NULL);

	for (int number = 1; number <= task->try_count; number++)
		if (edits_are_set_aside(run, task, number))
			g_string_append_printf(text, "your edits to try %d are discarded too\n",
					       number);
	return g_string_free(text, FALSE);
}

/* `id` is the task's on the board. */
static void note_discard(const struct session *session, const struct job_ref *ref, const char *id,
			 struct reply *reply)
{
	const struct job *job = run_find(ref->open_plan->run, ref->job);
	const struct dropped dropped = { id, .discarded_attempt = job->attempts };
	g_autofree char *label = g_strdup_printf("stop %s", id);

	if (!job->result_discarded)
		return;
	session_note_dropped(session, label, &dropped, reply);
	/* The status that follows has no line for a task without a card. */
	if (job_has_left_board(ref->open_plan->run, job))
		reply_notice(reply, "the result of %s was discarded", id);
}

static bool stop(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	g_auto(JobRef) ref = { 0 };

	if (!job_ref_open_in_journal(&ref, session, json_string(args, "id"), err))
		return false;

	const char *id = text_or(ref.board_id, ref.job);
	g_autofree char *above = list_results_above(ref.open_plan->run, ref.job);
	const struct job *job = run_find(ref.open_plan->run, ref.job);
	const bool discards = job && job_has_result_to_discard(ref.open_plan->run, job);
	g_autofree char *edited_tries =
		discards ? describe_edited_tries(ref.open_plan->run, job) : NULL;
	if (!record_decision(session, &ref, DECIDE_STOP, NULL, err))
		return false;
	if (discards) {
		g_string_append(reply->notice, edited_tries);
		note_discard(session, &ref, id, reply);
	}

	const bool keeps_results = is_plan_id(ref.job) && ref.open_plan->run->counts[STATE_REVIEW];
	if (keeps_results && !ref.open_plan->rev && !ref.open_plan->pending_move)
		reply_notice(reply,
			     "its results are kept, and wait while their tasks are on the board");
	else if (keeps_results)
		reply_notice(reply, "its results still wait; stopping a task discards its result");
	if (!text_empty(above))
		reply_notice(
			reply,
			"the results that stand on %s leave review, and their work is kept: %s", id,
			above);
	return show_outcome(&ref, "was told to stop", reply, err);
}

static bool resume(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	return decide(session, args, DECIDE_RESUME, reply, err);
}

static bool brief(const struct session *session, const cJSON *args, struct reply *reply,
		  GError **err)
{
	g_auto(JobRef) ref = { 0 };
	g_auto(InitialMessages) initial = { 0 };

	if (!job_ref_open_to_show(&ref, session, json_string(args, "id"), err))
		return false;
	g_autoptr(Overview) overview = overview_new(ref.plan_set);
	const struct plan_summary *plan = overview_plan(overview, ref.open_plan->run->id);
	const struct job *job = plan ? run_find(plan->run, ref.job) : NULL;
	if (!job && plan && plan->problem)
		return fail(err, ERR_FAILED, "%s has no brief: %s", ref.job, plan->problem);
	if (!job)
		return fail(err, ERR_FAILED, "%s has no brief", ref.job);
	if (job->spec->run) {
		g_string_printf(reply->text, "%s runs this command and has no brief:\n%s\n",
				job->id, job->spec->run);
		return true;
	}
	g_autoptr(JobSnapshot) source = job_snapshot_new(plan->run, job);
	g_autoptr(ShadowRepo) repo = shadow_open(session->workspace, err);
	if (!repo)
		return false;
	g_autofree char *snapshot = shadow_snapshot(repo, err);
	if (!snapshot)
		return false;
	g_autofree char *tree = stack_base_tree(source, repo, snapshot, err);
	g_autofree char *conversation_path =
		journal_conversation_path(session->workspace, plan->run->name, job);
	if (!tree || !brief_initial_messages(source, repo, tree, conversation_path, &initial, err))
		return false;
	reply->json =
		json_object("id", job->id, "system", initial.system, "brief", initial.brief, NULL);
	g_string_printf(reply->text, "%s\n%s", initial.system, text_or(initial.brief, ""));
	return true;
}

struct log_printer {
	const struct session *session;
	struct log_reader *reader;
	GString *out;
	off_t at;
	size_t shown; /* one more than the bytes printed of the open line at `at`; 0 for none */
	bool line_is_open; /* the last line printed has not been ended */
};

/* Prints whole characters only, since the rest of an open line may still be on its way. */
static void print_line(struct log_printer *printer, const struct log_line *line)
{
	if (!printer->shown && !line->continues && printer->line_is_open)
		g_string_append_c(printer->out, '\n');
	if (!printer->shown && !line->continues)
		g_string_append(printer->out, log_lead(line->kind));

	size_t len = line->text.len;
	if (line->open)
		len = text_whole(line->text.start, len);
	const size_t from = printer->shown ? MIN(printer->shown - 1, len) : 0;
	text_append_clean(printer->out, line->text.start + from, len - from, TEXT_BLOCK);
	if (line->open) {
		printer->shown = len + 1;
		printer->at = line->start;
	} else {
		printer->shown = 0;
		printer->at = line->end;
	}
	printer->line_is_open = true;
}

static bool flush(struct log_printer *printer)
{
	const struct sink *output = printer->session->output;
	const bool taken = !output || output->write(output, span_of_string(printer->out));

	if (output)
		g_string_truncate(printer->out, 0);
	return taken && !event_raised(printer->session->cancel);
}

static bool print_new(struct log_printer *printer)
{
	struct log_line line = { 0 };

	log_reader_update(printer->reader);
	while (!line.open && log_line_at(printer->reader, printer->at, &line)) {
		print_line(printer, &line);
		if (!line.open && line.text.len < LOG_LINE) {
			g_string_append_c(printer->out, '\n');
			printer->line_is_open = false;
		}
		if (printer->out->len > OUTPUT_BLOCK && !flush(printer))
			return false;
	}
	return flush(printer);
}

static bool may_say_more(struct job_ref *ref)
{
	journal_read(ref->open_plan->journal);

	const struct job *job = run_find(ref->open_plan->run, ref->job);
	/* A journal is rewritten with new ids only once its jobs have ended. */
	if (!job || ref->open_plan->journal->outdated)
		return false;
	if (job->state == STATE_RUNNING)
		return scheduler_lock_is_held(ref->plan_set->workspace);
	return job->state == STATE_QUEUED;
}

static bool has_ended(const struct job_ref *ref)
{
	const struct job *job = run_find(ref->open_plan->run, ref->job);

	return job && job->attempts && state_has_ended(job->state);
}

static bool print_log(const struct session *session, const cJSON *args, struct reply *reply,
		      GError **err)
{
	g_auto(JobRef) ref = { 0 };
	const bool follow = json_bool(args, "follow", false) && session->output;

	if (!job_ref_open_in_journal(&ref, session, json_string(args, "id"), err))
		return false;
	const char *id = text_or(ref.board_id, ref.job);
	const struct job *job = run_find(ref.open_plan->run, ref.job);
	if (job && job_is_trying(job)) {
		reply_notice(reply, "each try has its own log, from %s.try1 to %s.try%d", id, id,
			     job->try_count);
		return true;
	}
	g_autofree char *path = journal_log_path(session->workspace, ref.open_plan->run->name,
						 job ? job_files_id(job) : ref.job);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(path);
	g_autoptr(Watch) watch = NULL;
	if (follow) {
		watch = workspace_watch(session->workspace, err);
		if (!watch)
			return false;
		watch_add(watch, folder, name);
	}

	g_autoptr(LogReader) reader = log_reader_new(path);
	struct log_printer printer = { session, reader, reply->text };
	if (!session->output)
		printer.at = log_tail(reader, 4 << 20);
	for (;;) {
		/* The state is read before the log, so that the job's last words are not missed. */
		const bool more = follow && may_say_more(&ref);
		if (!print_new(&printer) || !more)
			break;
		struct pollfd fds[] = { { watch_fd(watch), POLLIN, 0 },
					{ event_fd(session->cancel), POLLIN, 0 } };
		if (poll(fds, COUNT(fds), -1) > 0)
			watch_drain(watch);
	}
	if (printer.line_is_open)
		g_string_append_c(reply->text, '\n');
	if (printer.at || printer.line_is_open)
		return true;
	if (has_ended(&ref) && !file_exists(path))
		reply_notice(reply, "%s has no log; those of old plans go after keepDays", id);
	else
		reply_notice(reply, "%s has not said anything yet", id);
	return true;
}

#define ARG_TASK_OR_PLAN ARG_ID("The task or plan")

const struct op work_ops[] = {
	{ "dispatch", NULL,
	  "Give tasks to workers, who start afresh; each plain card becomes a plan of one",
	  ARGS({ "id", ARG_LIST, ARG_REQUIRED, .value = "ID", .help = "The tasks" },
	       { "tries", ARG_NUMBER, .flag = "tries", .value = "N",
		 .help = "Do each this many times, and take the best result" },
	       { "force", ARG_FLAG, .flag = "force",
		 .help = "Without waiting for its dependencies" },
	       { "base", .flag = "base", .value = "REF",
		 .help = "Start from this commit, and not from the checkout" }),
	  .run = dispatch_cards },
	{ "say", NULL, "Say something to a task's worker, which answers a need and goes on",
	  ARGS(ARG_ID("The task, or a plan for its planner"),
	       { "note", ARG_WORDS, ARG_REQUIRED, .value = "TEXT", .help = "What to say" }),
	  .run = say },
	{ "reject", NULL, "Send a result back to its worker, or a plan to its planner, with a note",
	  ARGS(ARG_TASK_OR_PLAN,
	       { "note", ARG_WORDS, ARG_OPTIONAL, .value = "NOTE", .help = "What is wrong" }),
	  .run = reject },
	{ "resolve", NULL, "Have a result's worker resolve its conflict with the checkout",
	  ARGS(ARG_ID("The task")), .run = inbox_merge },
	{ "choose", NULL, "Make another of a task's tries its result",
	  ARGS(ARG_ID("The task"),
	       { "try", ARG_NUMBER, ARG_REQUIRED, .value = "N", .help = "The try's number" }),
	  .min_actor = ACTOR_SCRIPT, .run = choose_op },
	{ "stop", NULL, "Stop a task or a plan, or discard a result; the work is saved",
	  ARGS(ARG_TASK_OR_PLAN), .run = stop, .frees_space = true },
	{ "resume", NULL, "Go on with what was stopped, failed or paused at a limit",
	  ARGS(ARG_TASK_OR_PLAN), .min_actor = ACTOR_SCRIPT, .run = resume },
	{ "brief", NULL, "Show exactly what a task's worker is sent", ARGS(ARG_ID("The task")),
	  .run = brief },
	{ "log", NULL, "Show what a worker said and did, in all its rounds",
	  ARGS(ARG_ID("The task, or a plan for its planner"),
	       { "follow", ARG_FLAG, .flag = "follow", .letter = 'f',
		 .help = "Go on until it ends" }),
	  .run = print_log },
	{ 0 },
};
