#include "run/overview.h"

#include "base/text.h"
#include "plan/arena.h"
#include "plan/parallel/tries.h"
#include "plan/pull/job_pull.h"
#include "plan/stack/stack.h"
#include "run/daily_tokens.h"
#include "run/former_plan.h"
#include "run/refused_hosts.h"
#include "run/scheduler_lock.h"
#include "run/stack_inbox.h"

#define MAX_RANKED 200 /* of one plan's items, only so many are ranked by what they unblock */

const char *const plan_status_names[] = { "plan-only", "running", "waiting", "completed",
					  "blocked",   "failed",  NULL };

static void plan_summary_free(void *data)
{
	struct plan_summary *plan = data;

	run_free(plan->run);
	g_free(plan->problem);
	g_free(plan);
}

static void show_interrupted(struct run *run)
{
	if (!run_is_running(run))
		return;
	run_own_jobs(run);
	for (guint i = 0; i < run->jobs->len; i++) {
		struct job *job = run_job(run, i);
		if (job->state != STATE_RUNNING)
			continue;
		const bool stays_stopped = job->stopping && !job->stale;
		run_set_state(run, job, stays_stopped ? STATE_STOPPED : STATE_QUEUED, NULL);
	}
}

/* A card with no record keeps its own status. */
static void show_done_cards(struct run *run, const struct board *board)
{
	for (guint i = 0; i < run->tasks; i++) {
		struct job *job = run_job(run, i);
		const struct row_summary *card = board_find_summary(board, job->id);
		if (job->state == STATE_DRAFT && card && card->status == STATUS_DONE)
			run_set_state(run, job, STATE_PASSED, NULL);
	}
}

static bool runs_elsewhere(const struct run *run, const struct board *board)
{
	if (run->made)
		return false;
	for (guint i = 0; i < run->jobs->len; i++) {
		const struct job *job = run_job(run, i);
		if (job->state != STATE_DRAFT)
			continue;
		const struct row_summary *card = board_find_summary(board, job->id);
		if (card && card->status == STATUS_IN_PROGRESS)
			return true;
	}
	return false;
}

/* While a plan is still being made, the goal that its planner was given stands for its summary. */
static const char *summary_of(struct run *run, struct plan_set *plan_set)
{
	if (run->plan)
		return run->plan->summary;

	const struct job *planner = run_find(run, run->id);
	const char *text = json_string(plans_entry(plan_set->plans, run->id), "summary");
	if (planner)
		text = planner->spec->prompt;
	return arena_text(run->arena, text_or(text, run->id));
}

static struct plan_summary *plan_summary_new(const struct overview *overview,
					     struct plan_set *plan_set, struct open_plan *open_plan)
{
	struct plan_summary *plan = g_new0(struct plan_summary, 1);
	g_autoptr(GError) error = NULL;
	const struct plan *current = open_plan_current(plan_set, open_plan, &error);
	const struct pending_move *move = open_plan->pending_move;
	struct run *run = run_share(move ? move->run : open_plan->run);
	const bool is_approved = run->plan && text_is(run->plan->rev, open_plan->rev);

	if (!plan_set->shares_jobs)
		run_own_jobs(run);
	plan->run = run;
	plan->is_on_board = open_plan->rev != NULL;
	plan->has_pending_move = move != NULL;
	if (run->problem)
		plan->problem = g_strdup(run->problem);
	else if (error && (open_plan->rev || run->plan))
		plan->problem = g_strdup(error->message);
	if (!overview->scheduled)
		show_interrupted(run);
	if (current && (!is_approved || run->discarded)) {
		run_show_draft(run, current);
		show_done_cards(run, overview->board);
	}
	plan->summary = summary_of(run, plan_set);
	plan->runs_elsewhere = runs_elsewhere(run, overview->board);
	return plan;
}

const char *plan_status_words(const struct plan_summary *plan)
{
	if (plan->runs_elsewhere)
		return STARTED_ELSEWHERE;
	return plan_status_names[plan->status];
}

