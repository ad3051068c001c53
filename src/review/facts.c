#include "review/facts.h"

#include "base/text.h"
#include "git/state.h"
#include "plan/record.h"
#include "plan/result_json.h"
#include "plan/scope.h"
#include "plan/stack/stack.h"
#include "review/accept.h"
#include "review/target/choice.h"
#include "review/tries/table.h"

static const struct job *advisor_of(const struct run *run, const struct job *job)
{
	g_autofree char *id = g_strconcat(job->id, ADVISOR_SUFFIX, NULL);
	const struct job *advisor = run_find(run, id);

	if (!advisor || json_int(advisor->spec->json, "resultAt", 0) != job_result_time(job))
		return NULL;
	return advisor;
}

static void add_direct_reviewers(GPtrArray *reviewers, const struct run *run, const struct job *job)
{
	const GArray *dependents = job->spec->dependents;

	for (guint i = 0; dependents && i < dependents->len; i++) {
		struct job *dependent = run_job(run, plan_index(dependents, i));
		if (spec_starts_early(dependent->spec) &&
		    !g_ptr_array_find(reviewers, dependent, NULL))
			g_ptr_array_add(reviewers, dependent);
	}
}

static GPtrArray *reviewers_of(const struct run *run, const struct job *job)
{
	GPtrArray *reviewers = g_ptr_array_new();

	add_direct_reviewers(reviewers, run, job);
	for (guint i = 0; i < reviewers->len; i++)
		add_direct_reviewers(reviewers, run, reviewers->pdata[i]);

	/* A reviewer at the top of a stack has judged all of it. */
	g_autoptr(GPtrArray) above = stack_above(run, job);
	for (guint i = 0; i < above->len; i++) {
		struct job *dependent = above->pdata[i];
		if (spec_starts_early(dependent->spec) &&
		    !g_ptr_array_find(reviewers, dependent, NULL))
			g_ptr_array_add(reviewers, dependent);
	}
	return reviewers;
}

/* Workers also report absolute paths, and paths that start with "./". */
static const char *plain_path(const char *path, const char *root)
{
	if (file_is_within(path, root) && !text_is(path, root))
		return path + strlen(root) + 1;
	if (g_str_has_prefix(path, "./"))
		return path + 2;
	return path;
}

void facts_init(struct result_facts *facts, const struct plan_set *plan_set, const struct run *run,
		const struct job *job)
{
	*facts = (struct result_facts){
		.run = run,
		.job = job,
		.advisor = advisor_of(run, job),
		.reviewers = reviewers_of(run, job),
		.rev = result_rev(run, job, job->results),
		.root = plan_set->workspace->root,
		.claimed = g_hash_table_new(g_str_hash, g_str_equal),
	};
	if (job->result->files)
		facts->changed = file_changes_paths(job->result->files);
	for (const char *const *path = report_texts(job_report(job), REPORT_CHANGED_FILES); *path;
	     path++)
		g_hash_table_add(facts->claimed, (char *)plain_path(*path, facts->root));
	if (!job->result->tree)
		return;
	facts->branch = checkout_branch(facts->root);
	facts->message = accept_message(plan_set->plans->board, job);
	if (job->state == STATE_REVIEW) {
		facts->lands_on = target_default_branch(plan_set->workspace, run, job);
		facts->push =
			push_outlook_of(plan_set->workspace->config, run, job, facts->lands_on);
	}
	if (run->approval && !facts->lands_on && !text_is(run->approval->branch, facts->branch))
		facts->approved_on = run->approval->branch;
}

void facts_clear(struct result_facts *facts)
{
	g_clear_pointer(&facts->reviewers, g_ptr_array_unref);
	g_clear_pointer(&facts->claimed, g_hash_table_unref);
	g_clear_pointer(&facts->changed, g_hash_table_unref);
	g_clear_pointer(&facts->rev, g_free);
	g_clear_pointer(&facts->branch, g_free);
	g_clear_pointer(&facts->lands_on, g_free);
	g_clear_pointer(&facts->message, g_free);
}

bool facts_is_claimed(const struct result_facts *facts, const char *path)
{
	return facts->job->spec->run || g_hash_table_contains(facts->claimed, path);
}

bool facts_is_outside(const struct result_facts *facts, const char *path)
{
	return !scope_covers(facts->job->spec->scopes, path);
}

bool facts_is_changed(const struct result_facts *facts, const char *reported)
{
	if (!facts->changed)
		return false;
	return g_hash_table_contains(facts->changed, plain_path(reported, facts->root));
}

const struct report *finished_report(const struct job *job)
{
	if (!job || !state_has_ended(job->state))
		return NULL;
	return job_report(job);
}

