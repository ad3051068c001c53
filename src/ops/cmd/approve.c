#include "ops/cmd/approve.h"

#include "base/text.h"
#include "board/journal_name.h"
#include "ops/check_offer.h"
#include "ops/run_scheduler.h"
#include "ops/status.h"
#include "ops/viewing.h"
#include "run/approval.h"
#include "run/approve_plan.h"
#include "run/preparation.h"

/* The plans that are named, each as it was shown. */
struct named_plans {
	struct plan_set *plan_set;
	GPtrArray *open_plans;
	GPtrArray *revs; /* of each; NULL for one that this caller was never shown */
	/* The plan to which the most of the shared terms apply. */
	struct open_plan *widest;
};

static void named_plans_clear(struct named_plans *named)
{
	g_ptr_array_unref(named->open_plans);
	g_ptr_array_unref(named->revs);
	plan_set_free(named->plan_set);
}
AUTOCLEAR(NamedPlans, named_plans, named_plans_clear)

static bool refuse_change(const char *id, GError **err)
{
	return fail(err, ERR_CONFLICT,
		    "%s has changed since it was shown; 'status %s' shows it again", id, id);
}

/* The id of another plan that had the id of `viewing` when it was shown, or NULL. */
static const char *find_shown_before_merge(struct board_plans *plans, struct viewing viewing)
{
	if (!span_may_have_member(board_header(plans->board), FORMER_IDS))
		return NULL;

	g_autoptr(GPtrArray) ids = plans_ids(plans);
	for (guint i = 0; i < ids->len; i++) {
		const cJSON *entry = plans_entry(plans, ids->pdata[i]);
		g_auto(GStrv) former_ids = json_texts(json_get(entry, FORMER_IDS));
		if (!g_strv_contains(text_list(former_ids), viewing.id))
			continue;

		const char *created_at = text_or(json_string(entry, "createdAt"), "");
		g_autofree char *journal = state_journal_name(viewing.id, created_at);
		viewing.journal = journal;
		g_autofree char *shown = shown_rev(&viewing);
		if (shown)
			return json_string(entry, "id");
	}
	return NULL;
}

static bool check_no_other_was_shown(struct board_plans *plans, const struct viewing *viewing,
				     GError **err)
{
	const char *other = find_shown_before_merge(plans, *viewing);

	if (!other)
		return true;
	return fail(err, ERR_CONFLICT,
		    "the plan that was shown as %s is now %s; 'status %s' shows the plan that has "
		    "that id since a merge",
		    viewing->id, other, viewing->id);
}

/* Without a `rev`, the approval is of what this caller was last shown. */
static bool take_plan(struct named_plans *named, const struct session *session, const char *given,
		      const char *rev, GError **err)
{
	g_autofree char *id = id_normal(given, 'P');

	if (!is_plan_id(id))
		return fail(err, ERR_USAGE, "'%s' is not a plan's id, such as P-1", id);
	struct open_plan *open_plan = plan_set_find(named->plan_set, id, err);
	if (!open_plan)
		return false;
	const struct plan *plan = open_plan_current(named->plan_set, open_plan, err);
	if (!plan)
		return false;
	/* This is refused before any of the named plans, or its choice of writers, is changed. */
	if (open_plan->pending_move)
		return pending_move_refuse(open_plan->pending_move, err);

	const struct viewing viewing = viewing_of(session, open_plan->run, id);
	g_autofree char *shown = text_empty(rev) ? shown_rev(&viewing) : g_strdup(rev);
	if (shown && !text_is(shown, plan->rev))
		return refuse_change(id, err);
	if (!shown && !check_no_other_was_shown(named->plan_set->plans, &viewing, err))
		return false;
	if (g_ptr_array_find(named->open_plans, open_plan, NULL))
		return true;
	g_ptr_array_add(named->open_plans, open_plan);
	g_ptr_array_add(named->revs, g_steal_pointer(&shown));
	if (!named->widest ||
	    approval_asks_more(plan, open_plan_current(named->plan_set, named->widest, NULL)))
		named->widest = open_plan;
	return true;
}

static bool take_plans(struct named_plans *named, const struct session *session, const cJSON *args,
		       GError **err)
{
	g_auto(GStrv) ids = json_texts(json_get(args, "id"));
	g_auto(GStrv) revs = text_split(text_or(json_string(args, "rev"), ""), ",");

	if (*revs && g_strv_length(revs) != g_strv_length(ids))
		return fail(err, ERR_USAGE,
			    "--if-rev takes a rev for each plan, with commas between");
	named->plan_set = plan_set_open(session->workspace, PLAN_SET_NAMED, err);
	if (!named->plan_set)
		return false;
	for (guint i = 0; ids[i]; i++)
		if (!take_plan(named, session, ids[i], *revs ? revs[i] : NULL, err))
			return false;
	if (!named->widest)
		return fail(err, ERR_USAGE, "approve needs PLAN");
	return true;
}

/* The choice is part of the plan, which so gets another rev. */
static bool set_parallel(struct plan_set *plan_set, const struct open_plan *open_plan,
			 const cJSON *choice, GError **err)
{
	const char *id = open_plan->run->id;
	g_auto(Transaction) transaction = { 0 };
	g_autoptr(cJSON) fields = cJSON_CreateObject();

	if (!store_begin(plan_set->workspace->store, &transaction, err))
		return false;
	g_autoptr(BoardPlans) before = plans_new(transaction.board);
	g_autofree char *rev = plans_rev(before, id);
	if (!rev || !text_is(rev, open_plan->rev))
		return refuse_change(id, err);
	json_set_copy(fields, "parallelWrites", choice);
	plans_change_entry(transaction.board, id, fields);
	if (!store_commit(&transaction, NULL, err))
		return false;
	plan_set_update(plan_set, transaction.board);
	return true;
}