bool overview_will_start(const struct overview *overview, const struct run *run,
			 const struct job *job)
{
	if (job->state != STATE_QUEUED || job->reason)
		return false;
	return wait_ends_by_itself(ready_wait_reason(&overview->context, run, job));
}

static enum plan_status status_of_tasks(const struct overview *overview,
					const struct plan_summary *plan)
{
	const struct run *run = plan->run;
	bool startable = false, held = false;

	for (guint i = 0; i < run->jobs->len && !plan->problem; i++) {
		const struct job *job = run_job(run, i);
		if (job->state == STATE_RUNNING)
			return PLAN_RUNNING;
		if (!startable)
			startable = overview_will_start(overview, run, job);
		if (!held && job->state == STATE_QUEUED)
			held = ready_wait_reason(&overview->context, run, job) == WAIT_REVIEWS;
	}
	if (run->counts[STATE_RUNNING] || (startable && overview->attended))
		return PLAN_RUNNING;
	if (run->counts[STATE_PASSED] == run->tasks && run_awaits_merge(run))
		return PLAN_WAITING;
	if ((run->tasks && run->counts[STATE_PASSED] == run->tasks) || run_is_answered(run))
		return PLAN_COMPLETED;
	if (run->counts[STATE_DRAFT])
		return PLAN_ONLY;
	if (startable || held || run->counts[STATE_REVIEW] || run_question(run))
		return PLAN_WAITING;

	const struct job *planner = run_find(run, run->id);
	const bool planning_failed = !run->tasks && planner && planner->state == STATE_FAILED;
	if (run->counts[STATE_FAILED] || planning_failed)
		return PLAN_FAILED;
	return PLAN_BLOCKED;
}

static bool is_stuck(const struct overview *overview, const struct run *run, const struct job *job)
{
	if (job->state == STATE_PASSED)
		return job_pull_needs_person(job);
	if (job->state != STATE_QUEUED)
		return job->state == STATE_BLOCKED || job->state == STATE_FAILED || job->question;
	return (job->reason && !overview->scheduled) ||
	       ready_wait_reason(&overview->context, run, job) == WAIT_TOKENS;
}

/* A plan that was removed runs no more, but its results wait again if an undo brings it back. */
static void add_returned_results(struct overview *overview, const struct plan_summary *plan)
{
	for (guint i = 0; plan->run->counts[STATE_REVIEW] && i < plan->run->tasks; i++) {
		const struct inbox_item item = { INBOX_RESULT, plan, run_job(plan->run, i) };
		if (item.job->state == STATE_REVIEW &&
		    board_find_summary(overview->board, item.job->id))
			g_array_append_val(overview->inbox, item);
	}
}

static void fill_inbox(struct overview *overview, const struct plan_summary *plan)
{
	const struct run *run = plan->run;
	const guint before = overview->inbox->len;
	bool queued = false; /* queued tasks are stuck for one cause, so the first stands for all */

	if (run->problem) {
		g_array_append_vals(overview->inbox, &(struct inbox_item){ INBOX_STUCK, plan }, 1);
		return;
	}
	if (run_is_chat(run))
		return;
	if (run->discarded) {
		add_returned_results(overview, plan);
		return;
	}
	if (run->counts[STATE_DRAFT] && !run_is_being_planned(run) && !plan->runs_elsewhere)
		g_array_append_vals(
			overview->inbox,
			&(struct inbox_item){ INBOX_PLAN, plan, NULL, run->counts[STATE_DRAFT] },
			1);

	const struct stack_inbox stack = stack_inbox_of(plan);
	if (stack.is_one_item)
		g_array_append_vals(
			overview->inbox,
			&(struct inbox_item){ INBOX_STACK, plan, NULL, run->counts[STATE_QUEUED] },
			1);
	for (guint i = 0; i < run->jobs->len; i++) {
		const struct job *job = run_job(run, i);
		if (job->state != STATE_REVIEW && !is_stuck(overview, run, job))
			continue;
		if (stack_inbox_covers(&stack, job))
			continue;
		/* A task stands for its tries, but each asks its own questions. */
		if (job_is_try(job) && !job->question)
			continue;
		if (job->state == STATE_QUEUED && queued)
			continue;
		if (job->state == STATE_QUEUED)
			queued = true;
		struct inbox_item item = { .kind = INBOX_STUCK, .plan = plan, .job = job };
		if (job->state == STATE_REVIEW)
			item.kind = INBOX_RESULT;
		if (overview->inbox->len - before < MAX_RANKED)
			item.unblocks = run_count_dependents(run, job);
		g_array_append_val(overview->inbox, item);
	}
}

