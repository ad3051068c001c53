#include "ops/cmd/named_results.h"

#include "base/text.h"
#include "ops/cmd/plan_results.h"
#include "ops/viewing.h"
#include "plan/whole/waiting.h"
#include "review/whole/plan_facts.h"
#include "run/decisions.h"

static bool may_accept(const struct session *session, const struct job_ref *ref, const char *id,
		       GError **err)
{
	const struct decision_request request = { session->actor, DECIDE_ACCEPT, id };

	return decide_allowed(ref->plan_set, ref->open_plan, &request, err);
}

/* Takes `rev`, which may be NULL. */
static void add_result(struct named_results *named, const char *id, const char *message, char *rev)
{
	const struct ordered_result result = { .job = id, .message = message, .rev = rev };

	g_ptr_array_add(named->revs, rev);
	g_array_append_val(named->results, result);
}

static char *rev_shown(const struct session *session, const struct run *run, const char *id)
{
	const struct viewing viewing = viewing_of(session, run, id);

	return shown_rev(&viewing);
}

/*
 * A result that needs a person is not accepted until they have looked at it or were told why.
 * This adds the reason to `unseen`, and notes that they were told.
 */
static void tell_unseen_concern(const struct session *session, const struct run *run,
				const struct job *job, GString *unseen)
{
	const struct checks *checks = result_checks(job);
	const struct viewing viewing = viewing_of(session, run, job->id);

	if (job->state != STATE_REVIEW || !checks || checks_failed(checks))
		return;
	if (checks->concern_count == 0 || shown_to_person(&viewing))
		return;

	g_autofree char *rev = result_rev(run, job, job->results);
	for (guint i = 0; i < checks->concern_count; i++)
		g_string_append_printf(unseen, "%s needs a person's look, because %s. ", job->id,
				       checks->concerns[i].text);
	viewing_note(session, run, job->id, rev);
}

static bool check_concerns_were_seen(const struct named_results *named,
				     const struct session *session, const struct job_ref *ref,
				     const cJSON *args, GError **err)
{
	const struct run *run = ref->open_plan->run;
	g_autoptr(GString) unseen = g_string_new(NULL);

	if (!viewing_is_by_person(session) || json_has(args, "rev") ||
	    json_bool(args, "force", false))
		return true;
	for (guint i = 0; i < named->results->len; i++) {
		const char *id = g_array_index(named->results, struct ordered_result, i).job;
		tell_unseen_concern(session, run, run_find(run, id), unseen);
	}
	if (unseen->len == 0)
		return true;
	return fail(err, ERR_CONFLICT,
		    "%s'dshboard result %s' shows more, and the same command again accepts it",
		    unseen->str, ref->job);
}

static bool read_task(struct named_results *named, const struct session *session,
		      const struct job_ref *ref, const cJSON *args, GError **err)
{
	char *rev = NULL;

	if (!decide_find(ref->open_plan, ref->job, err) || !may_accept(session, ref, ref->job, err))
		return false;
	if (json_has(args, "rev"))
		rev = g_strdup(json_string(args, "rev"));
	else
		rev = rev_shown(session, ref->open_plan->run, ref->job);
	named->task = named->last = ref->job;
	add_result(named, ref->job, json_string(args, "message"), rev);
	return true;
}

static bool check_plan_rev(const struct session *session, const struct run *run, const cJSON *args,
			   GError **err)
{
	g_autofree char *shown = plan_results_shown_rev(session, run);
	g_autofree char *rev = whole_rev(run);
	const char *expected = json_has(args, "rev") ? json_string(args, "rev") : shown;

	if (!expected || text_is(expected, rev))
		return true;
	return fail(err, ERR_CONFLICT,
		    "the results of %s have changed since they were shown; look at them again with "
		    "'dshboard result %s'",
		    run->id, run->id);
}

static bool check_no_objection(const struct run *run, const cJSON *args, GError **err)
{
	g_auto(GStrv) objections = whole_objections(run);

	if (!*objections || json_bool(args, "force", false) || json_bool(args, "overrule", false))
		return true;
	return fail(err, ERR_FAILED,
		    "cannot accept %s: %s. 'dshboard result %s' shows more, and --force accepts "
		    "the results that wait all the same",
		    run->id, objections[0], run->id);
}

/*
 * Each result is held to a rev, so that none can change between here and its landing. A task that
 * was shown alone must still be as it was shown, unless the caller gave the rev of the whole.
 */
static char *rev_to_hold(const struct session *session, const struct run *run,
			 const struct job *job, const cJSON *args)
{
	char *shown = json_has(args, "rev") ? NULL : rev_shown(session, run, job->id);

	if (shown)
		return shown;
	return result_rev(run, job, job->results);
}

static bool read_message(struct named_results *named, const struct job_ref *ref,
			 const GPtrArray *writers, const cJSON *args, GError **err)
{
	const char *message = json_string(args, "message");
	const bool is_one_commit = json_bool(args, "squash", false) || writers->len <= 1;

	if (!is_one_commit && !text_empty(message))
		return fail(err, ERR_USAGE,
			    "%s lands a commit for each of %u writers, so a message needs --squash",
			    ref->job, writers->len);
	if (!is_one_commit || !writers->len)
		return true;
	if (text_empty(message))
		named->squash_message = plan_squash_message(ref->plan_set->plans->board,
							    ref->open_plan->run, writers);
	else
		named->squash_message = g_strdup(message);
	return true;
}

static bool read_plan(struct named_results *named, const struct session *session,
		      const struct job_ref *ref, const cJSON *args, GError **err)
{
	const struct run *run = ref->open_plan->run;
	g_autoptr(GPtrArray) results = whole_results(run);
	g_autoptr(GPtrArray) writers = whole_writers(results);

	if (!read_message(named, ref, writers, args, err))
		return false;
	if (!check_plan_rev(session, run, args, err) || !check_no_objection(run, args, err))
		return false;
	for (guint i = 0; i < results->len; i++) {
		const struct job *job = results->pdata[i];
		if (!may_accept(session, ref, job->id, err))
			return false;
		add_result(named, job->id, NULL, rev_to_hold(session, run, job, args));
		if (job->tree || !writers->len)
			named->last = job->id;
	}
	/* There are any only if the person has overruled them. */
	g_autoptr(GPtrArray) objectors = whole_objecting_readers(run, writers);
	for (guint i = 0; i < objectors->len; i++) {
		const struct job *job = objectors->pdata[i];
		add_result(named, job->id, NULL, result_rev(run, job, job->results));
	}
	return true;
}

bool named_results_read(struct named_results *named, const struct session *session,
			const struct job_ref *ref, const cJSON *args, GError **err)
{
	const struct run *run = ref->open_plan->run;

	*named = (struct named_results){
		.results = g_array_new(FALSE, FALSE, sizeof(struct ordered_result)),
		.revs = g_ptr_array_new_with_free_func(g_free),
	};
	if (names_plan_results(ref))
		return read_plan(named, session, ref, args, err) &&
		       check_concerns_were_seen(named, session, ref, args, err);
	if (text_is(ref->job, run->id) && !run->problem)
		return fail(err, ERR_FAILED, "%s has no result that waits in review", run->id);
	return read_task(named, session, ref, args, err) &&
	       check_concerns_were_seen(named, session, ref, args, err);
}

void named_results_clear(struct named_results *named)
{
	g_clear_pointer(&named->results, g_array_unref);
	g_clear_pointer(&named->revs, g_ptr_array_unref);
	g_clear_pointer(&named->squash_message, g_free);
}
