/* Operations on a task's worker. */
#include "ops/status.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/text.h"
#include "run/decisions.h"
#include "run/overview_thread.h"
#include "run/scheduler_lock.h"
#include "scheduler/brief_inputs.h"

#include <poll.h>

#define OUTPUT_BLOCK 65536

static bool decide(const struct session *session, const cJSON *args, enum decision decision,
		   struct reply *reply, GError **err)
{
	g_auto(JobRef) t = { 0 };

	if (!job_ref_open(&t, session, json_string(args, "id"), err))
		return false;

	const struct decision_request request = { session->actor, decision, t.job,
						  json_string(args, "note") };
	const bool whole = is_plan_id(t.job) && decision != DECIDE_SAY;
	if (!(whole ? decide_plan(t.plan_set, t.open_plan, &request, err)
		    : decide_job(t.plan_set, t.open_plan, &request, err)))
		return false;
	return job_ref_settle(&t, NULL, reply, err) &&
	       (decision == DECIDE_STOP || ensure_scheduler(session, reply, err));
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

static bool stop(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	return decide(session, args, DECIDE_STOP, reply, err);
}

static bool resume(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	return decide(session, args, DECIDE_RESUME, reply, err);
}

static bool adopt_plain_card(const struct session *session, const char *id, GError **err)
{
	const struct workspace *w = session->workspace;
	g_auto(Transaction) t = { 0 };
	const struct task *card =
		store_begin(w->store, &t, err) ? board_require(t.board, id, err) : NULL;

	if (!card || card->plan)
		return card != NULL;
	if (card->status == STATUS_DONE)
		return fail(err, ERR_FAILED, "%s is done; move it back to To Do first", card->id);
	g_autofree char *own = g_strdup(card->id);
	g_autofree char *now = clock_format(clock_now());
	g_autofree char *plan = plans_issue(w, t.board, err);
	g_autofree char *label = g_strconcat("dispatch ", own, NULL);
	const struct origin origin = { plan, now, NULL, session_by(session) };
	if (!plan || !plans_adopt(w, t.board, &origin, own, err))
		return false;

	g_autoptr(PlanSet) plan_set = plan_set_new(w, PLAN_SET_NAMED);
	plan_set_update(plan_set, t.board);
	g_autoptr(Plan) sound = plans_read(plan_set->plans, plan, err);
	return sound && session_commit(session, &t, label, err) &&
	       decide_made(plan_set, &origin, err);
}

/* Dispatching may make a plan and start it before any job exists, so the gate is asked first. */
static bool may_dispatch(const struct session *session, const char *id, enum decision decision,
			 GError **err)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(session->workspace, PLAN_SET_NAMED, err);
	const struct task *card = plan_set ? board_require(plan_set->plans->board, id, err) : NULL;
	const struct open_plan *open_plan = NULL;

	if (!card)
		return false;
	if (card->plan && !(open_plan = plan_set_find(plan_set, card->plan, err)))
		return false;
	return decide_allowed(plan_set, open_plan,
			      &(struct decision_request){ session->actor, decision, card->id },
			      err);
}

static bool dispatch(const struct session *session, const cJSON *args, struct reply *reply,
		     GError **err)
{
	const char *id = json_string(args, "id");
	g_auto(JobRef) t = { 0 };
	g_autoptr(GError) gate = NULL;
	const enum decision decision =
		json_bool(args, "force", false) ? DECIDE_FORCE : DECIDE_DISPATCH;

	if (is_plan_id(id))
		return fail(err, ERR_USAGE, "dispatch takes a task; 'run %s' runs a plan", id);
	if (session->actor == ACTOR_MODEL && !may_dispatch(session, id, decision, err))
		return false;
	if (!adopt_plain_card(session, id, err) || !job_ref_open(&t, session, id, err))
		return false;
	if (decide_approve(t.plan_set, t.open_plan, &(struct approval){ APPROVED_BY_POLICY },
			   &gate))
		return decide(session, args, decision, reply, err);
	if (error_code(gate) != ERR_WAITING) {
		g_propagate_error(err, g_steal_pointer(&gate));
		return false;
	}
	reply_notice(reply, "%s", gate->message);
	if (decision == DECIDE_FORCE)
		reply_notice(reply,
			     "an approval does not cover --force; dispatch %s again after it",
			     t.job);
	reply->status = ERR_WAITING;
	return status_reply(session, t.open_plan->run->id, PLAN_SET_OPEN, reply, err);
}

static bool brief(const struct session *session, const cJSON *args, struct reply *reply,
		  GError **err)
{
	g_auto(JobRef) t = { 0 };
	g_auto(InitialMessages) initial = { 0 };

	if (!job_ref_open(&t, session, json_string(args, "id"), err))
		return false;
	g_autoptr(Overview) o = overview_new(t.plan_set);
	const struct plan_summary *plan = overview_plan(o, t.open_plan->run->id);
	const struct job *job = plan ? run_find(plan->run, t.job) : NULL;
	if (!job)
		return fail(err, ERR_FAILED, "%s has no brief%s%s", t.job,
			    plan && plan->problem ? ": " : "",
			    plan ? text_or(plan->problem, "") : "");
	if (job->spec->run) {
		g_string_printf(reply->text, "%s runs this command and has no brief:\n%s\n",
				job->id, job->spec->run);
		return true;
	}
	g_autoptr(JobSnapshot) source = job_snapshot_new(plan->run, job);
	g_autoptr(ShadowRepo) repo = shadow_open(session->workspace, err);
	g_autofree char *snapshot = repo ? shadow_snapshot(repo, err) : NULL;
	g_autofree char *tree = snapshot ? brief_tree(source, repo, snapshot, err) : NULL;
	g_autofree char *history_dir =
		journal_conversation_path(session->workspace, plan->run->name, job);
	if (!tree || !brief_initial_messages(source, repo, tree, history_dir, &initial, err))
		return false;
	reply->json =
		json_object("id", job->id, "system", initial.system, "brief", initial.brief, NULL);
	g_string_printf(reply->text, "%s\n%s", initial.system, text_or(initial.brief, ""));
	return true;
}

