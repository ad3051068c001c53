#include "review/whole/plan_facts.h"

#include "base/text.h"
#include "git/state.h"
#include "plan/result_json.h"
#include "plan/whole/known_checks.h"
#include "plan/whole/waiting.h"
#include "review/accept.h"
#include "review/start_tree.h"
#include "review/target/choice.h"
#include "review/facts.h"
#include "run/diffs/kept.h"

#define MAX_SUBJECT 72 /* bytes of a commit's first line */

char *plan_squash_message(const struct board *board, const struct run *run,
			  const GPtrArray *writers)
{
	if (writers->len == 1)
		return accept_message(board, writers->pdata[0]);

	g_autofree char *summary = text_clean(text_or(run->plan->summary, run->id), TEXT_LINE);
	g_autofree char *subject = text_cut(summary, MAX_SUBJECT);
	GString *message = g_string_new(subject);

	if (writers->len)
		accept_mark_follow_up(message, writers->pdata[0]);
	if (!text_is(subject, summary))
		g_string_append_printf(message, "\n\n%s", summary);
	for (guint i = 0; i < writers->len; i++) {
		g_autofree char *own = accept_message(board, writers->pdata[i]);
		g_string_append_printf(message, "\n\n* %s", own);
	}
	return g_string_free(message, FALSE);
}

static void find_writers_of_files(struct plan_facts *facts)
{
	for (guint i = 0; i < facts->writers->len; i++) {
		const struct job *job = facts->writers->pdata[i];
		const struct file_changes *files = job->result->files;
		for (guint file = 0; files && file < files->count; file++)
			g_hash_table_insert(facts->writer_ids, g_strdup(files->items[file].path),
					    g_strdup(job->id));
	}
}

/* How a reused check fared without one task's change says nothing about the whole plan. */
static void gather_checks(struct plan_facts *facts)
{
	const struct job *writer = facts->writers->pdata[0];
	const char *doubt = known_checks_doubt(facts->run, facts->tree.to);

	for (char **command = facts->commands; *command; command++) {
		const struct check *known = known_check(facts->run, facts->tree.to, *command);
		if (!known)
			continue;
		struct check check = check_copy_verdict(known);
		check.of_project =
			writer->project_checks && g_strv_contains(writer->project_checks, *command);
		checks_add(facts->checks, check);
	}
	if (doubt)
		checks_add_concern(facts->checks, CONCERN_DOUBT, doubt);
}

/* The lines of a plan's only writer were counted when it ended. */
static struct file_changes *find_files(const struct plan_facts *facts,
				       const struct shadow_repo *repo, GError **err)
{
	const struct kept_diff diff = { repo->workspace, facts->run->name, facts->tree.from,
					facts->tree.to };
	const struct job *writer = facts->writers->pdata[0];
	const struct result *result = writer->result;

	if (result->files && text_is(result->base, diff.from) && text_is(result->tree, diff.to))
		return file_changes_duplicate(result->files);
	return kept_diff_changes(&diff, repo, err);
}

static bool find_final_tree(struct plan_facts *facts, enum checkout_age age, GError **err)
{
	const struct workspace *workspace = facts->plan_set->workspace;
	g_autoptr(ShadowRepo) repo = shadow_open(workspace, err);

	if (!repo)
		return false;

	const bool is_recalled =
		age == CHECKOUT_AS_LAST_SEEN &&
		final_tree_recall(&facts->tree, workspace, facts->run, facts->writers);
	if (!is_recalled && !final_tree_make(&facts->tree, repo, facts->run, facts->writers, err))
		return false;
	facts->files = find_files(facts, repo, err);
	if (!facts->files)
		return false;
	find_writers_of_files(facts);
	gather_checks(facts);
	g_auto(StartPoint) point = start_point_of(facts->run, NULL);
	if (!is_recalled && facts->checks->count && start_point_is_checkout(&point, repo))
		facts->uncommitted = checkout_find_uncommitted(repo, facts->tree.to);
	facts->branch = checkout_branch(workspace->root);
	facts->lands_on = target_default_branch(workspace, facts->run, NULL);
	facts->push = push_outlook_of(workspace->config, facts->run, NULL, facts->lands_on);
	facts->squash_message =
		plan_squash_message(facts->plan_set->plans->board, facts->run, facts->writers);
	return true;
}

