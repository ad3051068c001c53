#include "run/overview.h"

#include "base/text.h"
#include "plan/arena.h"
#include "run/scheduler_lock.h"

#define WEIGHED 200 /* of one plan's items, only so many are ranked by what they unblock */

const char *const plan_status_names[] = { "plan-only", "running", "waiting", "completed",
					  "blocked",   "failed",  NULL };

static void view_free(void *data)
{
	struct plan_summary *view = data;

	run_free(view->run);
	g_free(view->problem);
	g_free(view);
}

static void show_interrupted(struct run *run)
{
	for (guint i = 0; i < run->jobs->len; i++) {
		struct job *job = run_job(run, i);
		if (job->state == STATE_RUNNING)
			run_set_state(run, job,
				      job->stopping && !job->stale ? STATE_STOPPED : STATE_QUEUED,
				      NULL);
	}
}

/* A card with no record keeps its own status. */
static void show_done_cards(struct run *run, const struct board *board)
{
	for (guint i = 0; i < run->tasks; i++) {
		struct job *job = run_job(run, i);
		const struct task *card = board_find(board, job->id);
		if (job->state == STATE_DRAFT && card && card->status == STATUS_DONE)
			run_set_state(run, job, STATE_PASSED, NULL);
	}
}

static struct plan_summary *view_new(const struct overview *o, struct plan_set *plan_set,
				     struct open_plan *open_plan)
{
	struct plan_summary *view = g_new0(struct plan_summary, 1);
	g_autoptr(GError) error = NULL;
	const struct plan *current = open_plan_current(plan_set, open_plan, &error);
	struct run *run = view->run = run_copy(open_plan->run);
	const struct job *planner = run_find(run, run->id);
	const char *asked = planner ? planner->spec->prompt
				    : json_string(plans_entry(plan_set->plans, run->id), "summary");

	if (run->problem || (error && (open_plan->rev || run->plan)))
		view->problem = g_strdup(run->problem ? run->problem : error->message);
	if (!o->scheduled)
		show_interrupted(run);
	if (current && (current != run->plan || run->discarded)) {
		run_show_draft(run, current);
		show_done_cards(run, o->board);
	}
	view->summary =
		run->plan ? run->plan->summary : arena_text(run->arena, text_or(asked, run->id));
	return view;
}

bool overview_will_start(const struct overview *o, const struct run *run, const struct job *job)
{
	const enum wait_reason hold = job->state == STATE_QUEUED && !job->reason
					      ? ready_wait_reason(&o->context, run, job)
					      : WAIT_APPROVAL;

	return hold == WAIT_NONE || hold >= WAIT_RAMP;
}

static enum plan_status status_of_tasks(const struct overview *o, const struct plan_summary *view)
{
	const struct run *run = view->run;
	bool startable = false, held = false;

	for (guint i = 0; i < run->jobs->len && !view->problem; i++) {
		const struct job *job = run_job(run, i);
		if (job->state == STATE_RUNNING)
			return PLAN_RUNNING;
		startable = startable || overview_will_start(o, run, job);
		held = held || (job->state == STATE_QUEUED &&
				ready_wait_reason(&o->context, run, job) == WAIT_REVIEWS);
	}
	if (run->counts[STATE_RUNNING] || (startable && o->attended))
		return PLAN_RUNNING;
	if (run->tasks && run->counts[STATE_PASSED] == run->tasks)
		return PLAN_COMPLETED;
	if (run->counts[STATE_DRAFT])
		return PLAN_ONLY;
	if (startable || held || run->counts[STATE_REVIEW])
		return PLAN_WAITING;

	const struct job *planner = run_find(run, run->id);
	return run->counts[STATE_FAILED] ||
			       (!run->tasks && planner && planner->state == STATE_FAILED)
		       ? PLAN_FAILED
		       : PLAN_BLOCKED;
}

static bool is_stuck(const struct overview *o, const struct run *run, const struct job *job)
{
	if (job->state != STATE_QUEUED)
		return job->state == STATE_BLOCKED || job->state == STATE_FAILED || job->question;
	return (job->reason && !o->scheduled) ||
	       ready_wait_reason(&o->context, run, job) == WAIT_TOKENS;
}

static void fill_inbox(struct overview *o, const struct plan_summary *view)
{
	const struct run *run = view->run;
	const struct job *planner = run_find(run, run->id);
	const guint before = o->inbox->len;
	bool queued = false; /* queued tasks are stuck for one cause, so the first stands for all */

	if (run->problem) {
		g_array_append_vals(o->inbox, &(struct inbox_item){ INBOX_STUCK, view }, 1);
		return;
	}
	if (run->discarded || run_is_chat(run))
		return;
	if (run->counts[STATE_DRAFT] && !(planner && !state_has_ended(planner->state)))
		g_array_append_vals(
			o->inbox,
			&(struct inbox_item){ INBOX_PLAN, view, NULL, run->counts[STATE_DRAFT] },
			1);
	for (guint i = 0; i < run->jobs->len; i++) {
		const struct job *job = run_job(run, i);
		if ((job->state != STATE_REVIEW && !is_stuck(o, run, job)) ||
		    (queued && job->state == STATE_QUEUED))
			continue;
		queued |= job->state == STATE_QUEUED;
		const struct inbox_item item = {
			job->state == STATE_REVIEW ? INBOX_RESULT : INBOX_STUCK, view, job,
			o->inbox->len - before < WEIGHED ? run_descendants(run, job) : 0
		};
		g_array_append_val(o->inbox, item);
	}
}