/* A line for each result that an approval of `plan` gives up. The caller frees. */
static char *describe_results_left_out(const struct run *run, const struct plan *plan)
{
	GString *text = g_string_new(NULL);

	for (guint i = 0; plan && i < run->tasks; i++) {
		const struct job *job = run_job(run, i);
		if ((job->state == STATE_REVIEW || job->rechecks) && !job_is_in_plan(job, plan))
			g_string_append_printf(text, "%s has left %s, so its result is given up\n",
					       job->id, run->id);
	}
	return g_string_free(text, FALSE);
}

static bool approve_one(const struct session *session, struct named_plans *named, guint place,
			struct approval approval, const cJSON *parallel, struct reply *reply,
			GError **err)
{
	struct open_plan *open_plan = named->open_plans->pdata[place];

	/* An earlier plan's choice has read the board again, so this one may have changed. */
	approval.rev = named->revs->pdata[place];
	if (approval.rev && !text_is(approval.rev, open_plan->rev))
		return refuse_change(open_plan->run->id, err);
	if (parallel && !set_parallel(named->plan_set, open_plan, parallel, err))
		return false;
	if (parallel)
		approval.rev = NULL;

	g_autofree char *left_out = describe_results_left_out(
		open_plan->run, open_plan_current(named->plan_set, open_plan, NULL));
	if (!decide_approve(named->plan_set, open_plan, &approval, err))
		return false;
	g_string_append(reply->notice, left_out);
	viewing_note(session, open_plan->run, open_plan->run->id, open_plan->rev);
	return true;
}

static void tell_list(struct reply *reply, const char *label, char **items)
{
	if (!items || !*items)
		return;

	g_autofree char *joined = g_strjoinv(", ", items);
	g_autofree char *visible = text_visible(joined);
	reply_notice(reply, "%s: %s", label, visible);
}

static void tell_preparation(const struct session *session, const struct copy_setup *setup,
			     struct reply *reply)
{
	if (setup->warm) {
		g_autoptr(cJSON) proposal = preparation_propose(session->workspace);
		g_auto(GStrv) left_out = json_texts(json_get(proposal, "leftOut"));
		tell_list(reply, "work copies get these ignored paths", setup->warm);
		tell_list(reply, "left out of them", left_out);
	}
	if (setup->command)
		reply_notice(reply, "work copies first run, with %s: %s", copy_setup_reach(setup),
			     setup->command);
}

/* The status reads the journal again, so only the plan is kept, which that reading shares. */
static bool show_only_plan(const struct session *session, struct named_plans *named,
			   struct reply *reply, GError **err)
{
	g_autofree char *id = g_strdup(named->widest->run->id);
	G_GNUC_UNUSED g_autoptr(Plan) kept = plan_ref(named->widest->run->plan);

	plan_set_clear(named->plan_set);
	return status_reply(session, id, PLAN_SET_OPEN, reply, err);
}

static bool show_approved(const struct session *session, struct named_plans *named,
			  struct reply *reply, GError **err)
{
	const struct run *widest = named->widest->run;
	g_autoptr(GPtrArray) ids = g_ptr_array_new();

	/* The run has no approval if its journal could not be read back; the status says why. */
	if (widest->approval)
		tell_preparation(session, &widest->approval->copy_setup, reply);
	check_offer_tell(session, widest, reply);
	if (!ensure_scheduler(session, reply, err))
		return false;
	if (named->open_plans->len == 1)
		return show_only_plan(session, named, reply, err);

	for (guint i = 0; i < named->open_plans->len; i++)
		g_ptr_array_add(ids,
				(char *)((struct open_plan *)named->open_plans->pdata[i])->run->id);

	g_autoptr(Overview) overview = overview_new(named->plan_set);
	cJSON *all = cJSON_CreateArray();
	status_show_plans(overview, ids, session, reply, all);
	reply->json = all;
	return true;
}

bool approve_plans(const struct session *session, const cJSON *args, struct reply *reply,
		   GError **err)
{
	g_auto(NamedPlans) named = { .open_plans = g_ptr_array_new(),
				     .revs = g_ptr_array_new_with_free_func(g_free) };
	g_autoptr(cJSON) preparation = cJSON_CreateObject();
	g_auto(GStrv) checks = NULL;

	if (!take_plans(&named, session, args, err) ||
	    !check_offer_choose(session, named.widest->run, args, &checks, err))
		return false;
	json_set_copy(preparation, "setup", json_get(args, "setup"));
	json_set_copy(preparation, "setupIsProposed", json_get(args, "setupIsProposed"));
	json_set_copy(preparation, "copyIgnored", json_get(args, "copyIgnored"));
	json_set_copy(preparation, "warm", json_get(args, "warm"));

	const struct approval approval = { APPROVED_BY_PERSON, .project_checks = text_list(checks),
					   .preparation = preparation->child ? preparation : NULL };
	for (guint i = 0; i < named.open_plans->len; i++) {
		if (approve_one(session, &named, i, approval, json_get(args, "parallel"), reply,
				err))
			continue;
		if (i > 0)
			g_prefix_error(err, "only the first %u of the plans are approved: ", i);
		return false;
	}
	return show_approved(session, &named, reply, err);
}