static void inbox_item_clear(void *item)
{
	g_strfreev(((struct inbox_item *)item)->hosts);
}

/* A job has at most one item, so this adds one only if it has none. */
static struct inbox_item *item_of_job(GArray *inbox, const struct plan_summary *plan,
				      const struct job *job)
{
	guint i = 0;

	while (i < inbox->len && g_array_index(inbox, struct inbox_item, i).job != job)
		i++;
	if (i == inbox->len)
		g_array_append_vals(inbox, &(struct inbox_item){ INBOX_HOST, plan, job }, 1);
	return &g_array_index(inbox, struct inbox_item, i);
}

static void add_refused_hosts(GArray *inbox, const struct plan_summary *plan,
			      const struct refused_hosts *refused)
{
	const struct run *run = plan->run;

	if (run->problem || run->discarded)
		return;
	for (guint i = 0; i < run->jobs->len; i++) {
		const struct job *job = run_job(run, i);
		/* Chat and its subagents pass after each answer, and may be asked again. */
		const bool is_over = job->state == STATE_PASSED && !run_is_chat(run);
		if (job->state == STATE_STOPPED || is_over)
			continue;

		char **hosts = refused_hosts_of(refused, job);
		if (hosts)
			item_of_job(inbox, plan, job)->hosts = hosts;
	}
}

/* Chat's journal is closed between its turns, but a host that it was refused still waits. */
static void include_chat(struct plan_set *plan_set)
{
	g_autofree char *journal = state_journal_name(CHAT_ID, "");

	plan_set_include(plan_set, journal);
}

static int by_urgency(const void *left, const void *right)
{
	const struct inbox_item *a = left, *b = right;

	if (a->unblocks != b->unblocks)
		return (int)b->unblocks - (int)a->unblocks;
	return (int)a->kind - (int)b->kind;
}

static int by_id(const void *left, const void *right)
{
	return strverscmp((*(const struct plan_summary *const *)left)->run->id,
			  (*(const struct plan_summary *const *)right)->run->id);
}

static bool has_something_to_show(const struct open_plan *open_plan)
{
	const struct run *run = open_plan->run;

	/* A plan whose journal has yet to move is shown only under its new id. */
	if (open_plan->pending_move)
		return text_is(run->name, open_plan->pending_move->new_name);
	if (open_plan->rev || run->problem)
		return true;
	/* A plan that a merge has renumbered leaves an empty run under its old name. */
	return run->made && !run_is_empty(run);
}

static void include_pending_move(struct overview *overview, struct plan_set *plan_set,
				 const struct pending_move *move)
{
	plan_set_include(plan_set, move->new_name);
	for (guint i = 0; i < move->run->jobs->len; i++) {
		const char *id = run_job(move->run, i)->id;
		g_hash_table_insert(overview->live_ids, g_strdup(id),
				    pending_move_former_id(move, id));
	}
}

struct overview *overview_new(struct plan_set *plan_set)
{
	const struct workspace *workspace = plan_set->workspace;
	struct overview *overview = g_new(struct overview, 1);

