#include "ops/cmd/inbox.h"

#include "base/text.h"
#include "ops/cmd/workspace.h"
#include "ops/job_ref.h"
#include "ops/run_scheduler.h"
#include "plan/edits.h"
#include "plan/result.h"
#include "review/conflicts/conflicts.h"
#include "review/edit_result.h"
#include "run/decisions.h"

#define MERGE_NOTE                                                                                 \
	"Your change conflicts with the project as it is now, in %s. Your copy holds both. "       \
	"Resolve the conflicts so that what each side meant is kept."

static void add_item(const struct overview *overview, const struct inbox_item *item,
		     const cJSON *conflicts, struct reply *reply)
{
	static const char *const kinds[] = { "plan", "result", "stuck", "result", "host" };
	g_autofree char *text = inbox_describe(overview, item);
	g_autofree char *conflict = conflicts_describe(conflicts);
	const struct job *to_merge = conflicts_job_to_merge(conflicts, item->plan->run, item->job);

	if (conflict)
		text_take(&text, g_strconcat(text, "; ", conflict, NULL));
	if (to_merge)
		text_take(&text, g_strdup_printf("%s ('resolve %s' %s)", text, inbox_id(item),
						 job_resolve_effect(to_merge)));

	g_autofree char *line = text_clean(text, TEXT_LINE);
	cJSON *json = json_object("id", inbox_id(item), "kind", kinds[item->kind], "plan",
				  item->plan->run->id, "text", text, NULL);
	json_set_string(json, "question", planner_question(item->job));
	if (item->hosts)
		json_set(json, "hosts", json_from_texts(text_list(item->hosts)));
	json_set_int(json, "unblocks", item->unblocks);
	json_set_copy(json, "conflicts", conflicts);
	cJSON_AddItemToArray(reply->json, json);
	g_string_append_printf(reply->text, "%s\n", line);
}

bool inbox_list(const struct session *session, const cJSON *args, struct reply *reply, GError **err)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(session->workspace, PLAN_SET_WAITING, err);
	g_auto(Conflicts) conflicts = { 0 };
	g_autoptr(GError) error = NULL;

	if (!plan_set)
		return false;

	g_autoptr(Overview) overview = overview_new(plan_set);
	if (!conflicts_find(&conflicts, session->workspace, overview, session->cancel, &error))
		reply_notice(reply, "cannot look for conflicts: %s", error->message);
	if (json_bool(args, "conflictsOnly", false)) {
		reply->json = cJSON_CreateObject();
		json_set(reply->json, "conflicts", g_steal_pointer(&conflicts.by_id));
		json_set_bool(reply->json, "partial", conflicts.is_partial);
		return true;
	}
	if (conflicts.is_partial)
		reply_notice(reply, "so many results change the same files that not all were "
				    "compared; 'inbox' goes on with that");
	reply->json = cJSON_CreateArray();
	for (guint i = 0; i < overview->inbox->len; i++) {
		const struct inbox_item *item =
			&g_array_index(overview->inbox, struct inbox_item, i);
		const cJSON *own = json_get(conflicts.by_id, inbox_id(item));
		const bool is_result = item->kind == INBOX_RESULT || item->kind == INBOX_STACK;
		add_item(overview, item, is_result ? own : NULL, reply);
	}
	workspace_offer_adoption(session->workspace, reply);
	return true;
}

/* Returns a copy of the task's or the plan's first conflict with the checkout. */
static cJSON *conflict_to_merge(const struct session *session, const char *id, GError **err)
{
	g_autoptr(PlanSet) plan_set = plan_set_open(session->workspace, PLAN_SET_OPEN, err);
	g_auto(Conflicts) conflicts = { 0 };

	if (!plan_set)
		return NULL;
	g_autoptr(Overview) overview = overview_new(plan_set);
	if (!conflicts_find(&conflicts, session->workspace, overview, session->cancel, err))
		return NULL;

	const cJSON *list = json_get(conflicts.by_id, id);
	if (conflicts_with_checkout(list))
		return cJSON_Duplicate(conflicts_with_checkout(list), true);
	if (!list)
		return fail_null(
			err, ERR_FAILED,
			"%s has no conflict with the checkout, so there is nothing to merge", id);
	/* Work that was merged with another waiting result would bring that in unaccepted. */
	const char *other = json_string(list->child, "with");
	return fail_null(
		err, ERR_WAITING,
		"%s conflicts with %s, which waits too; accept one, then resolve the other", id,
		other);
}

static bool merge_by_hand(const struct session *session, const struct job_ref *ref,
			  struct reply *reply, GError **err)
{
	const struct decision_request request = { session->actor, DECIDE_EDIT_RESULT, ref->job };
	g_auto(Unresolved) unresolved = { 0 };

	if (!decide_allowed(ref->plan_set, ref->open_plan, &request, err))
		return false;
	g_autofree char *path = result_open_to_merge(ref->open_plan, ref->job, &unresolved, err);
	if (!path)
		return false;
	reply->json = json_object("id", ref->job, "path", path, NULL);
	g_autofree char *advice =
		text_clean(text_or(unresolved.advice, "Look over the merged files."), TEXT_LINE);
	g_string_printf(reply->text,
			"%s has your edits, so merge it by hand in %s\n"
			"%s Then run 'dshboard open %s --done'.\n",
			ref->job, path, advice, ref->job);
	return true;
}

bool inbox_merge(const struct session *session, const cJSON *args, struct reply *reply,
		 GError **err)
{
	g_auto(JobRef) ref = { 0 };

	if (!job_ref_open(&ref, session, json_string(args, "id"), err))
		return false;
	g_autoptr(cJSON) conflict = conflict_to_merge(session, ref.job, err);
	if (!conflict)
		return false;
	if (json_has(conflict, "task"))
		text_take(&ref.job, g_strdup(json_string(conflict, "task")));
	const struct job *job = decide_find(ref.open_plan, ref.job, err);
	if (!job)
		return false;
	if (job_is_merged_by_hand(job))
		return merge_by_hand(session, &ref, reply, err);

	/* A further round starts from the checkout as it is then. A command just runs again. */
	g_autofree char *note = g_strdup_printf(MERGE_NOTE, json_string(conflict, "paths"));
	const struct decision_request request = { session->actor,
						  job->spec->run ? DECIDE_DISPATCH : DECIDE_REJECT,
						  ref.job, note };
	return decide_job(ref.plan_set, ref.open_plan, &request, err) &&
	       job_ref_settle(&ref, NULL, reply, err) && ensure_scheduler(session, reply, err);
}