struct printing {
	const struct session *session;
	struct log_reader *reader;
	GString *out;
	off_t at;
	size_t shown; /* bytes of the open line at `at` */
	bool inside;  /* the last line printed has not been ended */
};

/* Whole characters only, since the rest of an open line may still be on its way. */
static void print_line(struct printing *p, const struct log_line *line)
{
	if (!p->shown && !line->continues && p->inside)
		g_string_append_c(p->out, '\n');
	if (!p->shown && !line->continues)
		g_string_append(p->out, log_lead(line->kind));

	const size_t len = line->open ? text_whole(line->text.start, line->text.len)
				      : line->text.len,
		     from = p->shown ? p->shown - 1 : 0;
	text_append_clean(p->out, line->text.start + MIN(from, len), len - MIN(from, len),
			  TEXT_BLOCK);
	p->shown = line->open ? len + 1 : 0;
	p->at = line->open ? line->start : line->end;
	p->inside = true;
}

static bool flush(struct printing *p)
{
	const struct sink *output = p->session->output;
	const bool taken = !output || output->write(output, span_of_string(p->out));

	if (output)
		g_string_truncate(p->out, 0);
	return taken && !event_raised(p->session->cancel);
}

static bool print_new(struct printing *p)
{
	struct log_line line = { 0 };

	log_reader_update(p->reader);
	while (!line.open && log_line_at(p->reader, p->at, &line)) {
		print_line(p, &line);
		if (!line.open && line.text.len < LOG_LINE) {
			g_string_append_c(p->out, '\n');
			p->inside = false;
		}
		if (p->out->len > OUTPUT_BLOCK && !flush(p))
			return false;
	}
	return flush(p);
}

static bool may_say_more(struct job_ref *t)
{
	journal_read(t->open_plan->journal);

	const struct job *job = run_find(t->open_plan->run, t->job);
	return job &&
	       (job->state == STATE_QUEUED ||
		(job->state == STATE_RUNNING && scheduler_lock_is_held(t->plan_set->workspace)));
}

static bool has_ended(const struct job_ref *t)
{
	const struct job *job = run_find(t->open_plan->run, t->job);

	return job && job->attempts && state_has_ended(job->state);
}

static bool print_log(const struct session *session, const cJSON *args, struct reply *reply,
		      GError **err)
{
	g_auto(JobRef) t = { 0 };
	const bool follow = json_bool(args, "follow", false) && session->output;

	if (!job_ref_open(&t, session, json_string(args, "id"), err))
		return false;
	g_autofree char *path = journal_log_path(session->workspace, t.open_plan->run->name, t.job);
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(path);
	g_autoptr(Watch) watch = follow ? workspace_watch(session->workspace, err) : NULL;
	if (follow && !watch)
		return false;
	if (watch)
		watch_add(watch, folder, name);

	g_autoptr(LogReader) reader = log_reader_new(path);
	struct printing p = { session, reader, reply->text };
	if (!session->output)
		p.at = log_tail(reader, 4 << 20);
	for (bool more = true; more;) {
		more = follow && may_say_more(&t);
		more = print_new(&p) && more;
		struct pollfd fds[] = { { watch ? watch_fd(watch) : -1, POLLIN, 0 },
					{ event_fd(session->cancel), POLLIN, 0 } };
		if (more && poll(fds, COUNT(fds), -1) > 0)
			watch_drain(watch);
	}
	if (p.inside)
		g_string_append_c(reply->text, '\n');
	if (!p.at && !p.inside)
		reply_notice(reply,
			     has_ended(&t) && !file_exists(path)
				     ? "%s has no log; those of old plans go after keepDays"
				     : "%s has not said anything yet",
			     t.job);
	return true;
}

#define ARG_TASK_OR_PLAN ARG_ID("The task or plan")

const struct op work_ops[] = {
	{ "dispatch", NULL,
	  "Give a task to a worker, in a new conversation; a plain card becomes a plan of one",
	  ARGS(ARG_ID("The task"), { "force", ARG_FLAG, .flag = "force",
				     .help = "Without waiting for its dependencies" }),
	  .run = dispatch },
	{ "say", NULL, "Say something to a task's worker, which answers a need and goes on",
	  ARGS(ARG_ID("The task, or a plan for its planner"),
	       { "note", ARG_WORDS, ARG_REQUIRED, .value = "TEXT", .help = "What to say" }),
	  .run = say },
	{ "reject", NULL, "Send a result back to its worker, or a plan to its planner, with a note",
	  ARGS(ARG_TASK_OR_PLAN,
	       { "note", ARG_WORDS, ARG_OPTIONAL, .value = "NOTE", .help = "What is wrong" }),
	  .run = reject },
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