	*overview =
		(struct overview){ .board = board_ref(plan_set->plans->board),
				   .config = config_ref(workspace->config),
				   .plans = g_ptr_array_new_with_free_func(plan_summary_free),
				   .inbox = g_array_new(FALSE, FALSE, sizeof(struct inbox_item)),
				   .scheduled = scheduler_lock_is_held(workspace),
				   .attended = scheduler_lock_is_attended(workspace) };
	if (overview->scheduled)
		overview->live = live_figures_read(workspace);
	gint64 preferred_workers = workspace->config->max_workers;
	if (overview->live)
		preferred_workers = overview->live->preferred_workers;
	schedule_context_init(&overview->context, workspace->config, overview->board,
			      preferred_workers);
	overview->context.at_daily_cap =
		daily_tokens_reached(workspace, daily_tokens_cap(workspace->config));

	g_auto(RefusedHosts) refused = refused_hosts_read(workspace);
	overview->host_answers = allowed_hosts_lasting(refused.folder);
	if (*refused.jobs && plan_set->scope == PLAN_SET_WAITING)
		include_chat(plan_set);
	overview->live_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	for (guint i = 0; i < plan_set->pending_moves->len; i++)
		include_pending_move(overview, plan_set, plan_set->pending_moves->pdata[i]);
	for (guint i = 0; i < plan_set->open_plans->len; i++) {
		struct open_plan *open_plan = plan_set_at(plan_set, i);
		if (!has_something_to_show(open_plan))
			continue;
		struct plan_summary *plan = plan_summary_new(overview, plan_set, open_plan);
		g_ptr_array_add(overview->plans, plan);
		schedule_context_add(&overview->context, plan->run);
	}
	g_ptr_array_sort(overview->plans, by_id);
	g_array_set_clear_func(overview->inbox, inbox_item_clear);

	for (guint i = 0; i < overview->plans->len; i++) {
		struct plan_summary *plan = overview->plans->pdata[i];
		plan->status = status_of_tasks(overview, plan);
		fill_inbox(overview, plan);
		add_refused_hosts(overview->inbox, plan, &refused);
	}
	g_array_sort(overview->inbox, by_urgency);
	return overview;
}

void overview_free(struct overview *overview)
{
	if (!overview)
		return;
	schedule_context_clear(&overview->context);
	g_array_unref(overview->inbox);
	g_strfreev(overview->host_answers);
	g_ptr_array_unref(overview->plans);
	live_figures_free(overview->live);
	g_hash_table_unref(overview->live_ids);
	board_unref(overview->board);
	config_unref(overview->config);
	g_free(overview->config_problem);
	g_free(overview->problem);
	g_free(overview);
}

const struct plan_summary *overview_plan(const struct overview *overview, const char *id)
{
	const struct plan_summary *found = NULL;

	/* Two plans share an id when one is left from before a checkout or a merge. */
	for (guint i = 0; id && i < overview->plans->len; i++) {
		const struct plan_summary *plan = overview->plans->pdata[i];
		if (!text_is(plan->run->id, id))
			continue;
		/* Decisions go to the plan on the board, so that is the one to show. */
		if (plan->is_on_board)
			return plan;
		if (!found || found->problem)
			found = plan;
	}
	return found;
}

static const struct plan_summary *find_former_plan(const struct overview *overview,
						   const struct task *card)
{
	for (guint i = 0; i < overview->plans->len; i++) {
		const struct plan_summary *plan = overview->plans->pdata[i];
		if (plan->run->voided && former_plan_live_job(plan->run, card))
			return plan;
	}
	return NULL;
}

const struct job *overview_card_job(const struct overview *overview, const struct task *card,
				    const struct plan_summary **plan)
{
	const struct plan_summary *found = overview_plan(overview, card->plan);
	const struct job *job = found ? run_find(found->run, card->id) : NULL;
	const bool has_work = job && job->state != STATE_DRAFT;
	const struct plan_summary *former = has_work ? NULL : find_former_plan(overview, card);

	if (plan)
		*plan = former ? former : found;
	if (former)
		return run_find(former->run, card->id);
	return job;
}