bool plan_facts_init(struct plan_facts *facts, const struct plan_set *plan_set,
		     const struct run *run, enum checkout_age age, GError **err)
{
	*facts = (struct plan_facts){
		.plan_set = plan_set,
		.run = run,
		.results = whole_results(run),
		.rev = whole_rev(run),
		.objections = whole_objections(run),
		.writer_ids = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
		.checks = checks_new(),
	};
	facts->writers = whole_writers(facts->results);
	facts->commands = known_checks_commands(facts->writers);
	if (!facts->writers->len)
		return true;
	return find_final_tree(facts, age, err);
}

void plan_facts_clear(struct plan_facts *facts)
{
	g_clear_pointer(&facts->results, g_ptr_array_unref);
	g_clear_pointer(&facts->writers, g_ptr_array_unref);
	g_clear_pointer(&facts->writer_ids, g_hash_table_unref);
	g_free(facts->rev);
	g_strfreev(facts->objections);
	final_tree_clear(&facts->tree);
	file_changes_free(facts->files);
	g_strfreev(facts->commands);
	checks_free(facts->checks);
	uncommitted_clear(&facts->uncommitted);
	g_free(facts->branch);
	g_free(facts->lands_on);
	g_free(facts->squash_message);
	*facts = (struct plan_facts){ 0 };
}

const struct check *plan_facts_check(const struct plan_facts *facts, const char *command)
{
	for (guint i = 0; i < facts->checks->count; i++)
		if (text_is(facts->checks->items[i].command, command))
			return &facts->checks->items[i];
	return NULL;
}

bool plan_facts_include(const struct run *run, const struct job *job)
{
	if (job_has_left_board(run, job))
		return false;
	if (job->spec->writes)
		return job->state == STATE_REVIEW;
	return finished_report(job) && job->state != STATE_STOPPED && !job->by_hand;
}

static void add_checks(cJSON *out, const struct plan_facts *facts)
{
	checks_add_to_json(facts->checks, facts->for_model ? WITHOUT_BOUNDARIES : WITH_BOUNDARIES,
			   out);
	uncommitted_add_to_json(&facts->uncommitted, out);
	for (char **command = facts->commands; *command; command++)
		if (!plan_facts_check(facts, *command))
			json_push(out, "checks", json_object("command", *command, NULL));
}

static void add_files(cJSON *out, const struct plan_facts *facts)
{
	for (guint i = 0; facts->files && i < facts->files->count; i++) {
		const struct file_change *change = &facts->files->items[i];
		cJSON *file = file_change_json(change);
		json_set_string(file, "task", g_hash_table_lookup(facts->writer_ids, change->path));
		json_push(out, "files", file);
	}
}

static void add_results(cJSON *out, const struct plan_facts *facts)
{
	for (guint i = 0; i < facts->results->len; i++) {
		g_auto(ResultFacts) own = { 0 };
		facts_init(&own, facts->plan_set, facts->run, facts->results->pdata[i]);
		own.for_model = facts->for_model;
		json_push(out, "results", facts_json(&own));
	}
}

static void add_tasks(cJSON *out, const struct run *run)
{
	for (guint i = 0; i < run->tasks; i++) {
		const struct job *job = run_job(run, i);
		if (job_has_left_board(run, job))
			continue;
		cJSON *task = json_object("id", job->id, "title", job->spec->title, "state",
					  state_names[job->state], "reason", job->reason, NULL);
		json_push(out, "tasks", task);
		if (!spec_starts_early(job->spec))
			continue;
		cJSON *review = cJSON_Duplicate(task, true);
		json_set(review, "report", report_json(finished_report(job)));
		json_push(out, "reviews", review);
	}
}

cJSON *plan_facts_json(const struct plan_facts *facts)
{
	static const char *const lists[] = { "files", "reviews", "uncommitted",
					     "checkedAsCommitted", "needsPerson" };
	const struct run *run = facts->run;
	cJSON *out = json_object("id", run->id, "title", run->plan->summary, "state",
				 state_names[STATE_REVIEW], "rev", facts->rev, "conflict",
				 facts->tree.conflict, "base", facts->tree.from, "tree",
				 facts->tree.to, "branch", facts->branch, "landsOn",
				 facts->lands_on, "message", facts->squash_message, NULL);

	json_set_int(out, "tokens", usage_tokens(&run->usage));
	json_set(out, "objections", json_from_texts(text_list(facts->objections)));
	add_checks(out, facts);
	add_files(out, facts);
	add_results(out, facts);
	add_tasks(out, run);
	for (size_t i = 0; i < COUNT(lists); i++)
		if (!json_has(out, lists[i]))
			json_set(out, lists[i], cJSON_CreateArray());
	return out;
}