static void add_criteria(cJSON *out, const struct result_facts *facts)
{
	const cJSON *criteria = facts->job->spec->criteria;
	const cJSON *criterion;
	int place = 0;

	cJSON_ArrayForEach(criterion, criteria) {
		cJSON *row = json_object("text", criterion->valuestring, NULL);
		json_set(row, "claim",
			 claim_json(report_claim(job_report(facts->job), criteria, place)));
		json_set(
			row, "advice",
			claim_json(report_claim(finished_report(facts->advisor), criteria, place)));
		json_push(out, "criteria", row);
		place++;
	}
}

static void add_checks(cJSON *out, const struct result_facts *facts)
{
	const struct checks *checks = result_checks(facts->job);

	if (checks) {
		checks_add_to_json(checks, facts->for_model ? WITHOUT_BOUNDARIES : WITH_BOUNDARIES,
				   out);
		uncommitted_add_to_json(&facts->job->result->uncommitted, out);
		return;
	}

	g_auto(GStrv) commands = job_check_commands(facts->job);
	for (char **command = commands; *command; command++)
		json_push(out, "checks", json_object("command", *command, NULL));
}

static void add_files(cJSON *out, const struct result_facts *facts)
{
	const struct result *result = facts->job->result;
	cJSON *files = cJSON_CreateArray();

	json_set(out, "files", files);
	for (guint i = 0; result->files && i < result->files->count; i++) {
		const struct file_change *change = &result->files->items[i];
		cJSON *file = file_change_json(change);
		json_set_bool(file, "claimed", facts_is_claimed(facts, change->path));
		json_set_bool(file, "outside", facts_is_outside(facts, change->path));
		cJSON_AddItemToArray(files, file);
	}
	for (const char *const *path = report_texts(result->report, REPORT_CHANGED_FILES); *path;
	     path++)
		if (!facts_is_changed(facts, *path))
			json_push(out, "claimedOnly", cJSON_CreateString(*path));
	for (const char *const *path = report_texts(result->report, REPORT_ARTIFACTS); *path;
	     path++) {
		cJSON *artifact = json_object("path", *path, NULL);
		json_set_bool(artifact, "changed", facts_is_changed(facts, *path));
		json_push(out, "artifacts", artifact);
	}
	if (result->ignored)
		json_set(out, "ignored", json_from_texts(text_list(result->ignored)));
}

static cJSON *opinion_json(const struct job *job)
{
	cJSON *out = json_object("id", job->id, "title", job->spec->title, "state",
				 state_names[job->state], "reason", job->reason, NULL);

	json_set(out, "report", report_json(finished_report(job)));
	return out;
}

static void add_stack(cJSON *out, const struct result_facts *facts)
{
	g_autoptr(GPtrArray) below = stack_below(facts->run, facts->job);

	for (guint i = 0; i < below->len; i++)
		json_push(out, "standsOn", cJSON_CreateString(((struct job *)below->pdata[i])->id));
}

static void add_notes(cJSON *out, const struct note_list *note)
{
	if (!note)
		return;
	add_notes(out, note->earlier);
	json_push(out, "notes", cJSON_CreateString(note->text));
}

cJSON *facts_json(const struct result_facts *facts)
{
	static const char *const lists[] = { "criteria",   "checks",	  "claimedOnly",
					     "ignored",	   "artifacts",	  "reviews",
					     "notes",	   "uncommitted", "checkedAsCommitted",
					     "needsPerson" };
	const struct job *job = facts->job;
	cJSON *out = json_object("id", job->id, "title", job->spec->title, "plan", facts->run->id,
				 "state", state_names[job->state], "reason", job->reason, "rev",
				 facts->rev, NULL);

	json_set_int(out, "round", job->attempts);
	json_set_int(out, "tokens", usage_tokens(&job->usage));
	json_set(out, "report", report_json(job_report(job)));
	if (!facts->for_model)
		json_set_string(out, "boundary", job->result->boundary);
	add_criteria(out, facts);
	add_checks(out, facts);
	add_files(out, facts);
	for (guint i = 0; i < facts->reviewers->len; i++)
		json_push(out, "reviews", opinion_json(facts->reviewers->pdata[i]));
	add_stack(out, facts);
	add_notes(out, job->notes);
	tries_table_add_json(out, facts->run, job);
	if (facts->advisor)
		json_set(out, "advice", opinion_json(facts->advisor));
	json_set_string(out, "tree", job->result->tree);
	json_set_string(out, "branch", facts->branch);
	json_set_string(out, "landsOn", facts->lands_on);
	json_set_string(out, "approvedOn", facts->approved_on);
	json_set_string(out, "message", facts->message);
	for (size_t i = 0; i < COUNT(lists); i++)
		if (!json_has(out, lists[i]))
			json_set(out, lists[i], cJSON_CreateArray());
	return out;
}