const struct job_figures *overview_live(const struct overview *overview, const struct job *job)
{
	const char *former_id = g_hash_table_lookup(overview->live_ids, job->id);

	return live_figures_job(overview->live, text_or(former_id, job->id));
}

char *overview_reason(const struct overview *overview, const struct plan_summary *plan,
		      const struct job *job)
{
	const char *live = overview_live(overview, job)->reason;

	if (job->state == STATE_RUNNING && job->stale)
		return g_strdup("stopping, since the work below it has changed");
	if (job->state == STATE_RUNNING && job->stopping)
		return g_strdup("stopping");
	if (job->state == STATE_RUNNING && job_is_trying(job))
		return tries_describe_progress(plan->run, job);
	if (job->state == STATE_REVIEW && job_is_try(job))
		return g_strdup_printf("one try of %s; %s", job->spec->id,
				       text_or(job->reason, "done"));
	if (job->state == STATE_RUNNING)
		return g_strdup(job->question ? job->question : live);
	if (state_has_ended(job->state) && job->landing)
		return g_strdup("being brought into the checkout");
	if (job->state == STATE_REVIEW)
		return stack_explain_review(plan->run, job);
	if (job->state == STATE_PASSED && job_pull(job))
		return job_pull_reason(job);
	if (state_has_ended(job->state))
		return g_strdup(job->reason);
	if (plan->problem)
		return g_strdup(plan->problem);
	if (plan->runs_elsewhere)
		return g_strdup(STARTED_ELSEWHERE);

	/* Only the scheduler knows which of the plan's running jobs have lent their slots. */
	if (live && ready_wait_reason(&overview->context, plan->run, job) == WAIT_RAMP)
		return g_strdup(live);

	char *held = ready_explain(&overview->context, plan->run, job);
	if (held)
		return held;
	if (plan->has_pending_move && job->kind == JOB_TASK)
		return g_strdup_printf(
			"waits for the running jobs of %s, whose ids a merge has changed",
			plan->run->id);
	if (live)
		return g_strdup(live);
	if (job->reason)
		return g_strdup(job->reason);
	if (overview->live && overview->live->workers >= overview->live->max_workers)
		return g_strdup_printf(
			"waits for a free worker, all %d are busy; raise concurrency",
			(int)overview->live->max_workers);
	if (overview->attended)
		return g_strdup("waits for its turn");
	return g_strdup_printf("%sno scheduler is running; open the board or use 'dshboard run'",
			       job->resumes && !job->outdated ? "interrupted, and " : "");
}

const char *inbox_id(const struct inbox_item *item)
{
	return item->job ? item->job->id : item->plan->run->id;
}

static char *describe_item(const struct overview *overview, const struct inbox_item *item)
{
	if (item->kind == INBOX_STACK)
		return stack_inbox_describe(item->plan);
	if (!item->job && item->kind == INBOX_STUCK)
		return g_strdup_printf("%s cannot go on: %s", inbox_id(item), item->plan->problem);
	if (!item->job)
		return g_strdup_printf("%s waits for approval: %s", inbox_id(item),
				       item->plan->summary);
	if (planner_question(item->job))
		return g_strdup_printf("%s asks: %s", inbox_id(item), planner_question(item->job));

	g_autofree char *reason = overview_reason(overview, item->plan, item->job);
	return g_strdup_printf("%s %s: %s", inbox_id(item), item->job->spec->title,
			       text_or(reason, state_names[item->job->state]));
}

char *inbox_describe(const struct overview *overview, const struct inbox_item *item)
{
	g_autofree char *text = describe_item(overview, item);

	if (!item->hosts)
		return g_steal_pointer(&text);

	g_autofree char *hosts = g_strjoinv(", ", item->hosts);
	return g_strdup_printf("%s; the sandbox refused it %s, which 'allow %s [--always]' allows",
			       text, hosts, inbox_id(item));
}