static int by_weight(const void *left, const void *right)
{
	const struct inbox_item *a = left, *b = right;

	return a->unblocks != b->unblocks ? (int)b->unblocks - (int)a->unblocks
					  : (int)a->kind - (int)b->kind;
}

static int by_id(const void *left, const void *right)
{
	return strverscmp((*(const struct plan_summary *const *)left)->run->id,
			  (*(const struct plan_summary *const *)right)->run->id);
}

struct overview *overview_new(struct plan_set *plan_set)
{
	const struct workspace *w = plan_set->workspace;
	struct overview *o = g_new(struct overview, 1);

	*o = (struct overview){ .board = board_ref(plan_set->plans->board),
				.plans = g_ptr_array_new_with_free_func(view_free),
				.inbox = g_array_new(FALSE, FALSE, sizeof(struct inbox_item)),
				.scheduled = scheduler_lock_is_held(w),
				.attended = scheduler_lock_is_attended(w) };
	o->live = o->scheduled ? live_figures_read(w) : NULL;
	schedule_context_init(&o->context, w->config, o->board,
			      json_int(o->live, "preferredWorkers", w->config->max_workers));
	for (guint i = 0; i < plan_set->open_plans->len; i++) {
		struct open_plan *open_plan = plan_set_at(plan_set, i);
		if (!open_plan->run->made && !open_plan->rev && !open_plan->run->problem)
			continue;
		struct plan_summary *view = view_new(o, plan_set, open_plan);
		g_ptr_array_add(o->plans, view);
		schedule_context_add(&o->context, view->run);
	}
	g_ptr_array_sort(o->plans, by_id);
	for (guint i = 0; i < o->plans->len; i++) {
		struct plan_summary *view = o->plans->pdata[i];
		view->status = status_of_tasks(o, view);
		fill_inbox(o, view);
	}
	g_array_sort(o->inbox, by_weight);
	return o;
}

void overview_free(struct overview *o)
{
	if (!o)
		return;
	schedule_context_clear(&o->context);
	g_array_unref(o->inbox);
	g_ptr_array_unref(o->plans);
	cJSON_Delete(o->live);
	board_unref(o->board);
	g_free(o->problem);
	g_free(o);
}

const struct plan_summary *overview_plan(const struct overview *o, const char *id)
{
	const struct plan_summary *found = NULL;

	/* Of two with one id, one is left from before a checkout, and has that problem. */
	for (guint i = 0; id && i < o->plans->len; i++) {
		const struct plan_summary *view = o->plans->pdata[i];
		if (text_is(view->run->id, id) && (!found || found->problem))
			found = view;
	}
	return found;
}

const struct job *overview_card_job(const struct overview *o, const struct task *card,
				    const struct plan_summary **plan)
{
	const struct plan_summary *view = overview_plan(o, card->plan);

	if (plan)
		*plan = view;
	return view ? run_find(view->run, card->id) : NULL;
}

const cJSON *overview_live(const struct overview *o, const struct job *job)
{
	return json_get(json_get(o->live, "jobs"), job->id);
}

char *overview_reason(const struct overview *o, const struct plan_summary *plan,
		      const struct job *job)
{
	const char *live = json_string(overview_live(o, job), "reason");

	if (job->state == STATE_RUNNING)
		return g_strdup(job->stopping ? "stopping" : job->question ? job->question : live);
	if (state_has_ended(job->state))
		return g_strdup(job->landing ? "being brought into the checkout" : job->reason);
	if (plan->problem)
		return g_strdup(plan->problem);

	char *held = ready_explain(&o->context, plan->run, job);
	if (held || job->reason || live)
		return held ? held : g_strdup(live ? live : job->reason);
	if (o->live && json_int(o->live, "workers", 0) >= json_int(o->live, "maxWorkers", 0))
		return g_strdup_printf("waits for a free worker, all %d are busy",
				       (int)json_int(o->live, "maxWorkers", 0));
	if (o->attended)
		return g_strdup("waits for its turn");
	return g_strdup_printf("%sno scheduler is running; open the board or use 'dshboard run'",
			       job->resumes ? "interrupted, and " : "");
}

const char *inbox_id(const struct inbox_item *item)
{
	return item->job ? item->job->id : item->plan->run->id;
}

char *inbox_describe(const struct overview *o, const struct inbox_item *item)
{
	if (!item->job && item->kind == INBOX_STUCK)
		return g_strdup_printf("%s cannot go on: %s", inbox_id(item), item->plan->problem);
	if (!item->job)
		return g_strdup_printf("%s waits for approval: %s", inbox_id(item),
				       item->plan->summary);

	g_autofree char *reason = overview_reason(o, item->plan, item->job);
	return g_strdup_printf("%s %s: %s", inbox_id(item), item->job->spec->title,
			       text_or(reason, state_names[item->job->state]));
}
